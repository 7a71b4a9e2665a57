package row

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/transform"
	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/input/watermark"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/text/eventtime"
	"github.com/transom/transom/internal/text/timetext"
)

// Time says how rows get their times and watermarks.
type Time struct {
	watermark.Policy
	Parser timetext.Parser
	// Unit is that of numbers, or 0 if the user gave none.
	Unit time.Duration
	// MaxAhead, if not 0, is how far ahead of the clock a time may be.
	MaxAhead time.Duration
}

// Column reads times from a column.
func (t Time) Column(name string) operator.Spec {
	described := operator.Local("event time from "+name, func(env operator.Env, in operator.Shape) (*operator.Stateless, error) {
		ref, err := columns.Find(in.Schema, name)
		if err != nil {
			return nil, fmt.Errorf("the event time: %w", err)
		}
		source := fmt.Sprintf("column %q", ref.Field.Name)
		if !eventtime.CanRead(ref.Field.Type) {
			return nil, fmt.Errorf("the %s holds %s, which cannot be an event time", source, ref.Field.Type)
		}
		t := t
		t.Parser = t.Parser.For(in.Schema.Field(ref.Column))
		stamp := t.stamper(env, source, errNullTimeIn(ref, in.Schema, env.Queries))
		in.Timed = true
		in.TimeColumn = ref.Field.Name
		return &operator.Stateless{Out: in, Reads: columns.Refs{ref}, Passes: in.Schema.NumFields(), Apply: func(batch flow.Batch) (flow.Batch, error) {
			column, err := ref.Get(batch.Record)
			if err != nil {
				return batch, err
			}
			batch, faults := stamp(batch, column)
			return dropFaulty(env, batch, faults)
		}}, nil
	})
	described.Policy = &t.Policy
	described.Spelling = &eventtime.Spelling{Parser: t.Parser, Unit: t.Unit}
	return described
}

// Function takes times from a function.
func (t Time) Function(spec transform.Spec) operator.Spec {
	described := fusible(spec, transform.Time, func(env operator.Env, in operator.Shape, _ arrow.Field) (use, error) {
		stamp := t.stamper(env, fmt.Sprint(spec.Function()), errNullTime())
		in.Timed = true
		in.TimeColumn = ""
		return use{in, in.Schema.NumFields(), func(ctx context.Context, batch flow.Batch, results transform.Results) (flow.Batch, error) {
			batch, faults := stamp(batch, results.Values)
			return dropCarried(ctx, env, batch, faults)
		}}, nil
	})
	described.Policy = &t.Policy
	described.Spelling = &eventtime.Spelling{Parser: t.Parser, Unit: t.Unit}
	return described
}

// ProcessingTime gives rows the time of the clock.
func ProcessingTime() operator.Spec {
	described := operator.Local("processing time", func(_ operator.Env, in operator.Shape) (*operator.Stateless, error) {
		in.Timed = true
		in.TimeColumn = ""
		return &operator.Stateless{Out: in, Reads: nil, Passes: in.Schema.NumFields(), Apply: func(batch flow.Batch) (flow.Batch, error) { return batch, nil }}, nil
	})
	described.Policy = &watermark.Policy{Processing: true}
	return described
}

// stamper takes the fault to give a row that has no time.
func (t Time) stamper(env operator.Env, source string, errNull error) func(flow.Batch, arrow.Array) (flow.Batch, []*columns.RowError) {
	t.Parser.Settings = setting.EventTimes
	reader := eventtime.NewReader(t.Parser, t.Unit)
	return func(batch flow.Batch, column arrow.Array) (flow.Batch, []*columns.RowError) {
		told := len(reader.Doubts)
		var faults []*columns.RowError
		batch.Times, faults = reader.Read(column)
		for _, guess := range reader.Doubts[told:] {
			env.Host.Logger.Warn(guess.Warning(batch.Origin.Describe(guess.Row), source))
		}
		if t.MaxAhead > 0 {
			faults = t.addFuture(faults, batch.Times, env.Host.Now())
		}
		for _, fault := range faults {
			if errors.Is(fault.Err, eventtime.ErrNull) {
				fault.Err = errNull
			}
			fault.Err = fmt.Errorf("%s: %w", source, fault.Err)
		}
		return batch, faults
	}
}

func (t Time) addFuture(faults []*columns.RowError, times []int64, now time.Time) []*columns.RowError {
	limit := now.Add(t.MaxAhead).UnixMilli()
	for row, millis := range times {
		if millis > limit {
			err := fmt.Errorf("the time %s is more than %s ahead of the clock", time.UnixMilli(millis).UTC().Format(time.RFC3339), t.MaxAhead)
			faults = append(faults, &columns.RowError{Row: row, Err: err})
		}
	}
	slices.SortFunc(faults, func(a, b *columns.RowError) int { return a.Row - b.Row })
	return faults
}
