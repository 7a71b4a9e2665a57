package stage

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/gomap"
	"github.com/transom/transom/internal/graph"
)

// A Writer is an engine.Writer.
type Writer interface {
	graph.Committer
	Write(ctx context.Context, record arrow.Record) error
}

// An Opener opens a sink, whose saved state is under SinkKey.
type Opener func(ctx context.Context, env graph.Env, schema *arrow.Schema) (Writer, error)

// sharing opens a sink that other runs of the process may have open too.
func (open Opener) sharing(ctx context.Context, env graph.Env, schema *arrow.Schema) (Writer, error) {
	writer, err := open(ctx, env, schema)
	if _, concurrent := writer.(interface{ Concurrent() }); err != nil || env.Shared == nil || concurrent {
		return writer, err
	}
	if _, isFile := writer.(checkpointer); isFile {
		writer.Abort()
		return nil, errors.New("the processes of a group cannot share an output file; write to a Kafka topic, or leave the group")
	}
	return lockedWriter{writer, env.Shared}, nil
}

type checkpointer interface{ Checkpoint() ([]byte, error) }

type lockedWriter struct {
	Writer
	mutex *sync.Mutex
}

func (w lockedWriter) Write(ctx context.Context, record arrow.Record) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.Writer.Write(ctx, record)
}

// SinkKey is the key of a sink's state.
const SinkKey = "sink"

// saved gives a writer its part in checkpoints.
type saved struct{ Writer }

func (saved) Load(context.Context, map[string][]byte) error { return nil } // It had that when it opened.

func (s saved) Save(_ context.Context, changes *checkpoint.Changes) error {
	transactional, ok := s.Writer.(checkpointer)
	if !ok {
		return nil
	}
	state, err := transactional.Checkpoint()
	changes.Put(SinkKey, state)
	return err
}

// Sink writes a stream. If counted is set, its rows are the run's output.
func Sink(open Opener, counted bool) graph.Operator {
	return graph.Operator{Name: "sink", Open: func(ctx context.Context, env graph.Env, in graph.Shape) (graph.Stage, error) {
		writer, err := open.sharing(ctx, env, in.Schema)
		return &sinkStage{saved{writer}, env, counted}, err
	}}
}

type sinkStage struct {
	saved
	env     graph.Env
	counted bool
}

func (*sinkStage) Shape(string) graph.Shape             { return graph.Shape{} }
func (*sinkStage) Needs(in []bool, _ map[string][]bool) { NeedAll(in) }
func (*sinkStage) Close(context.Context) error          { return nil }

func (s *sinkStage) Run(ctx context.Context, in flow.Input, _ graph.Outputs) error {
	return in.Each(ctx, func(batch flow.Batch) error {
		defer s.env.Timer("sink")()
		if err := Absorb(ctx, s.env, batch); err != nil || batch.Len() == 0 {
			return err
		}
		s.env.Fates.Used.Add(int64(batch.Len()))
		if s.counted {
			s.env.Counters.Out.Add(int64(batch.Len()))
		}
		return batch.Origin.Locate(s.Write(ctx, batch.Record))
	})
}

// Absorb does what the last stage of a branch must with a batch's rejections and barrier.
func Absorb(ctx context.Context, env graph.Env, batch flow.Batch) error {
	if len(batch.Rejected) > 0 {
		env.Counters.Rejected.Add(int64(len(batch.Rejected)))
		if err := env.Reject(ctx, batch.Rejected); err != nil {
			return err
		}
	}
	if batch.Barrier != nil {
		batch.Barrier <- struct{}{}
	}
	return nil
}

type rejectedRow struct {
	Source   string `transom:"source"`
	Position int64  `transom:"position"`
	Reason   string `transom:"reason"`
	Row      string `transom:"row"`
}

// Rejects opens a sink as the rejected output.
func Rejects(open Opener) func(context.Context, graph.Env) (graph.Rejects, error) {
	return func(ctx context.Context, env graph.Env) (graph.Rejects, error) {
		rows, err := gomap.NewBuilder[rejectedRow]()
		if err != nil {
			return nil, err
		}
		writer, err := open.sharing(ctx, env, columns.SpreadSchema(rows.Type()))
		return &rejects{saved: saved{writer}, rows: rows}, err
	}
}

type rejects struct {
	saved
	mutex sync.Mutex
	rows  *gomap.Builder[rejectedRow]
}

func (r *rejects) Write(ctx context.Context, rejections []flow.Rejection) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	// Each stage added its own in order. Sorting hides where the batches were cut.
	byPosition := func(a, b flow.Rejection) int { return cmp.Compare(a.Position, b.Position) }
	for _, rejection := range slices.SortedStableFunc(slices.Values(rejections), byPosition) {
		if err := r.rows.Append(rejectedRow{rejection.Split, rejection.Position, rejection.Reason, rejection.Row}); err != nil {
			return err
		}
	}
	return r.Writer.Write(ctx, r.rows.NewRecord())
}
