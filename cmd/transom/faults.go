package main

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/s3"
)

type faultFlags struct {
	Checkpoint             string        `group:"Faults" placeholder:"DIR" help:"Save state in this folder or s3://bucket/folder, and resume from it when run again."`
	CheckpointEvery        time.Duration `group:"Faults" placeholder:"D" help:"Time between checkpoints (default 10s, or 1s with Kafka transactions)."`
	AllowChangedAggregates bool          `group:"Faults" help:"Resume even if an aggregate was added or removed."`
	AllowDroppedState      bool          `group:"Faults" help:"Resume even if the checkpoint has the state of an operator that is gone, and delete that."`
	Name                   string        `group:"Faults" placeholder:"NAME" help:"Keep the state of the window, or of a query's last aggregation, under this name."`
	SkipRow                []string      `group:"Faults" placeholder:"INPUT:LINE" sep:"none" help:"Send this row to --rejected, as after an aggregate has failed on it."`
	DropFailedWindows      bool          `group:"Faults" help:"When an aggregate fails, drop only that key's window, tell --rejected what was lost, and go on."`
	MaxWindowsPerRow       int64         `group:"Faults" placeholder:"N" help:"Limit on the windows that one row joins (default 100000)."`
	MaxLiveState           int64         `group:"Faults" placeholder:"N" help:"Limit on one operator's live windows, groups, rows or timers (default 100000000)."`
	MaxChainedTimers       int64         `group:"Faults" placeholder:"N" help:"Limit on the timers that one advance of time both sets and fires (default 1000000)."`
}

// checkNeedsCheckpoint is for a command whose only checkpoint location is the flag's.
func (f faultFlags) checkNeedsCheckpoint() error {
	switch {
	case f.Checkpoint == "" && (f.CheckpointEvery > 0 || f.AllowChangedAggregates):
		return usage("--checkpoint-every and --allow-changed-aggregates need --checkpoint DIR")
	case f.Checkpoint == "" && f.AllowDroppedState:
		return usage("--allow-dropped-state needs --checkpoint DIR")
	}
	return nil
}

func (f faultFlags) faultOptions(ctx context.Context, rejects bool) ([]engine.RunOption, error) {
	switch {
	case f.CheckpointEvery < 0 || f.MaxWindowsPerRow < 0 || f.MaxLiveState < 0 || f.MaxChainedTimers < 0:
		return nil, usage("--checkpoint-every and the limits cannot be negative")
	case f.DropFailedWindows && !rejects:
		return nil, usage("--drop-failed-windows needs an output for what is lost; add --rejected FILE")
	}
	options := []engine.RunOption{
		engine.Checkpoint(f.Checkpoint), engine.CheckpointEvery(f.CheckpointEvery), engine.MaxWindowsPerRow(f.MaxWindowsPerRow), engine.MaxLiveState(f.MaxLiveState),
		engine.MaxChainedTimers(f.MaxChainedTimers),
	}
	if isBucket(f.Checkpoint) {
		bucket, err := s3.Open(ctx, f.Checkpoint)
		if err != nil {
			return nil, usageError{err}
		}
		options = append(options, engine.CheckpointTo(bucket))
	}
	for _, row := range f.SkipRow {
		colon := strings.LastIndex(row, ":")
		position, err := strconv.ParseInt(row[colon+1:], 10, 64)
		if colon < 1 || err != nil || !rejects {
			return nil, usage("write --skip-row as INPUT:LINE, and give --rejected FILE to keep the row")
		}
		options = append(options, engine.SkipRow(row[:colon], position))
	}
	options = appendIf(options, f.DropFailedWindows, engine.DropFailedWindows())
	options = appendIf(options, f.AllowDroppedState, engine.AllowDroppedState())
	return appendIf(options, f.AllowChangedAggregates, engine.AllowChangedAggregates()), nil
}

func isBucket(place string) bool { return strings.Contains(place, "://") }
