package scriptfiles

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/ability"
)

// Sink makes the sink that a FileSink's settings describe. It writes the text of its one column as a line of a part file.
func Sink(settings []byte) (engine.Sink, error) {
	var l layout
	if err := json.Unmarshal(settings, &l); err != nil {
		return nil, fmt.Errorf("the settings of a FileSink: %w", err)
	}
	if err := l.resolve(); err != nil {
		return nil, err
	}
	confirm := func(_ context.Context, commit engine.Commit) error { return recoverParts(l.Base, commit) }
	return sink{Batches: engine.Batches[string]{Confirm: confirm}, layout: l}, nil
}

type sink struct {
	// Batches confirms the last commit of a job that has finished, for which no sink is opened.
	engine.Batches[string]
	layout layout
}

func (s sink) Open(ctx context.Context, schema *arrow.Schema, options engine.SinkOptions) (engine.Writer, error) {
	if info, err := os.Stat(s.layout.Base); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("cannot write to %s: it is a file, and a FileSink needs a folder", s.layout.Base)
	}
	parts := newParts(s.layout, options)
	options.Live = false // Batches would otherwise commit each batch, if there are no checkpoints.
	rows, err := engine.Batches[string]{Write: parts.write, Commit: parts.commit, Confirm: parts.confirm}.Open(ctx, schema, options)
	if err != nil {
		return nil, err
	}
	return writer{rows.(batchWriter), parts}, nil
}

type batchWriter interface {
	engine.Writer
	engine.Checkpointer
	ability.ConfirmedWriter
}

type writer struct {
	batchWriter
	parts *parts
}

func (w writer) Commit() error {
	defer w.parts.abandon()
	return w.batchWriter.Commit()
}

func (w writer) Abort() {
	w.batchWriter.Abort()
	w.parts.abandon()
}
