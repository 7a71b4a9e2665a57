package kafka

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/keyed/keys"
)

// A history is what a group has committed, as a process finds it at its start.
type history struct {
	revision
	offsets kadm.OffsetResponses
	// hasBegun is set if any part has a commit, and isEnding if any has finished.
	hasBegun, isEnding bool
	// specimens has one for each topic that a part with a commit reads.
	specimens map[string]specimen
	// outputs are those that the specimens have written to.
	outputs []role
}

// A specimen is the snapshot of one partition, which stands for those of the others.
type specimen struct {
	partition int
	snapshot  *checkpoint.Checkpoint
}

func (p *parts) readHistory(ctx context.Context) (h *history, err error) {
	h = &history{specimens: map[string]specimen{}}
	// The offsets come first: a commit that they show was then made before there were revisions, or under one that is found.
	if h.offsets, err = p.awaitOffsets(ctx, p.group); err != nil {
		return nil, err
	}
	if h.revision, err = p.loadRevision(ctx); err != nil {
		return nil, p.refuse(err)
	}
	for _, at := range p.anchorsOf(h.Routes, presentPartitions) {
		last := p.noteOf(at, h.offsets)
		h.hasBegun = h.hasBegun || last.snapshot != ""
		h.isEnding = h.isEnding || last.finished
		if known, found := h.specimens[at.topic]; found && isTelling(known.snapshot) {
			continue
		}
		snapshot, err := p.readSnapshot(ctx, at, last)
		if err != nil {
			return nil, p.refuse(err)
		}
		if snapshot == nil {
			continue
		}
		written, err := readOutputs(snapshot)
		if err != nil {
			return nil, p.refuse(err)
		}
		h.specimens[at.topic] = specimen{int(at.partition), snapshot}
		h.outputs = append(h.outputs, written...)
	}
	return h, nil
}

// readSnapshot returns nil if the note names none, or one that its owner has pruned since.
func (p *parts) readSnapshot(ctx context.Context, at anchor, last note) (*checkpoint.Checkpoint, error) {
	_, snapshot, err := checkpoint.OpenChain(ctx, p.job.Checkpoints.Bucket, at.prefix, last.snapshot)
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return snapshot, err
	case last.finished:
		return nil, absentSnapshot(p.group, err)
	}
	return nil, nil
}

// isTelling reports whether a snapshot shows the type of its part's state: it has a key, or else no operator.
func isTelling(snapshot *checkpoint.Checkpoint) bool {
	at := slices.IndexFunc(snapshot.Job, isOperator)
	return at < 0 || len(keys.Stored(snapshot.State[snapshot.Job[at].Owner])) > 0
}

// isOperator holds for a node that keeps state, and does not only stand for one after a cut.
func isOperator(node checkpoint.Node) bool {
	return node.Kind == checkpoint.KindState && !isScatter(node)
}

// recoverJob fills in the revision of a group that began before there were any, and so has one operator at most.
// first is that of the present job, or nil. It stands in if the part after the cut has no commit.
func (p *parts) recoverJob(h *history, first *checkpoint.Node) error {
	before, found := h.specimens[p.topic.topic]
	if !found {
		return absentSnapshot(p.group, fs.ErrNotExist)
	}
	job := slices.Clone(before.snapshot.Job)
	if h.Routes != nil {
		scatter := len(job) - 1
		into := job[scatter].Inputs
		if after, found := h.specimens[p.topicOf(h.Routes[0])]; found {
			job = job[:scatter]
			for _, node := range after.snapshot.Job[1:] {
				node.Inputs = []checkpoint.Input{{Node: node.Inputs[0].Node + scatter - 1, Port: node.Inputs[0].Port}}
				job = append(job, node)
			}
		} else if first != nil {
			job[scatter] = *first
		}
		job[scatter].Inputs = into
		h.Routes[0].Owner = scatter
	}
	for at := range job {
		job[at].Owner = at
		job[at].Types = nil // The parts' own snapshots are compared for those.
		if h.Routes == nil && isOperator(job[at]) {
			h.Resident = at
		}
	}
	h.Job = job
	return nil
}
