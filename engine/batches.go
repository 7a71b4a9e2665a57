package engine

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/operator/sinks"
	"github.com/transom/transom/internal/operator/sinks/outputs"
	"github.com/transom/transom/internal/panics"
)

// Batches is a Sink that gets rows as [Collect] would store them, a batch at a time, and a call at each commit. Its
// functions are never called at once, and an error from any ends the run. Commit and Confirm may be nil.
//
// Each checkpoint is a commit, as is a stop and the end of the job. Its steps are: Write, any number of times; Commit; the
// checkpoint becomes durable; Confirm; [Receipt.Wait] returns. With no checkpoints, Commit and Confirm follow each batch if a
// source is live, and otherwise come once, at the end or the stop. Nothing is called for a failure.
//
// For output that is at least once, make the rows last in Write or in Commit. For exactly once, stage them there under
// their [Commit], and publish those in Confirm.
type Batches[T any] struct {
	// Write gets rows of the commit that comes next, at least one. It may keep them.
	Write func(ctx context.Context, next Commit, rows []T) error
	// Commit follows a commit's last rows, even if it has none, and no row flows until it returns. The checkpoint may yet fail.
	Commit func(ctx context.Context, commit Commit) error
	// Confirm says that a commit stands for good, and may come after a Write of the next. A run that resumes first
	// confirms the last commit again, even if its job has finished, since a crash may have come between.
	Confirm func(ctx context.Context, commit Commit) error
}

// A Commit names the rows of [Batches] between two checkpoints. No two are equal, in any run.
type Commit struct {
	// Part is empty but in a Kafka group, where it names a partition, which commits on its own.
	Part string `json:"part"`
	// Number counts a part's commits from 1. A run that resumes goes on from that of its checkpoint.
	Number int64 `json:"number"`
	// Run is random text. It tells a commit from one of the same number that a crash has cut short.
	Run string `json:"run"`
}

// Open is for the run.
func (b Batches[T]) Open(ctx context.Context, schema *arrow.Schema, options SinkOptions) (Writer, error) {
	if b.Write == nil {
		return nil, errors.New("the sink is an engine.Batches with no Write; give it that function")
	}
	w := &batchWriter[T]{functions: b, ctx: ctx, options: options, output: outputs.Of(options)}
	var err error
	w.read, err = openEach(theSink, schema, func(row T) error {
		w.rows = append(w.rows, row)
		return nil
	})
	if err != nil {
		return nil, err
	}
	w.unconfirmed, err = readCommit(options.Resume)
	w.next = Commit{Part: w.output.Part, Number: w.unconfirmed.Number + 1, Run: rand.Text()}
	return w, err
}

// CheckColumns is for the run.
func (Batches[T]) CheckColumns(schema *arrow.Schema) error {
	_, err := openEach[T](theSink, schema, nil)
	return err
}

// readCommit gives the zero value for no state.
func readCommit(state []byte) (commit Commit, err error) {
	if state != nil && json.Unmarshal(state, &commit) != nil {
		err = errors.New("the checkpoint has the state of another kind of sink in the place of engine.Batches; give each output a name with Job.Named")
	}
	return commit, err
}

func (b Batches[T]) reconfirm(ctx context.Context, state map[string][]byte) error {
	commit, err := readCommit(state[sinks.SinkKey])
	if err != nil {
		return err
	}
	return announce(ctx, "Confirm", b.Confirm, commit)
}

// announce does nothing for the zero Commit.
func announce(ctx context.Context, name string, function func(context.Context, Commit) error, commit Commit) error {
	if function == nil || commit.Number == 0 {
		return nil
	}
	if err := panics.Guard(func() error { return function(ctx, commit) }); err != nil {
		return fmt.Errorf("the sink's %s failed for commit %d: %w", name, commit.Number, err)
	}
	return nil
}

type batchWriter[T any] struct {
	functions Batches[T]
	ctx       context.Context
	options   SinkOptions
	output    *outputs.Output
	// read adds to rows.
	read writerFunc
	rows []T

	// mutex keeps a Confirm from the other calls.
	mutex sync.Mutex
	// unconfirmed is the zero value if there is none.
	next, unconfirmed Commit
	// hasRows is set if next has any.
	hasRows bool
}

func (w *batchWriter[T]) Write(ctx context.Context, record arrow.Record) error {
	if record.NumRows() == 0 {
		return nil
	}
	w.rows = make([]T, 0, record.NumRows())
	if err := w.read.Write(ctx, record); err != nil {
		return err
	}
	if err := w.deliver(ctx); err != nil || w.options.Checkpoints || !w.options.Live {
		return err
	}
	return w.commitAlone()
}

func (w *batchWriter[T]) deliver(ctx context.Context) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.hasRows = true
	return w.functions.Write(ctx, w.next, w.rows)
}

func (w *batchWriter[T]) Checkpoint() ([]byte, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if err := announce(w.ctx, "Commit", w.functions.Commit, w.next); err != nil {
		return nil, err
	}
	w.unconfirmed = w.next
	w.next.Number++
	w.hasRows = false
	return json.Marshal(w.unconfirmed)
}

// ConfirmCheckpoint implements ability.ConfirmedWriter.
func (w *batchWriter[T]) ConfirmCheckpoint() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	commit := w.unconfirmed
	w.unconfirmed = Commit{}
	return announce(w.ctx, "Confirm", w.functions.Confirm, commit)
}

// commitAlone is a commit with no checkpoint.
func (w *batchWriter[T]) commitAlone() error {
	if _, err := w.Checkpoint(); err != nil {
		return err
	}
	return w.ConfirmCheckpoint()
}

// Commit has nothing to do after a last checkpoint.
func (w *batchWriter[T]) Commit() error {
	if w.hasRows || w.next.Number == 1 {
		return w.commitAlone()
	}
	return nil
}

func (w *batchWriter[T]) Abort() {
	if !w.options.Checkpoints && w.output.Stopped() {
		w.output.Report(w.Commit())
	}
}
