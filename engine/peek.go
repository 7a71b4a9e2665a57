package engine

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/run"
)

// peekPatience is how long a store has to show its checkpoints once the context has ended.
const peekPatience = 5 * time.Second

// Peek returns the columns of a source's first split, so that a program can build its job to suit them. It waits
// for the first rows if it must. The schema is nil if the split is so empty that it has no columns.
//
// A stream cannot be read twice, so Peek also returns a source that gives all the rows. Run that one in place of
// the original, once, and with the same options: it may be open, and the run closes it. If ctx ends while a stream
// is silent, Peek returns no schema and no error, so that a run can still save what was taken from the stream.
func Peek(ctx context.Context, source Source, options ...RunOption) (*arrow.Schema, Source, error) {
	settings := run.Settings{Logger: slog.Default()}
	for _, option := range options {
		run.Option(option).Apply(&settings)
	}
	p := peeker{
		options: SourceOptions{
			BatchSize:   cmp.Or(max(settings.BatchSize, 0), defaultBatchSize),
			Rejects:     settings.OpenRejects != nil,
			Checkpoints: settings.Checkpoints.Taken(),
			Logger:      settings.Logger,
		},
		folder: settings.Checkpoints.Place,
		bucket: settings.Checkpoints.Bucket,
	}
	return p.peek(ctx, source)
}

// A previewer is a Source that only its run may open, such as a topic that a group reads.
type previewer interface {
	Source
	// Preview returns a source with the same columns, which can be read with no effect on this one.
	Preview() Source
}

type peeker struct {
	options SourceOptions
	// The checkpoints, if there are any, are in the bucket or else in the folder.
	folder string
	bucket checkpoint.Bucket
}

func (p peeker) peek(ctx context.Context, source Source) (*arrow.Schema, Source, error) {
	switch source := source.(type) {
	case nil:
		return nil, nil, errors.New("the source is nil")
	case merged:
		return p.peekAtFirst(ctx, source)
	case previewer:
		return p.peekAtPreview(ctx, source)
	}
	splits, err := p.open(ctx, source)
	if err != nil {
		return nil, nil, err
	}
	first := newPeekedSplit(splits[0])
	saved := p.savedSource(ctx, splits[0].Name())
	if err := first.describe(ctx, saved); err != nil {
		return nil, nil, errors.Join(err, closeSplits(splits))
	}
	// A run tells such a split where to start before it asks for the columns, so it must open its own.
	_, seeks := splits[0].(Seeker)
	skips := saved != nil && first.Replays() && first.able.SkipTo != nil
	if seeks || skips {
		return first.schema, source, closeSplits(splits)
	}
	return first.schema, &peekedSource{origin: source, splits: slices.Concat([]Split{first}, splits[1:])}, nil
}

func (p peeker) open(ctx context.Context, source Source) ([]Split, error) {
	splits, err := source.Open(ctx, p.options)
	if err == nil && len(splits) == 0 {
		return nil, errors.New("the source has no split")
	}
	return splits, err
}

func (p peeker) peekAtFirst(ctx context.Context, sources merged) (*arrow.Schema, Source, error) {
	if len(sources) == 0 {
		return nil, nil, errors.New("the source has no split")
	}
	p.options.BatchSize = flow.ShareBatch(p.options.BatchSize, len(sources))
	schema, first, err := p.peek(ctx, sources[0])
	if err != nil {
		return nil, nil, err
	}
	return schema, slices.Concat(merged{first}, sources[1:]), nil
}

func (p peeker) peekAtPreview(ctx context.Context, source previewer) (*arrow.Schema, Source, error) {
	splits, err := p.open(ctx, source.Preview())
	if err != nil {
		return nil, nil, err
	}
	schema, err := splits[0].Schema(ctx)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return schema, source, errors.Join(err, closeSplits(splits))
}

// savedSource returns the record of the only source in the latest checkpoint, or of the one that has a split, or nil.
func (p peeker) savedSource(ctx context.Context, split string) *checkpoint.Source {
	latest := p.latestCheckpoint(ctx)
	if latest == nil {
		return nil
	}
	sources := latest.Job.Sources()
	for _, source := range sources {
		if len(sources) == 1 || slices.ContainsFunc(source.Splits, func(place checkpoint.Split) bool { return place.Name == split }) {
			return source
		}
	}
	return nil
}

// latestCheckpoint returns nil if there is none, or if it cannot be read, which the run then reports.
func (p peeker) latestCheckpoint(ctx context.Context) *checkpoint.Checkpoint {
	if !p.options.Checkpoints {
		return nil
	}
	if ctx.Err() != nil {
		patient, cancel := context.WithTimeout(context.WithoutCancel(ctx), peekPatience)
		defer cancel()
		ctx = patient
	}
	var found []*checkpoint.Checkpoint
	var err error
	if p.bucket != nil {
		found, err = checkpoint.ReadChains(ctx, p.bucket)
	} else {
		found, err = latestInFolder(ctx, p.folder)
	}
	if err != nil || len(found) == 0 {
		return nil
	}
	return found[0]
}

func closeSplits(splits []Split) (err error) {
	for _, split := range splits {
		err = errors.Join(err, split.Close())
	}
	return err
}
