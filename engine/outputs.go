package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/ability"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/operator/sinks"
	"github.com/transom/transom/internal/operator/sinks/outputs"
	"github.com/transom/transom/internal/operator/windowing"
	"github.com/transom/transom/internal/plan"
	"github.com/transom/transom/internal/run"
)

type carrier = outputs.Carrier

type output struct {
	stream plan.Handle
	sink   Sink
	name   string
}

func (o output) describe() sinks.Sink {
	sink := sinks.Sink{Open: opener(o.sink), Detail: fmt.Sprintf("%T", o.sink), IsLate: o.stream == o.stream.Port(windowing.LatePort)}
	sink.Reconfirm = reconfirmOf(o.sink)
	if writer, ok := o.sink.(ability.TextWriter); ok {
		sink.Lenient = writer.WritesText()
	}
	if checker, ok := o.sink.(ability.Checker); ok {
		sink.Check = checker.CheckColumns
	}
	if targeter, found := ability.Find[ability.Targeter](o.sink); found {
		sink.Target, sink.IsOccupied = targeter.Target()
		if sink.Target == "" {
			sink.Detail = operator.StreamDetail
		}
	}
	if recogniser, found := ability.Find[ability.Recogniser](o.sink); found && sink.IsOccupied {
		sink.Recognises = recogniser.Recognises
	}
	if sink.Target == "" && o.name != "" {
		sink.Target = "named " + o.name
		sink.IsOccupied = true
	}
	return sink
}

// A reconfirmer is a [Batches] of any type.
type reconfirmer interface {
	reconfirm(ctx context.Context, state map[string][]byte) error
}

func reconfirmOf(sink Sink) operator.Reconfirm {
	if batches, found := ability.Find[reconfirmer](sink); found {
		return batches.reconfirm
	}
	return nil
}

// covers reports whether a source would read a file.
func covers(source any, path string) bool {
	files, found := ability.Find[ability.Coverer](source)
	return found && files.Covers(path)
}

// shareAmongOutputs also turns off the checkpoints that a sink could not deliver its rows for.
func shareAmongOutputs(job *run.Job) *outputs.Run {
	checkpoints := &job.Checkpoints
	shared := &outputs.Run{AllowChanges: checkpoints.Leave.ChangedAggregates, Stop: job.Stop}
	shared.Reads = func(path string) bool {
		return slices.ContainsFunc(job.Plan.Sources(), func(node *plan.Node) bool { return covers(node.Source.Origin, path) })
	}
	if !checkpoints.Taken() {
		return shared
	}
	if checkpoints.Bucket != nil {
		shared.Store = checkpoint.Guard(checkpoints.Bucket)
	} else {
		shared.Store = checkpoint.FolderBucket(checkpoints.Place)
		shared.Folder = checkpoints.Place
	}
	if slices.ContainsFunc(job.Sinks, deliversOnlyAtEnd) && !slices.ContainsFunc(job.Sinks, drives) {
		job.Logger.Warn("Parquet or Arrow on a stream can only be written whole, so a checkpoint is taken only when the run stops or ends; write to a file to have more")
		checkpoints.Every = run.Never
		checkpoints.Hastens = false
		shared.OnlyAtEnd = true
	}
	return shared
}

func deliversOnlyAtEnd(sink any) bool {
	writer, ok := sink.(ability.WholeWriter)
	return ok && writer.DeliversOnlyAtEnd()
}

func drives(sink any) bool {
	_, found := ability.Find[run.Driver](sink)
	return found
}

func opener(sink Sink) sinks.Opener {
	return func(ctx context.Context, env operator.Env, schema *arrow.Schema, output *outputs.Output) (sinks.Writer, error) {
		if sink == nil {
			return nil, errors.New("the sink is nil")
		}
		return sink.Open(ctx, schema, SinkOptions{
			Live:        env.Live,
			Inputs:      env.Splits,
			Checkpoints: env.Durable,
			Resume:      env.State[sinks.SinkKey],
			Logger:      env.Host.Logger,
			carrier:     output.Carry(),
		})
	}
}
