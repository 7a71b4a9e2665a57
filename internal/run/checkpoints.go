package run

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/panics"
	"github.com/transom/transom/internal/plan"
	"github.com/transom/transom/internal/stats"
)

const defaultCheckpointInterval = 10 * time.Second

// Never is an interval that no run outlasts.
const Never = 100 * 365 * 24 * time.Hour

// Checkpoints says where and when to take them.
type Checkpoints struct {
	// Place is a folder, or else names Bucket in messages. It is empty if none are taken.
	Place  string
	Bucket checkpoint.Bucket
	// Open, if not nil, gives a store whose commits end a transaction of the sinks, so that no row may flow meanwhile.
	Open  func(ctx context.Context) (Store, *checkpoint.Checkpoint, error)
	Every time.Duration
	// Hastens is set if one may come sooner for a value that the program waits on.
	Hastens bool
	Leave   plan.Leave
	// ChangesAreTold is set for a part of a job whose changes the user has heard of as a whole.
	ChangesAreTold bool
	// FirstRelease is set for every part of a group that began under that release, even one with no checkpoint yet.
	FirstRelease bool
}

// Taken reports whether there are checkpoints.
func (c Checkpoints) Taken() bool { return c.Place != "" }

// A Store keeps checkpoints.
type Store interface {
	Commit(manifest checkpoint.Manifest, changes *checkpoint.Changes) error
	// Size returns the bytes that the latest checkpoint takes.
	Size() int64
	Close() error
}

func (c Checkpoints) open(ctx context.Context) (Store, *checkpoint.Checkpoint, error) {
	switch {
	case c.Open != nil:
		return c.Open(ctx)
	case c.Bucket != nil:
		return checkpoint.OpenLeased(ctx, c.Bucket)
	default:
		return checkpoint.Open(c.Place)
	}
}

// A checkpointer gathers the changes of a drained job, and commits them while rows flow again.
type checkpointer struct {
	*run
	store Store
	// job is the plan's record, with each node's owner.
	job checkpoint.Job
	// resumed and succeeding are nil if the job starts afresh.
	resumed    *checkpoint.Checkpoint
	succeeding *plan.Succession
	// removed and dropped are as in a plan.Succession. The first checkpoint deletes the dropped.
	removed []checkpoint.Node
	dropped []int
	// committing, if not nil, gets the outcome of the commit under way.
	committing chan error
	// hasBegun is set once a checkpoint has the types of a source.
	hasBegun bool
	// saving is set while the job is drained and being saved, and from its last checkpoint on.
	saving atomic.Bool
}

// These are the keys under which the run saves what it keeps for a node.
const watermarksKey, inputsKey = "watermarks", "inputs"

// An occasion is the reason for a checkpoint.
type occasion int

const (
	periodic occasion = iota
	stopped
	finished
)

// take saves a drained job, and starts the commit.
func (c *checkpointer) take(ctx context.Context, why occasion) error {
	c.saving.Store(true)
	defer c.saving.Store(why != periodic)
	if err := c.await(); err != nil {
		return err
	}
	manifest := c.newManifest(c.opened.WithTypes(c.job))
	manifest.Finished = why == finished
	for _, s := range c.sources {
		manifest.Job[s.node.Index].Source = new(s.record(why))
	}
	changes, err := c.gather(ctx)
	if err != nil {
		return err
	}
	return c.commit(manifest, changes)
}

func (c *checkpointer) newManifest(job checkpoint.Job) checkpoint.Manifest {
	return checkpoint.Manifest{Taken: c.Now().UTC(), FineTimes: !c.env.FirstRelease, Job: job, Removed: c.removed}
}

func (s *source) record(why occasion) checkpoint.Source {
	switch {
	case s.outlet != nil:
		return s.outlet.merger.Record(why != periodic)
	case why == periodic:
		return s.Start()
	}
	return s.Halt()
}

func (c *checkpointer) gather(ctx context.Context) (*checkpoint.Changes, error) {
	changes := &checkpoint.Changes{}
	for _, owner := range c.dropped {
		changes.Drop(owner)
	}
	c.dropped = nil
	if c.rejects != nil {
		changes.Owner = checkpoint.RunOwner
		if err := c.rejects.Save(ctx, changes); err != nil {
			return nil, err
		}
	}
	for _, node := range c.Plan.Nodes {
		changes.Owner = c.job[node.Index].Owner
		if clock := c.clocks[node]; clock != nil {
			changes.Put(watermarksKey, clock.Save())
		}
		if junction := c.junctions[node]; junction != nil {
			changes.Put(inputsKey, junction.Save())
		}
		if stateful, ok := c.opened.Stages[node.Index].(operator.Stateful); ok {
			if err := stateful.Save(ctx, changes); err != nil {
				return nil, fmt.Errorf("cannot take a checkpoint: %w", err)
			}
		}
	}
	return changes, nil
}

// saveHeld follows a stop that came before any source showed its columns. All else stays as it was saved.
func (c *checkpointer) saveHeld() error {
	manifest := c.newManifest(slices.Clone(c.job))
	if c.hasBegun {
		manifest.Job = slices.Clone(c.resumed.Job)
		manifest.Removed = c.resumed.Removed
	}
	changed := false
	for _, s := range c.sources {
		record := s.Halt()
		changed = changed || !slices.EqualFunc(record.Splits, s.Start().Splits, func(a, b checkpoint.Split) bool { return bytes.Equal(a.Held, b.Held) })
		node := c.job[s.node.Index]
		at := slices.IndexFunc(manifest.Job, func(saved checkpoint.Node) bool { return saved.Owner == node.Owner })
		if at < 0 {
			at = len(manifest.Job)
			manifest.Job = append(manifest.Job, node)
		}
		manifest.Job[at].Source = &record
	}
	if !changed {
		return nil
	}
	return c.commit(manifest, &checkpoint.Changes{})
}

func (c *checkpointer) commit(manifest checkpoint.Manifest, changes *checkpoint.Changes) error {
	committing := make(chan error, 1)
	c.committing = committing
	c.hasBegun = manifest.Job.HasBegun()
	announce := c.announcer()
	go func() {
		err := panics.Guard(func() error { return c.store.Commit(manifest, changes) })
		if err == nil {
			c.Counters.NoteSaved(c.env.Splits[0], stats.Saved{Taken: manifest.Taken, Bytes: c.store.Size()})
			err = announce()
		}
		committing <- err
	}()
	if c.Checkpoints.Open != nil {
		return c.await()
	}
	return nil
}

func (c *checkpointer) await() error {
	if c.committing == nil {
		return nil
	}
	return c.committed(<-c.committing)
}

func (c *checkpointer) committed(err error) error {
	c.committing = nil
	if _, stands := errors.AsType[unconfirmed](err); err != nil && !stands {
		return fmt.Errorf("cannot store a checkpoint in %s; the one before it stands: %w", c.Checkpoints.Place, err)
	}
	return err
}

func (c *checkpointer) close() error { return errors.Join(c.await(), c.store.Close()) }
