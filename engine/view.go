package engine

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/cells"
	"github.com/transom/transom/internal/column/gomap"
	"github.com/transom/transom/internal/plan"
	"github.com/transom/transom/internal/reading"
)

// ErrNotOwned is the error of a read, in a Kafka group, of a key that another process may have.
var ErrNotOwned = reading.ErrNotOwned

// cursorPrefix keeps the cursor of every key from being empty.
const cursorPrefix = "k"

// A View reads the open windows of a running job. Any number of goroutines may use it, but for the job's own functions and sinks.
//
// It gives what each window would if it fired now, in rows that T takes as for [Collect]. That changes no state and no
// output: the functions work on copies, and their failure is the read's error and not the job's. A read sees every row that an
// [Inbox], a [Channel] or an [Iterator] has accepted before the call.
//
// K is the type of the key column, a struct with a field for each of several, or struct{} for none. A key that Python
// has made is given as any value with the same JSON, such as a slice for a tuple.
//
// A read waits for the job to start, and fails with ErrEnded once it has ended.
type View[K, T any] struct{ desk *reading.Desk }

// NewView returns a view of the window that gives some results. They, or another output of that window, must lead to a sink.
func NewView[K, T any](results Results) View[K, T] {
	return View[K, T]{plan.Handle(results.Stream).Desk()}
}

// Get returns the results of one key's open windows, in the order of their starts. It has none for a key that is not known.
// In a Kafka group, the error wraps ErrNotOwned unless the key is in one of this process's partitions.
func (v View[K, T]) Get(ctx context.Context, key K) ([]T, error) {
	fit, err := fitterOf(key)
	if err != nil {
		return nil, fmt.Errorf("the key: %w", err)
	}
	page, err := v.ask(ctx, reading.Question{Key: fit})
	return page.Rows, err
}

func fitterOf[K any](key K) (func(*arrow.Schema) (arrow.Record, error), error) {
	if _, isNone := any(key).(struct{}); isNone {
		return cells.FitNoKey, nil
	}
	values, err := gomap.NewBuilder[K]()
	if err != nil {
		return nil, err
	}
	if err := values.Append(key); err != nil {
		return nil, err
	}
	return cells.Fitter(values.NewArray()), nil
}

// A Page has the results of some keys' open windows.
type Page[T any] struct {
	Rows []T
	// Next is the cursor of the page that follows, or empty after the last. It is safe in a URL, and holds in any run of the job.
	Next string
}

// Page returns the results of up to so many keys, from a cursor, which is empty for the first. The keys have a fixed order, so
// none is given twice and none is missed that stays open. It takes time in proportion to all the keys, during which no row
// enters the window. In a Kafka group it has the keys of this process.
func (v View[K, T]) Page(ctx context.Context, cursor string, keys int) (Page[T], error) {
	if keys < 1 {
		return Page[T]{}, fmt.Errorf("a page of %d keys is asked for; it must have at least one", keys)
	}
	question := reading.Question{Limit: keys}
	if cursor != "" {
		encoded, hasPrefix := strings.CutPrefix(cursor, cursorPrefix)
		identity, err := base64.RawURLEncoding.DecodeString(encoded)
		question.After = new(string(identity))
		if _, isKey := cells.Split(*question.After); err != nil || !hasPrefix || !isKey {
			return Page[T]{}, fmt.Errorf("%.100q is no cursor; give the Next of a page, or none to start", cursor)
		}
	}
	return v.ask(ctx, question)
}

func (v View[K, T]) ask(ctx context.Context, question reading.Question) (page Page[T], err error) {
	if v.desk == nil {
		return page, errors.New("the view is of no window; give NewView what Aggregate or Process of a window has returned")
	}
	answer, err := v.desk.Ask(ctx, question)
	if err != nil {
		return page, err
	}
	if answer.Err != nil {
		return page, answer.Err
	}
	if answer.HasMore {
		last := answer.Keys[len(answer.Keys)-1]
		page.Next = cursorPrefix + base64.RawURLEncoding.EncodeToString([]byte(last.Identity))
	}
	converted := map[arrow.Record][]T{}
	for _, key := range answer.Keys {
		for _, span := range key.Rows {
			if converted[span.Record] == nil {
				converted[span.Record], err = valuesOf[T](ctx, span.Record)
			}
			if err != nil {
				return Page[T]{}, err
			}
			page.Rows = append(page.Rows, converted[span.Record][span.From:span.To]...)
		}
	}
	return page, nil
}

// valuesOf returns the rows of a record as [Collect] would store them.
func valuesOf[T any](ctx context.Context, record arrow.Record) (values []T, err error) {
	write, err := openEach("the view", record.Schema(), func(value T) error {
		values = append(values, value)
		return nil
	})
	if err == nil {
		err = write.Write(ctx, record)
	}
	return values, err
}
