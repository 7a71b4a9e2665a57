package engine

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/gomap"
	"github.com/transom/transom/internal/panics"
)

// linger is how long a part-filled batch of a live source waits for more rows.
const linger = time.Millisecond

// Slice reads Go values. A struct has a column for each exported field, named by its tag "transom",
// else its tag "json", else after the field. Any other type is the one column "value".
func Slice[T any](values []T) Source {
	return valueSource("slice", false, func(s *valueSplit[T]) {
		rest := values
		s.fill = func(context.Context) error {
			for ; len(rest) > 0 && s.rows.Len() < s.batchSize; rest = rest[1:] {
				if err := s.add(rest[0]); err != nil {
					return err
				}
			}
			return nil
		}
	})
}

// Channel reads Go values, with the columns that [Slice] gives them, until the channel is closed.
func Channel[T any](values <-chan T) Source {
	return valueSource("channel", true, func(s *valueSplit[T]) {
		s.fill = func(ctx context.Context) error { return s.receive(ctx, values) }
	})
}

// Iterator reads Go values, with the columns that [Slice] gives them. The iterator runs in a
// goroutine of its own and may wait between values, each of which must stay as it was yielded. If the
// run ends early, the iterator is stopped at its next yield, and Run does not wait for that.
func Iterator[T any](values iter.Seq[T]) Source {
	return valueSource("iterator", true, func(s *valueSplit[T]) {
		var yielded *pump[T]
		s.fill = func(ctx context.Context) error {
			if yielded == nil {
				yielded = startPump(ctx, min(s.batchSize, 1024), func(yield func(T) bool) error { values(yield); return nil })
			}
			if err := s.receive(ctx, yielded.values); err != nil || s.rows.Len() > 0 {
				return err
			}
			return cmp.Or(yielded.err, context.Cause(ctx))
		}
	})
}

// A pump turns calls of yield into a channel, until its context ends.
type pump[T any] struct {
	values chan T
	// err is set before values is closed.
	err error
}

func startPump[T any](ctx context.Context, room int, produce func(yield func(T) bool) error) *pump[T] {
	p := &pump[T]{values: make(chan T, room)}
	go func() {
		defer func() {
			if panicked := recover(); panicked != nil {
				p.err = fmt.Errorf("the source's iterator failed: %w", panics.Error(panicked))
			}
			close(p.values)
		}()
		p.err = produce(func(value T) bool { return flow.Send(ctx, p.values, value) == nil })
	}()
	return p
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
		split := &valueSplit[T]{name: name, live: live, batchSize: options.BatchSize, rows: rows}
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
	// left, once the run is stopping, counts the values that the channel then held and still does.
	left *int
	// fill adds a batch of values, or none at the end.
	fill func(context.Context) error
}

func (s *valueSplit[T]) Name() string { return s.name }
func (s *valueSplit[T]) Live() bool   { return s.live }
func (*valueSplit[T]) Close() error   { return nil }

func (s *valueSplit[T]) Schema(context.Context) (*arrow.Schema, error) {
	return columns.SpreadSchema(s.rows.Type()), nil
}

func (s *valueSplit[T]) Next(ctx context.Context) (Batch, error) {
	if err := s.fill(ctx); err != nil {
		return Batch{}, err
	}
	if s.rows.Len() == 0 {
		return Batch{}, io.EOF
	}
	return Batch{Record: s.rows.NewRecord()}, nil
}

func (s *valueSplit[T]) add(value T) error {
	s.count++
	if err := s.rows.Append(value); err != nil {
		return fmt.Errorf("%s, row %d: %w", s.name, s.count, err)
	}
	return nil
}

// receive waits for a value, and adds it and those that follow it closely.
func (s *valueSplit[T]) receive(ctx context.Context, values <-chan T) error {
	var deadline <-chan time.Time
	for s.rows.Len() < s.batchSize {
		if s.rows.Len() == 0 && ctx.Err() != nil {
			return s.receiveLast(ctx, values)
		}
		var value T
		var open bool
		select {
		case value, open = <-values:
		default:
			select {
			case value, open = <-values:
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
	for ; *s.left > 0 && len(values) > 0 && s.rows.Len() < s.batchSize; *s.left-- {
		if err := s.add(<-values); err != nil {
			return err
		}
	}
	if s.rows.Len() == 0 {
		return context.Cause(ctx)
	}
	return nil
}
