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
	"github.com/transom/transom/internal/stats"
	"github.com/transom/transom/window"
)

// A Way describes one input of a junction.
type Way struct {
	// Sources has the position in the plan of each whose rows come this way.
	Sources []int
	// Timed is set if the rows have times. Otherwise they do not hold the watermark back.
	Timed bool
	// HasEnded is set if no row can come in this run.
	HasEnded bool
	// AwaitsTime is set if an operator on the way holds results back for its watermark.
	AwaitsTime bool
	// Fates, if not nil, counts the rows as added, since the run has counted them elsewhere or never as input.
	Fates *stats.Fates
}

// Joining says how an operator's inputs are joined.
type Joining struct {
	Ways []Way
	// IsLast is set unless the rows go on to another junction.
	IsLast bool
	// Align is nil unless the operator is an operator.Aligner.
	Align func(flow.Batch) (flow.Batch, error)
}

// A Junction makes one stream of an operator's inputs, with the least of their watermarks. It never keeps an input
// from sending: a Rota puts sources in order before their rows set out, and a checkpoint pauses every source.
type Junction struct {
	Joining
	mutex    sync.Mutex
	inputs   []*junctionInput
	combined watermark.Combiner
	current  int64
	isIdle   bool
	// arrivals counts the ways by which each turn has come so far.
	arrivals map[*flow.Turn]int
}

type junctionInput struct {
	Way
	position  int
	watermark int64
	isIdle    bool
	silence   flow.Silence
	// branches is nil unless several inputs, with this among them, have one and the same source.
	branches []*junctionInput
	held     []flow.Message
}

// NewJunction returns one whose inputs have had no row.
func NewJunction(joining Joining) *Junction {
	j := &Junction{Joining: joining, current: window.MinTime, arrivals: map[*flow.Turn]int{}}
	j.combined.Grow(len(joining.Ways))
	for at, way := range joining.Ways {
		j.inputs = append(j.inputs, &junctionInput{Way: way, position: at, watermark: window.MinTime})
		j.publish(j.inputs[at])
	}
	j.findBranches()
	return j
}

// Join passes the inputs on until all are closed. One that no rows reach is nil.
func (j *Junction) Join(ctx context.Context, inputs []flow.Input, out flow.Output) error {
	group, ctx := errgroup.WithContext(ctx)
	for at, in := range inputs {
		if in == nil {
			continue
		}
		onBatch := func(batch flow.Batch) error { return j.receive(ctx, j.inputs[at], flow.Message{Batch: batch}, out) }
		onSignal := func(signal flow.Signal) error { return j.receive(ctx, j.inputs[at], flow.Message{Signal: signal}, out) }
		group.Go(panics.Guarded(func() error { return in.Each(ctx, onBatch, onSignal) }))
	}
	return group.Wait()
}

func (j *Junction) receive(ctx context.Context, in *junctionInput, message flow.Message, out flow.Output) error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	message.Batch.Input = in.position
	if rows := message.Batch.Len(); rows > 0 {
		in.silence = 0
		if in.Fates != nil {
			in.Fates.Added.Add(int64(rows))
		}
	}
	switch {
	case in.branches != nil:
		return j.hold(ctx, in, message, out)
	case message.Signal != nil:
		return j.signal(ctx, in, message.Signal, out)
	}
	return j.pass(ctx, in, message.Batch, out)
}

func (j *Junction) pass(ctx context.Context, in *junctionInput, batch flow.Batch, out flow.Output) error {
	own := batch.Marks
	batch.Marks = nil
	for _, mark := range own {
		batch.Marks = j.advance(batch.Marks, in, mark)
	}
	if batch.Empty() {
		return nil
	}
	return out.Send(ctx, batch)
}

// signal passes on each barrier, what holds for all the open inputs, and the end of the last.
func (j *Junction) signal(ctx context.Context, in *junctionInput, signal flow.Signal, out flow.Output) error {
	switch own := signal.(type) {
	case *flow.Turn:
		if !j.completes(own) || j.IsLast {
			return nil
		}
	case flow.Silence:
		in.silence = own
		if shortest := j.shortestSilence(); shortest > 0 {
			return out.Signal(ctx, shortest)
		}
		return nil
	case flow.Idleness:
		in.isIdle = bool(own)
		return j.reconsider(ctx, in, out)
	case flow.End:
		in.HasEnded = true
		if err := j.reconsider(ctx, in, out); err != nil || slices.ContainsFunc(j.inputs, (*junctionInput).isOpen) {
			return err
		}
	}
	return out.Signal(ctx, signal)
}

func (in *junctionInput) isOpen() bool { return !in.HasEnded }

// completes counts one arrival of a turn, and reports whether it is the last.
func (j *Junction) completes(turn *flow.Turn) bool {
	j.arrivals[turn]++
	awaited := -j.arrivals[turn]
	for _, in := range j.inputs {
		if slices.Contains(in.Sources, turn.Source) {
			awaited++
		}
	}
	if awaited > 0 {
		return false
	}
	delete(j.arrivals, turn)
	turn.Arrive()
	return true
}

func (j *Junction) shortestSilence() flow.Silence {
	var open []flow.Silence
	for _, in := range j.inputs {
		if in.isOpen() {
			open = append(open, in.silence)
		}
	}
	return slices.Min(open)
}

// publish follows each change to an input. One whose results wait for its own watermark is not taken for idle
// once it has had a row, since they would then be late. That watermark follows the clock.
func (j *Junction) publish(in *junctionInput) {
	j.combined.Set(in.position, watermark.Progress{
		Watermark: in.watermark,
		Idle:      in.isIdle && (!in.AwaitsTime || in.watermark == window.MinTime),
		Ended:     in.HasEnded || !in.Timed || in.watermark == window.MaxTime,
	})
}

// advance takes a mark of one input, and appends that of the joined stream if one follows from it.
func (j *Junction) advance(marks []flow.Mark, in *junctionInput, mark flow.Mark) []flow.Mark {
	in.watermark = mark.Time
	j.publish(in)
	if next := j.watermark(); in.Timed && next > j.current {
		j.current = next
		return append(marks, flow.Mark{Row: mark.Row, Time: next})
	}
	return marks
}

// watermark is the least of the active inputs or, as in Flink, the greatest while all that are open are idle.
func (j *Junction) watermark() int64 {
	if !j.combined.IsQuiet() || j.combined.HasEnded() {
		return j.combined.Watermark()
	}
	greatest := window.MinTime
	for _, progress := range j.combined.Streams() {
		if !progress.Ended {
			greatest = max(greatest, progress.Watermark)
		}
	}
	return greatest
}

// reconsider follows an input that has ended, fallen idle or woken.
func (j *Junction) reconsider(ctx context.Context, in *junctionInput, out flow.Output) error {
	if err := j.pass(ctx, in, flow.Batch{Input: in.position, Marks: []flow.Mark{{Time: in.watermark}}}, out); err != nil {
		return err
	}
	isIdle := j.combined.IsQuiet() && !j.combined.HasEnded()
	if isIdle == j.isIdle {
		return nil
	}
	j.isIdle = isIdle
	return out.Signal(ctx, flow.Idleness(isIdle))
}

// savedJunction is part of the stored format.
type savedJunction struct {
	Watermark int64   `json:"watermark"`
	Inputs    []int64 `json:"inputs"`
}

// Save is called while no rows flow.
func (j *Junction) Save() []byte {
	saved := savedJunction{Watermark: j.current}
	for _, in := range j.inputs {
		saved.Inputs = append(saved.Inputs, in.watermark)
	}
	data, _ := json.Marshal(saved) // It has nothing that can fail.
	return data
}

// Load takes what Save gave for the same inputs. That is nil if no rows could reach them then.
func (j *Junction) Load(data []byte) error {
	if data == nil {
		return nil
	}
	var saved savedJunction
	if err := json.Unmarshal(data, &saved); err != nil {
		return fmt.Errorf("the watermarks of an operator's inputs are malformed: %w", err)
	}
	j.current = saved.Watermark
	for at, in := range j.inputs[:min(len(j.inputs), len(saved.Inputs))] {
		in.watermark = saved.Inputs[at]
		j.publish(in)
	}
	return nil
}
