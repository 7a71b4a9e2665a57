package sinks

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/ability"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/operator/sinks/outputs"
	"github.com/transom/transom/internal/panics"
)

// A Writer is an engine.Writer.
type Writer interface {
	operator.Committer
	Write(ctx context.Context, record arrow.Record) error
}

type checkpointer interface{ Checkpoint() ([]byte, error) }

// An Opener opens a sink, whose saved state is under SinkKey.
type Opener func(ctx context.Context, env operator.Env, schema *arrow.Schema, output *outputs.Output) (Writer, error)

// SinkKey is the key of a sink's state.
const SinkKey = "sink"

// An openSink gives a writer its part in checkpoints, and makes errors of its panics.
type openSink struct {
	writer Writer
	output *outputs.Output
	// shared, unless it is nil, is held to write, since other runs of the process have the sink open too.
	shared *sync.Mutex
}

func (open Opener) start(ctx context.Context, env operator.Env, schema *arrow.Schema, role outputs.Role) (*openSink, error) {
	if env.Shared != nil {
		role.Part = env.Splits[0]
	}
	s := &openSink{output: outputs.Open(ctx, role, env.Resumed, env.State)}
	err := panics.Guard(func() (err error) {
		s.writer, err = open(ctx, env, schema, s.output)
		return err
	})
	if err != nil {
		return nil, err
	}
	if s.writer == nil {
		return nil, errors.New("the sink's Open returned neither a Writer nor an error")
	}
	if err := s.check(env); err != nil {
		s.Abort()
		return nil, err
	}
	if !s.concurrent() {
		s.shared = env.Shared
	}
	return s, nil
}

func (s *openSink) concurrent() bool {
	_, concurrent := s.writer.(ability.ConcurrentWriter)
	return concurrent
}

func (s *openSink) check(env operator.Env) error {
	_, hasState := s.writer.(checkpointer)
	_, isConfirmed := s.writer.(ability.ConfirmedWriter)
	files, streams := s.output.Count()
	switch {
	case env.Shared != nil && (files > 0 || hasState && !isConfirmed && !s.concurrent()):
		return errors.New("the processes of a group cannot share an output file; write to a Kafka topic, or leave the group")
	case len(env.State) > 0 && !hasState && files+streams == 0 && !s.output.Rejects():
		return errors.New("the checkpoint has the state of an output that this run lacks; give the job the same outputs, or choose another checkpoint folder to start again")
	}
	return nil
}

// TakesBack reports whether a resume takes back whatever the sink wrote after the last checkpoint.
func (s *openSink) TakesBack() bool {
	if writer, ok := s.writer.(ability.TransactionalWriter); ok && writer.InTransaction() {
		return true
	}
	_, hasState := s.writer.(checkpointer)
	files, streams := s.output.Count()
	return streams == 0 && (hasState || files > 0)
}

// call runs the writer's own code.
func (s *openSink) call(work func() error) error {
	if s.shared != nil {
		s.shared.Lock()
		defer s.shared.Unlock()
	}
	return panics.Guard(work)
}

// write takes nil for the times of rows that have none. It needs no guard of its own, since each stage's goroutine has one.
func (s *openSink) write(ctx context.Context, record arrow.Record, times []int64) error {
	if s.shared != nil {
		s.shared.Lock()
		defer s.shared.Unlock()
	}
	if timed, ok := s.writer.(ability.TimedWriter); ok && times != nil {
		return timed.WriteTimed(ctx, record, times)
	}
	return s.writer.Write(ctx, record)
}

func (s *openSink) Commit() error { return s.call(s.writer.Commit) }

// Confirm implements operator.Confirmer.
func (s *openSink) Confirm() error {
	if confirmed, ok := s.writer.(ability.ConfirmedWriter); ok {
		return s.call(confirmed.ConfirmCheckpoint)
	}
	return nil
}

func (s *openSink) Abort() {
	err := s.call(func() error {
		s.writer.Abort()
		return nil
	})
	if err != nil {
		s.output.Report(fmt.Errorf("the sink's Abort failed: %w", err))
	}
}

func (*openSink) Load(context.Context, map[string][]byte) error { return nil } // It had that when it opened.

func (s *openSink) Save(_ context.Context, changes *checkpoint.Changes) error {
	return s.call(func() error {
		if transactional, ok := s.writer.(checkpointer); ok {
			state, err := transactional.Checkpoint()
			if err != nil {
				return err
			}
			changes.Put(SinkKey, state)
		}
		return s.output.Save(changes)
	})
}
