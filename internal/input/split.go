// Package input reads a source's splits and merges them into one stream with watermarks. It also joins the
// inputs of an operator that has several.
package input

import (
	"context"
	"log/slog"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/operator"
)

// An Opener opens a source's splits.
type Opener func(ctx context.Context, options Options) ([]Split, error)

// Options are engine.SourceOptions.
type Options struct {
	BatchSize            int
	Rejects, Checkpoints bool
	Logger               *slog.Logger
}

// A Split is engine.Split in the terms of this package.
type Split interface {
	Name() string
	Live() bool
	Replays() bool
	Verify(ctx context.Context, mark []byte) error
	// Position returns where the split would start, if it seeks. Only then is Resume called.
	Position() (position int64, seeks bool)
	Resume(place checkpoint.Split) error
	Lag() int64
	Schema(ctx context.Context) (*arrow.Schema, error)
	Project(needed []bool)
	// Next fills in Record, Origin, Rejected and Progress.
	Next(ctx context.Context) (flow.Batch, error)
	Close() error
}

// A Relay is the one split of a source that carries on another run's stream. Its batches have their
// keys, times, marks and progress, and their rows have been counted.
type Relay interface {
	// Shape is called after Schema.
	Shape() operator.Shape
}
