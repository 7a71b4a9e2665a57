package engine

import (
	"context"
	"strings"
	"time"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/keyed/keys"
	"github.com/transom/transom/window"
)

// A CheckpointInfo describes one checkpoint. It and its parts may gain fields.
type CheckpointInfo struct {
	// Number counts the job's checkpoints, and Version is that of the stored format.
	Number  int64
	Version int
	Taken   time.Time
	// Bytes is the size of the state stored with it. In a bucket, that leaves out what it shares with earlier ones.
	Bytes int64
	// Finished is set if the job had reached the end of its input.
	Finished bool
	// PassedOver is the fault of a later checkpoint that could not be used, or nil.
	PassedOver error
	// Splits holds those of all the job's sources.
	Splits []SplitInfo
	// Operators leaves out the sources. Each comes after those that feed it.
	Operators []OperatorInfo
}

// A SplitInfo says how far a [Split] had been read.
type SplitInfo struct {
	Name string
	// Position is the line, row or offset of the first row that was not wholly used.
	Position int64
	Ended    bool
	// Replays is set if the split can be read again.
	Replays bool
	// LatestTime is the greatest event time read, or nil if no row had one.
	LatestTime *time.Time
}

// An OperatorInfo describes one step of a job, and its saved state.
type OperatorInfo struct {
	// ID is set if it keeps state: its name from [Stream.Named], or else one that follows from what it does.
	ID string
	// Description is for people, and its wording may change.
	Description string
	// Aggregates gives the function and columns of each aggregate, by its name.
	Aggregates map[string]string
	// Keys counts the keys that have state.
	Keys int64
	// Bytes is the size of all its state.
	Bytes int64
}

// Inspect describes the latest checkpoint in a folder given to [Checkpoint], or none if there is none. A Kafka group
// has one for each part of the job, which Kafka may not have committed. Inspect takes no lock, changes
// nothing and runs none of the job's code, so the job may be running.
func Inspect(ctx context.Context, dir string) ([]CheckpointInfo, error) {
	return describeCheckpoints(latestInFolder(ctx, dir))
}

// InspectBucket is [Inspect] for a bucket given to [CheckpointTo].
func InspectBucket(ctx context.Context, bucket Bucket) ([]CheckpointInfo, error) {
	return describeCheckpoints(checkpoint.ReadChains(ctx, bucket))
}

// latestInFolder reads the chains of a job that commits through Kafka, or else the checkpoint of any other.
func latestInFolder(ctx context.Context, dir string) ([]*checkpoint.Checkpoint, error) {
	chains, err := checkpoint.ReadChains(ctx, checkpoint.FolderBucket(dir))
	if err != nil || len(chains) > 0 {
		return chains, err
	}
	latest, err := checkpoint.Read(dir)
	if latest == nil {
		return nil, err
	}
	return []*checkpoint.Checkpoint{latest}, nil
}

func describeCheckpoints(found []*checkpoint.Checkpoint, err error) ([]CheckpointInfo, error) {
	if err != nil {
		return nil, err
	}
	var infos []CheckpointInfo
	for _, saved := range found {
		infos = append(infos, describeCheckpoint(saved))
	}
	return infos, nil
}

func describeCheckpoint(saved *checkpoint.Checkpoint) CheckpointInfo {
	info := CheckpointInfo{
		Number:     saved.Number,
		Version:    saved.Format,
		Taken:      saved.Taken,
		Bytes:      saved.Log.Bytes,
		Finished:   saved.Finished,
		PassedOver: saved.PassedOver,
	}
	for _, node := range saved.Job {
		if node.Source == nil {
			info.Operators = append(info.Operators, describeSavedOperator(node, saved.State[node.Owner]))
			continue
		}
		for _, split := range node.Source.Splits {
			info.Splits = append(info.Splits, describeSavedSplit(split))
		}
	}
	return info
}

func describeSavedSplit(split checkpoint.Split) SplitInfo {
	info := SplitInfo{Name: split.Name, Position: split.Next, Ended: split.Ended, Replays: split.Replays}
	if split.Greatest != window.MinTime {
		info.LatestTime = new(time.UnixMilli(split.Greatest).UTC())
	}
	return info
}

func describeSavedOperator(node checkpoint.Node, state map[string][]byte) OperatorInfo {
	info := OperatorInfo{ID: node.ID, Description: strings.TrimSpace(node.Inputs[0].Port + " " + node.Name + " " + node.Target), Aggregates: node.Aggregates}
	for key, value := range state {
		info.Bytes += int64(len(key) + len(value))
		if strings.HasPrefix(key, keys.RecordPrefix) {
			info.Keys++
		}
	}
	return info
}
