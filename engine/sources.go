package engine

import (
	"context"
	"fmt"
	"io"
	"iter"
	"sync"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/gomap"
)

const (
	// linger is how long a part-filled batch of a live source waits for more rows.
	linger = time.Millisecond
	// mostYielded is how many values an iterator may be ahead.
	mostYielded = 1024
	// firstValues is the most rows of a first batch, which shows how wide they are.
	firstValues = 256
)

// Slice reads Go values. A struct has a column for each exported field, named by its tag "transom",
// else its tag "json", else after the field. Any other type is the one column "value".
//
// A Go function or sink that takes a T gets the value whole, with the fields that are no columns.
// The values must not change during the run.
func Slice[T any](values []T) Source {
	return marked(valueSource("slice", false, func(s *valueSplit[T]) {
		rest := values
		s.fill = func(context.Context) error {
			added, err := s.rows.Borrow(rest[:min(len(rest), s.room())])
			rest = rest[added:]
			if err != nil {
				return s.failure(int64(len(values)-len(rest)+1), err)
			}
			return nil
		}
	}))
}

// Channel reads Go values, with the columns that [Slice] gives them, until the channel is closed.
func Channel[T any](values <-chan T) Source {
	return valueSource("channel", true, func(s *valueSplit[T]) {
		inquiries := newCensus()
		s.accepted = inquiries.ask
		s.fill = func(ctx context.Context) error {
			err := s.receive(ctx, values, inquiries)
			if s.rows.Len() == 0 {
				inquiries.end()
			}
			return err
		}
	})
}

// Iterator reads Go values, with the columns that [Slice] gives them. The iterator runs in a
// goroutine of its own and may wait between values, each of which must stay as it was yielded. If the
// run ends early, the iterator is stopped at its next yield. A run that [StopOn] ends uses that value
// too if it comes within 100 ms, and waits no longer.
func Iterator[T any](values iter.Seq[T]) Source {
	return valueSource("iterator", true, func(s *valueSplit[T]) {
		yielded := newPump[T]()
		s.accepted = func(context.Context) (int64, error) { return yielded.count(), nil }
		var starting sync.Once
		s.fill = func(ctx context.Context) error {
			starting.Do(func() { yielded.start(ctx, func(yield func(T) bool) error { values(yield); return nil }) })
			return s.takeFrom(ctx, yielded)
		}
	})
}

type sourceFunc func(ctx context.Context, options SourceOptions) ([]Split, error)

func (f sourceFunc) Open(ctx context.Context, options SourceOptions) ([]Split, error) {
	return f(ctx, options)
}

func valueSource[T any](name string, live bool, prepare func(*valueSplit[T])) Source {
	return sourceFunc(func(_ context.Context, options SourceOptions) ([]Split, error) {
		rows, err := gomap.NewBuilder[T]()
		if err != nil {
			return nil, fmt.Errorf("the source: %w", err)
		}
		split := &valueSplit[T]{name: name, live: live, batchSize: options.BatchSize, fitting: firstValues, rows: rows}
		prepare(split)
		return []Split{split}, nil
	})
}

type valueSplit[T any] struct {
	name      string
	live      bool
	batchSize int
	rows      *gomap.Builder[T]
	count     int64
	// paced is the most rows that the run wants at once, or 0. fitting is how many fit a batch's bytes.
	paced, fitting int
	// left, once the run is stopping, counts the values that the channel then held and still does.
	left *int
	// fill adds a batch of values, or none at the end.
	fill func(context.Context) error
	// accepted is nil for values that were all there from the start.
	accepted func(context.Context) (int64, error)
}

func (s *valueSplit[T]) Given() int64 { return s.count }

func (s *valueSplit[T]) Accepted(ctx context.Context) (int64, error) {
	if s.accepted == nil {
		return 0, nil
	}
	return s.accepted(ctx)
}

func (s *valueSplit[T]) Name() string { return s.name }
func (s *valueSplit[T]) Live() bool   { return s.live }
func (*valueSplit[T]) Close() error   { return nil }

func (s *valueSplit[T]) limit(rows int) { s.paced = rows }

// room returns how many more rows the batch takes. No more leave a stream than a stop could soon use.
func (s *valueSplit[T]) room() int {
	rows := min(s.batchSize, s.fitting)
	if s.live && s.paced > 0 {
		rows = min(rows, s.paced)
	}
	return rows - s.rows.Len()
}

func (s *valueSplit[T]) Schema(context.Context) (*arrow.Schema, error) {
	return s.rows.Schema(), nil
}

func (s *valueSplit[T]) Next(ctx context.Context) (Batch, error) {
	if err := s.fill(ctx); err != nil {
		return Batch{}, err
	}
	if s.rows.Len() == 0 {
		return Batch{}, io.EOF
	}
	record := s.rows.NewRecord()
	rowBytes := max(1, columns.Size(record)/record.NumRows())
	s.fitting = int(max(1, columns.BatchBytes(s.batchSize, int(record.NumCols()))/rowBytes))
	return Batch{Record: record}, nil
}

func (s *valueSplit[T]) add(value T) error {
	s.count++
	if err := s.rows.Append(value); err != nil {
		return s.failure(s.count, err)
	}
	return nil
}

func (s *valueSplit[T]) failure(row int64, err error) error {
	return fmt.Errorf("%s, row %d: %w", s.name, row, err)
}

// receive waits for a value, and adds it and those that follow it closely.
func (s *valueSplit[T]) receive(ctx context.Context, values <-chan T, inquiries *census) error {
	waiting := func() int { return len(values) }
	inquiries.serve(s.count, waiting)
	var deadline <-chan time.Time
	for s.room() > 0 {
		if s.rows.Len() == 0 && ctx.Err() != nil {
			return s.receiveLast(ctx, values)
		}
		var value T
		var open bool
		select {
		case value, open = <-values:
		default:
			if len(inquiries.pending) > 0 {
				inquiries.serve(s.count, waiting)
			}
			select {
			case value, open = <-values:
			case answer := <-inquiries.asked:
				inquiries.hear(answer, s.count, waiting())
				continue
			case <-deadline:
			case <-ctx.Done():
				if s.rows.Len() == 0 {
					continue
				}
			}
		}
		if !open {
			return nil
		}
		if err := s.add(value); err != nil {
			return err
		}
		if deadline == nil {
			deadline = time.After(linger)
		}
	}
	return nil
}

func (s *valueSplit[T]) receiveLast(ctx context.Context, values <-chan T) error {
	if s.left == nil {
		s.left = new(len(values))
	}
	for ; *s.left > 0 && s.room() > 0; *s.left-- {
		var value T
		var open bool
		select {
		case value, open = <-values:
		default: // Another receiver has had the rest.
		}
		if !open {
			break
		}
		if err := s.add(value); err != nil {
			return err
		}
	}
	if s.rows.Len() == 0 {
		return context.Cause(ctx)
	}
	return nil
}

// A supply is a pump, or the queue of an inbox.
type supply[T any] interface {
	Take(ctx context.Context, most int, deadline <-chan time.Time) ([]T, error)
}

// takeFrom is receive for a supply.
func (s *valueSplit[T]) takeFrom(ctx context.Context, from supply[T]) error {
	var deadline <-chan time.Time
	for s.room() > 0 {
		values, err := from.Take(ctx, min(s.room(), mostYielded), deadline)
		if len(values) == 0 {
			if s.rows.Len() > 0 {
				return nil
			}
			return err
		}
		for _, value := range values {
			if err := s.add(value); err != nil {
				return err
			}
		}
		if deadline == nil {
			deadline = time.After(linger)
		}
	}
	return nil
}
