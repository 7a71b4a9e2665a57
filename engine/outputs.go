package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/graph"
	"github.com/transom/transom/internal/outputs"
	"github.com/transom/transom/internal/stage"
)

// never is an interval that no run outlasts.
const never = 100 * 365 * 24 * time.Hour

type carrier = outputs.Carrier

// A coverer is a Source that finds its files by a pattern or in a folder.
type coverer interface{ Covers(path string) bool }

// Covers reports whether any of the sources would read a file.
func (m merged) Covers(path string) bool {
	return slices.ContainsFunc(m, func(source Source) bool {
		files, ok := source.(coverer)
		return ok && files.Covers(path)
	})
}

// shareAmongOutputs also turns off the checkpoints that a sink could not deliver its rows for.
func (j Job) shareAmongOutputs(settings *graph.Settings) *outputs.Run {
	checkpoints := &settings.Checkpoints
	run := &outputs.Run{AllowChanges: checkpoints.AllowAggregates, Stop: settings.Stop}
	if len(j.outputs) > 0 {
		if files, ok := j.outputs[0].stream.Origin().(coverer); ok {
			run.Reads = files.Covers
		}
	}
	if !checkpoints.Taken() {
		return run
	}
	if checkpoints.Bucket != nil {
		run.Store = checkpoint.Guard(checkpoints.Bucket)
	} else {
		run.Store = checkpoint.FolderBucket(checkpoints.Place)
		run.Folder = checkpoints.Place
	}
	if slices.ContainsFunc(settings.Sinks, deliversOnlyAtEnd) && !slices.ContainsFunc(settings.Sinks, coordinates) {
		settings.Logger.Warn("Parquet or Arrow on a stream can only be written whole, so a checkpoint is taken only when the run stops or ends; write to a file to have more")
		checkpoints.Every = never
		run.OnlyAtEnd = true
	}
	return run
}

func deliversOnlyAtEnd(sink any) bool {
	holder, ok := sink.(interface{ DeliversOnlyAtEnd() bool })
	return ok && holder.DeliversOnlyAtEnd()
}

func coordinates(sink any) bool {
	_, ok := sink.(graph.Coordinator)
	return ok
}

func opener(sink Sink) stage.Opener {
	return func(ctx context.Context, env graph.Env, schema *arrow.Schema, output *outputs.Output) (stage.Writer, error) {
		if sink == nil {
			return nil, errors.New("the sink is nil")
		}
		return sink.Open(ctx, schema, SinkOptions{
			Live:        env.Live,
			Inputs:      env.Inputs,
			Checkpoints: env.Durable,
			Resume:      env.State[stage.SinkKey],
			Logger:      env.Host.Logger,
			carrier:     output.Carry(),
		})
	}
}
