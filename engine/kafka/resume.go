package kafka

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/transom/transom/internal/checkpoint"
)

// All this comes before a process joins its group. A part that refused only when it ran would let the
// others commit meanwhile, and in a group that has finished none need run at all.

var (
	errNoWork = errors.New("there is nothing to run")
	errOutrun = errors.New("another process has made the next revision")
)

func (p *parts) refuse(err error) error {
	return fmt.Errorf("cannot use the checkpoints in %s: %w", p.job.Checkpoints.Place, err)
}

// settle finds or makes the revision of the job, unless that cannot go on from what the group has committed.
// It returns errNoWork if there is nothing to run.
func (p *parts) settle(ctx context.Context) error {
	for {
		if err := p.trySettle(ctx); !errors.Is(err, errOutrun) {
			return err
		}
	}
}

func (p *parts) trySettle(ctx context.Context) error {
	h, err := p.readHistory(ctx)
	if err != nil {
		return err
	}
	next, err := p.propose(h)
	if err != nil && h.isSuperseded(ctx, p.job.Checkpoints.Bucket) { // Its first commits may have pruned what was being read.
		return errOutrun
	}
	if err != nil {
		return p.refuse(err)
	}
	if err := p.adopt(ctx, next.revision); err != nil {
		return p.refuse(err)
	}
	if err := p.checkWork(ctx, h); err != nil {
		return err
	}
	if err := p.survey(ctx, h); err != nil {
		return err
	}
	if err := p.rehearse(ctx, h, next); err != nil {
		return err
	}
	if next.isNew {
		if err := p.enact(ctx, next); err != nil {
			return err
		}
	}
	for at, r := range next.Retired {
		// The process that dropped an earlier one may have been killed before it could clear that away.
		if at >= len(h.Retired) || p.hasSnapshots(ctx, r) {
			p.clearAway(ctx, r)
		}
	}
	return nil
}

// checkWork returns errNoWork if there is nothing to run.
func (p *parts) checkWork(ctx context.Context, h *history) (err error) {
	for _, in := range p.inlets {
		if err := p.checkPlannedStart(in, h.offsets); err != nil {
			return err
		}
	}
	partitions := presentPartitions
	if h.Routes != nil { // Its windows have waited for every partition that it knew.
		partitions = charteredPartitions
	}
	if p.hasFinished(h.offsets, h.Routes, partitions) {
		p.logger.Warn(fmt.Sprintf("the job in %s has finished, so nothing is read or written; choose another place and group to run it again", p.job.Checkpoints.Place))
		return errNoWork
	}
	if len(p.inlets) == 1 && p.stopAtEnd && p.format == "json" {
		_, err = p.jsonReader(ctx)
	}
	if errors.Is(err, io.EOF) { // With no record there are no columns.
		return errNoWork
	}
	return err
}

// enact makes the topics that a revision lacks, and then puts it in force.
func (p *parts) enact(ctx context.Context, next proposal) error {
	for _, c := range p.crossings {
		if c.Secret != "" {
			continue
		}
		if err := p.makeRoute(ctx, c.route, len(c.Starts)); err != nil {
			return err
		}
		if first := p.crossingAt(c.cut.Siblings[0]); len(c.Starts) != len(first.Starts) {
			return fmt.Errorf("the topics %s and %s lead to one operator, so they need the same number of partitions; give both %d", first.topic, c.topic, len(p.spans))
		}
		p.aim(ctx, c)
	}
	err := p.revision.create(ctx, p.job.Checkpoints.Bucket)
	if errors.Is(err, fs.ErrExist) {
		return errOutrun
	}
	if err != nil {
		return p.refuse(err)
	}
	for _, note := range next.notes {
		p.logger.Warn(note)
	}
	return nil
}

// hasSnapshots says no if the store fails, since nothing depends on them.
func (p *parts) hasSnapshots(ctx context.Context, r route) bool {
	for partition := range r.Starts {
		if names, _ := p.job.Checkpoints.Bucket.List(ctx, p.routeAnchor(r, partition).prefix); len(names) > 0 {
			return true
		}
	}
	return false
}

func (p *parts) clearAway(ctx context.Context, r route) {
	p.logger.Warn(fmt.Sprintf("the topic %s is no longer used, and may be deleted", p.topicOf(r)))
	for partition := range r.Starts {
		if err := p.retire(ctx, p.routeAnchor(r, partition)); err != nil {
			p.logger.Warn("cannot clear away a part that the job no longer has: " + err.Error())
		}
	}
}

// retire deletes a part's snapshots. It also aborts any transaction that the part has left open, which no next owner will.
func (p *parts) retire(ctx context.Context, at anchor) error {
	client, err := p.newClient(new(atomic.Bool), kgo.TransactionalID(at.transactionalID()), kgo.MaxVersions(explicitTransactions()))
	if err != nil {
		return err
	}
	defer client.Close()
	if _, _, err := client.ProducerID(ctx); err != nil {
		return err
	}
	bucket := p.job.Checkpoints.Bucket
	names, err := bucket.List(ctx, at.prefix)
	for _, name := range names {
		err = errors.Join(err, bucket.Delete(ctx, name))
	}
	return err
}

// refuseUsedGroup is for a place that has no charter.
func (p *parts) refuseUsedGroup(ctx context.Context) error {
	offsets, err := p.awaitOffsets(ctx, p.group)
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

func (c *cluster) awaitOffsets(ctx context.Context, group string) (offsets kadm.OffsetResponses, err error) {
	err = retrying(ctx, c.logger, nil, func() error {
		offsets, err = c.fetchOffsets(ctx, group)
		return err
	})
	return offsets, err
}

func (p *parts) noteOf(at anchor, offsets kadm.OffsetResponses) note {
	if committed := at.noteIn(offsets); committed.exists {
		return committed
	}
	return at.receiptIn(p.receipts)
}

// hasFinished looks at the first so many partitions of each input, and at all of some routes.
func (p *parts) hasFinished(offsets kadm.OffsetResponses, routes []route, partitions func(*inlet) int) bool {
	return !slices.ContainsFunc(p.anchorsOf(routes, partitions), func(at anchor) bool { return !p.noteOf(at, offsets).finished && !p.isDry(at.topic) })
}

// checkPlannedStart refuses another start than the charter's while a partition would still begin at that. The charter
// cannot change, since other processes may be running it.
func (p *parts) checkPlannedStart(in *inlet, offsets kadm.OffsetResponses) error {
	planned := in.began.Starts
	begun := 0
	for partition := range planned {
		if p.noteOf(in.anchor(partition), offsets).snapshot != "" {
			begun++
		}
	}
	switch {
	case in.began.Start == in.start.String():
	case begun == len(planned), begun > 0 && p.charter.isOfFirstRelease():
		in.warnOfOverriddenStart(in.began.Start)
	case !slices.Equal(planned, in.starts[:min(len(in.starts), len(planned))]):
		return p.refuse(fmt.Errorf("its first run has fixed where the group starts, and %s is elsewhere; keep the start that it had, or choose another place and group", in.start.named()))
	}
	return nil
}
