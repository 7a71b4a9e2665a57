package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/transom/transom/engine/s3"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/keys"
	"github.com/transom/transom/internal/terminal"
	"github.com/transom/transom/window"
)

type inspectCommand struct {
	Dir string `arg:"" help:"A checkpoint folder, or s3://bucket/folder."`
}

func (c *inspectCommand) Run(ctx context.Context) error {
	found, err := c.read(ctx)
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

func (c *inspectCommand) read(ctx context.Context) (found []*checkpoint.Checkpoint, err error) {
	var bucket checkpoint.Bucket = checkpoint.FolderBucket(c.Dir)
	if isBucket(c.Dir) {
		if bucket, err = s3.Open(ctx, c.Dir); err != nil {
			return nil, err
		}
	}
	if found, err = checkpoint.ReadChains(ctx, bucket); err != nil || found != nil || isBucket(c.Dir) {
		return found, err
	}
	latest, err := checkpoint.Read(c.Dir)
	return appendIf(found, latest != nil, latest), err
}

func show(latest *checkpoint.Checkpoint) {
	say := func(format string, args ...any) { fmt.Println(terminal.Escape(fmt.Sprintf(format, args...))) }
	if latest.PassedOver != nil {
		say("passed over  %s", latest.PassedOver)
	}
	say("checkpoint   %d, format version %d, taken %s, %d bytes", latest.Number, checkpoint.Version, latest.Taken.Format(time.RFC3339), latest.Log.Bytes)
	say("finished     %t", latest.Finished)
	for _, split := range latest.Splits {
		say("input        %s: %s", split.Name, describeSplit(split))
	}
	for owner, operator := range latest.Job[1:] {
		say("operator     %s%s", strings.TrimSpace(operator.Port+" "+operator.Name), describeState(latest.State[owner+1]))
		for _, name := range slices.Sorted(maps.Keys(operator.Aggregates)) {
			say("  aggregate  %s = %s", name, operator.Aggregates[name])
		}
	}
}

func describeSplit(split checkpoint.Split) string {
	text := fmt.Sprintf("read up to position %d", split.Next)
	if split.Ended {
		text = "read to its end"
	} else if !split.Replays {
		text = "cannot be read again"
	}
	if split.Greatest != window.MinTime {
		text += ", latest event time " + time.UnixMilli(split.Greatest).UTC().Format(time.RFC3339Nano)
	}
	return text
}

func describeState(state map[string][]byte) string {
	live, bytes := 0, 0
	for key, value := range state {
		if bytes += len(key) + len(value); strings.HasPrefix(key, keys.RecordPrefix) {
			live++
		}
	}
	if live == 0 {
		return ""
	}
	return fmt.Sprintf(": %d live keys in %d bytes", live, bytes)
}
