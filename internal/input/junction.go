package input

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/input/watermark"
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
	silences []flow.Silence
}

// NewJunction takes the progress with which each input starts.
func NewJunction(inputs []watermark.Progress) *Junction {
	j := &Junction{current: window.MinTime, silences: make([]flow.Silence, len(inputs))}
	j.combined.Grow(len(inputs))
	for at, progress := range inputs {
		j.combined.Set(at, progress)
	}
	return j
}

// Join passes the inputs on until all are closed. One that no rows reach is nil.
func (j *Junction) Join(ctx context.Context, inputs []flow.Input, out flow.Output) error {
	group, ctx := errgroup.WithContext(ctx)
	for at, in := range inputs {
		if in == nil {
			continue
		}
		onBatch := func(batch flow.Batch) error { return j.pass(ctx, at, batch, out) }
		onSignal := func(signal flow.Signal) error { return j.signal(ctx, at, signal, out) }
		group.Go(panics.Guarded(func() error { return in.Each(ctx, onBatch, onSignal) }))
	}
	return group.Wait()
}

func (j *Junction) pass(ctx context.Context, at int, batch flow.Batch, out flow.Output) error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	batch.Input = at
	batch.Marks = j.combine(at, batch.Marks)
	if batch.Len() > 0 {
		j.silences[at] = 0
	}
	return out.Send(ctx, batch)
}

// signal passes on each barrier, the silence of all the open inputs, and the end of the last.
func (j *Junction) signal(ctx context.Context, at int, signal flow.Signal, out flow.Output) error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	switch own := signal.(type) {
	case flow.Silence:
		j.silences[at] = own
		if shortest := j.shortestSilence(); shortest > 0 {
			return out.Signal(ctx, shortest)
		}
		return nil
	case flow.End:
		j.combined.Set(at, watermark.Progress{Watermark: window.MaxTime, Ended: true})
		if !j.combined.HasEnded() {
			return nil
		}
	}
	return out.Signal(ctx, signal)
}

func (j *Junction) shortestSilence() flow.Silence {
	var open []flow.Silence
	for at, progress := range j.combined.Streams() {
		if !progress.Ended {
			open = append(open, j.silences[at])
		}
	}
	return slices.Min(open)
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
	Watermark int64   `json:"watermark"`
	Inputs    []int64 `json:"inputs"`
}

// Save is called while no rows flow.
func (j *Junction) Save() []byte {
	saved := savedJunction{Watermark: j.current}
	for _, progress := range j.combined.Streams() {
		saved.Inputs = append(saved.Inputs, progress.Watermark)
	}
	data, _ := json.Marshal(saved) // It has nothing that can fail.
	return data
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
	for at, time := range saved.Inputs {
		progress := j.combined.Streams()[at]
		progress.Watermark = time
		j.combined.Set(at, progress)
	}
	return nil
}
