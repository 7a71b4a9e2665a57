package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/transom/transom/internal/checkpoint"
)

// The checks here come before a process joins its group. A part that refused only when it ran would let the
// others commit meanwhile, and in a group that has finished none need run at all.

func (p *parts) refuse(err error) error {
	return fmt.Errorf("cannot use the checkpoints in %s: %w", p.job.Checkpoints.Place, err)
}

// refuseUsedGroup is for a place that has no charter.
func (p *parts) refuseUsedGroup(ctx context.Context) error {
	offsets, err := p.awaitOffsets(ctx)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(offsets.Sorted(), func(o kadm.OffsetResponse) bool { return readNote(o.Metadata).snapshot != "" }) {
		return nil
	}
	// Another process may have made the charter, and committed, since this one looked.
	if _, err := p.job.Checkpoints.Bucket.Read(ctx, checkpoint.JobName); errors.Is(err, fs.ErrNotExist) {
		return p.refuse(absentSnapshot(p.group, fs.ErrNotExist))
	}
	return nil
}

func (p *parts) awaitOffsets(ctx context.Context) (offsets kadm.OffsetResponses, err error) {
	err = retrying(ctx, p.logger, nil, func() error {
		offsets, err = p.fetchOffsets(ctx, p.group)
		return err
	})
	return offsets, err
}

func (p *parts) noteOf(part part, offsets kadm.OffsetResponses) note {
	if committed := part.noteIn(offsets); committed.exists {
		return committed
	}
	return part.receiptIn(p.receipts)
}

// hasFinished looks at the first so many partitions.
func (p *parts) hasFinished(offsets kadm.OffsetResponses, partitions int) bool {
	for partition := range partitions {
		for _, part := range p.of(partition) {
			if last := p.noteOf(part, offsets); !last.finished {
				return false
			}
		}
	}
	return true
}

// checkSnapshots compares the job with one snapshot from before the cut, and one from after it.
func (p *parts) checkSnapshots(ctx context.Context, offsets kadm.OffsetResponses) error {
	var checked [2]bool
	for partition := range p.spans {
		for i, part := range p.of(partition) {
			last := p.noteOf(part, offsets)
			if checked[i] || last.snapshot == "" {
				continue
			}
			_, snapshot, err := checkpoint.OpenChain(ctx, p.job.Checkpoints.Bucket, part.prefix, last.snapshot)
			switch {
			case errors.Is(err, fs.ErrNotExist) && !last.finished: // Its owner may have pruned it.
				continue
			case errors.Is(err, fs.ErrNotExist):
				err = absentSnapshot(p.group, err)
			case err == nil:
				err = cmp.Or(part.job.Matches(snapshot), p.outputs.match(snapshot))
			}
			if err != nil {
				return p.refuse(err)
			}
			checked[i] = true
		}
	}
	return nil
}

// checkPlannedStart refuses another start than the charter's while a partition would still begin at that. The charter
// cannot change, since other processes may be running it.
func (p *parts) checkPlannedStart(offsets kadm.OffsetResponses) error {
	begun := 0
	for partition := range p.charter.Starts {
		if p.noteOf(p.of(partition)[0], offsets).snapshot != "" {
			begun++
		}
	}
	switch {
	case p.charter.Start == p.start.String():
	case begun == len(p.charter.Starts), begun > 0 && p.charter.isOfFirstRelease():
		p.warnOfOverriddenStart(p.charter.Start)
	case !slices.Equal(p.charter.Starts, p.starts[:min(len(p.starts), len(p.charter.Starts))]):
		return p.refuse(fmt.Errorf("its first run has fixed where the group starts, and %s is elsewhere; keep the start that it had, or choose another place and group", p.start.named()))
	}
	return nil
}
