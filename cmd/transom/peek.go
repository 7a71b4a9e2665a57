package main

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine"
)

// signalPatience is how long a store has to show its checkpoints once a signal has come.
const signalPatience = 5 * time.Second

// peek returns the columns of the first topic or else of the first file, and the source to run.
func (j *job) peek(ctx context.Context, source engine.Source) (*arrow.Schema, engine.Source, error) {
	options, err := j.runOptions(ctx)
	if err != nil {
		return nil, nil, err
	}
	// The output of rejected rows is made later, and a peek writes to none.
	options = appendIf(options, j.Rejected != "", engine.RejectTo(nil))
	if j.topics == nil {
		return engine.Peek(ctx, source, options...)
	}
	schema, _, err := engine.Peek(ctx, j.topics[0].source, options...) // A topic is never left open.
	return schema, source, err
}

// mapPattern matches the description of a map or a flat map, with or without keyed state.
var mapPattern = regexp.MustCompile(`^(keyed )?(flat_)?map function`)

// flagsBeforeSavedMap returns those of "key" and "time" that a checkpoint's job applies before its first map.
func flagsBeforeSavedMap(ctx context.Context, place string) []string {
	for _, saved := range savedIn(ctx, place) {
		var flags []string
		for _, operator := range saved.Operators {
			switch {
			case strings.HasPrefix(operator.Description, "key by "):
				flags = append(flags, "key")
			case strings.HasPrefix(operator.Description, "event time from "):
				flags = append(flags, "time")
			case mapPattern.MatchString(operator.Description):
				return flags
			}
		}
	}
	return nil
}

// savedIn returns the latest checkpoints in a place, even after a signal.
func savedIn(ctx context.Context, place string) []engine.CheckpointInfo {
	if place == "" {
		return nil
	}
	if ctx.Err() != nil {
		patient, cancel := context.WithTimeout(context.WithoutCancel(ctx), signalPatience)
		defer cancel()
		ctx = patient
	}
	found, _ := inspect(ctx, place) // The run reports any fault.
	return found
}
