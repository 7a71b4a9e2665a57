package checkpoint

import (
	"context"
	"errors"
	"io/fs"
)

// A LeasedChain is a chain that one process writes checkpoints to.
type LeasedChain struct {
	chain *Chain
	// lease is nil for a job that has finished.
	lease *lease
	// inDoubt is set if a snapshot whose commit failed may yet arrive in the bucket.
	inDoubt bool
}

// OpenLeased is Open for a bucket. It refuses one that another process is using.
func OpenLeased(ctx context.Context, bucket Bucket) (*LeasedChain, *Checkpoint, error) {
	chain, found, err := OpenNewest(ctx, bucket)
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // The holder may have just pruned a snapshot.
		return nil, nil, err
	}
	if found != nil && found.Finished {
		return &LeasedChain{chain: chain}, found, nil
	}
	held, err := takeLease(ctx, bucket)
	if err != nil {
		return nil, nil, err
	}
	names, err := listNumbered(ctx, bucket, SnapshotPrefix)
	if err == nil && (chain == nil || chain.last.Log.File != newest(names)) {
		chain, found, err = OpenChain(ctx, bucket, SnapshotPrefix, newest(names))
	}
	if err != nil {
		held.end(true)
		return nil, nil, err
	}
	return &LeasedChain{chain: chain, lease: held}, found, nil
}

// Commit stores a checkpoint. After an error the chain must not be used again.
func (l *LeasedChain) Commit(m Manifest, changes *Changes) error {
	if err := l.lease.confirm(leaseTerm / 2); err != nil {
		return err
	}
	before := *l.chain
	err := l.chain.Commit(m, changes)
	if errors.Is(err, errTaken) && l.lease.inherited != nil {
		// The last request of a killed run can arrive after this one has read the bucket. This run has
		// rewritten the output since, so its own snapshot must be the newer.
		if err := l.lease.confirm(0); err != nil {
			return err
		}
		*l.chain = before
		l.chain.skipped = before.last.Number + 1
		err = l.chain.Commit(m, changes)
	}
	if err != nil {
		l.inDoubt = !errors.Is(err, errTaken)
		return err
	}
	if err := l.lease.dropInherited(l.chain.ctx); err != nil {
		Logger(l.chain.ctx).Warn("cannot delete old leases: " + err.Error())
	}
	return nil
}

// Size returns the bytes of the changes in the chain.
func (l *LeasedChain) Size() int64 { return l.chain.Size() }

// Close lets another process use the bucket.
func (l *LeasedChain) Close() error {
	if l.lease != nil {
		l.lease.end(!l.inDoubt)
	}
	return nil
}
