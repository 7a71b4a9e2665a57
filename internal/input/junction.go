package input

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/input/watermark"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/panics"
	"github.com/transom/transom/window"
)

// A Junction makes one stream of an operator's inputs, in the order in which their batches come, with the least
// of their watermarks. It never holds one input for another: a checkpoint pauses every source and awaits each barrier.
type Junction struct {
	mutex    sync.Mutex
	combined watermark.Combiner
	current  int64
	// silences has how long each input has kept the job waiting.
	silences []time.Duration
}

// NewJunction takes the shape of each input. One that has no times, or no rows, holds no watermark back.
func NewJunction(inputs []operator.Shape) *Junction {
	j := &Junction{current: window.MinTime, silences: make([]time.Duration, len(inputs))}
	j.combined.Grow(len(inputs))
	for at, shape := range inputs {
		if !shape.Timed {
			j.combined.Set(at, watermark.Progress{Watermark: window.MaxTime})
		}
	}
	return j
}

// Join passes the inputs on until all are closed. One that no rows reach is nil.
func (j *Junction) Join(ctx context.Context, inputs []flow.Input, out flow.Output) error {
	group, ctx := errgroup.WithContext(ctx)
	for at, in := range inputs {
		if in != nil {
			group.Go(panics.Guarded(func() error {
				return in.Each(ctx, func(batch flow.Batch) error { return j.pass(ctx, at, batch, out) })
			}))
		}
	}
	return group.Wait()
}

func (j *Junction) pass(ctx context.Context, at int, batch flow.Batch, out flow.Output) error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	batch.Input = at
	batch.Marks = j.combine(at, batch.Marks)
	if batch.Len() > 0 || batch.Silence > 0 {
		j.silences[at] = batch.Silence
		batch.Silence = slices.Min(j.silences)
	}
	return out.Send(ctx, batch)
}

// combine returns the marks of the joined stream that follow from those of one input.
func (j *Junction) combine(at int, marks []flow.Mark) (combined []flow.Mark) {
	for _, mark := range marks {
		j.combined.Set(at, watermark.Progress{Watermark: mark.Time})
		if least := j.combined.Watermark(); least > j.current {
			j.current = least
			combined = append(combined, flow.Mark{Row: mark.Row, Time: least})
		}
	}
	return combined
}

// savedJunction is part of the stored format.
type savedJunction struct {
	Watermark int64                `json:"watermark"`
	Inputs    []watermark.Progress `json:"inputs"`
}

// Save is called while no rows flow.
func (j *Junction) Save() []byte {
	saved, _ := json.Marshal(savedJunction{j.current, j.combined.Streams()}) // It has nothing that can fail.
	return saved
}

// Load takes what Save gave.
func (j *Junction) Load(data []byte) error {
	var saved savedJunction
	if err := json.Unmarshal(data, &saved); err != nil {
		return fmt.Errorf("the watermarks of an operator's inputs are malformed: %w", err)
	}
	if len(saved.Inputs) != len(j.silences) {
		return fmt.Errorf("it belongs to a different job, in which an operator has %d inputs, and not %d", len(saved.Inputs), len(j.silences))
	}
	j.current = saved.Watermark
	for at, progress := range saved.Inputs {
		j.combined.Set(at, progress)
	}
	return nil
}
