package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/s3"
	"github.com/transom/transom/internal/terminal"
)

type inspectCommand struct {
	Dir string `arg:"" help:"A checkpoint folder, or s3://bucket/folder."`
}

func (c *inspectCommand) Run(ctx context.Context) error {
	found, err := inspect(ctx, c.Dir)
	if err != nil {
		return fmt.Errorf("cannot read the checkpoints in %s: %w", c.Dir, err)
	}
	if len(found) == 0 {
		return fmt.Errorf("%s holds no checkpoint", c.Dir)
	}
	for _, latest := range found {
		show(latest)
	}
	return nil
}

func inspect(ctx context.Context, place string) ([]engine.CheckpointInfo, error) {
	if !isBucket(place) {
		return engine.Inspect(ctx, place)
	}
	bucket, err := s3.Open(ctx, place)
	if err != nil {
		return nil, err
	}
	return engine.InspectBucket(ctx, bucket)
}

func show(latest engine.CheckpointInfo) {
	say := func(format string, args ...any) { fmt.Println(terminal.Escape(fmt.Sprintf(format, args...))) }
	if latest.PassedOver != nil {
		say("passed over  %s", latest.PassedOver)
	}
	say("checkpoint   %d, format version %d, taken %s, %d bytes", latest.Number, latest.Version, latest.Taken.Format(time.RFC3339), latest.Bytes)
	say("finished     %t", latest.Finished)
	for _, split := range latest.Splits {
		say("input        %s: %s", split.Name, describeSplit(split))
	}
	for _, operator := range latest.Operators {
		say("operator     %s", describeOperator(operator))
		if operator.ID != "" {
			say("  id         %s", operator.ID)
		}
		for _, name := range slices.Sorted(maps.Keys(operator.Aggregates)) {
			say("  aggregate  %s = %s", name, operator.Aggregates[name])
		}
	}
}

func describeSplit(split engine.SplitInfo) string {
	text := fmt.Sprintf("read up to position %d", split.Position)
	if split.Ended {
		text = "read to its end"
	} else if !split.Replays {
		text = "cannot be read again"
	}
	if split.LatestTime != nil {
		text += ", latest event time " + split.LatestTime.Format(time.RFC3339Nano)
	}
	return text
}

func describeOperator(operator engine.OperatorInfo) string {
	if operator.Keys == 0 {
		return operator.Description
	}
	return fmt.Sprintf("%s: %d live keys in %d bytes", operator.Description, operator.Keys, operator.Bytes)
}
