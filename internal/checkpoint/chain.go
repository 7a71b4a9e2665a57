package checkpoint

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
)

// JobName is the object that describes a job which commits through Kafka.
const JobName = "job.json"

const (
	// SnapshotPrefix starts the name of every snapshot.
	SnapshotPrefix = "snapshot-"
	// A chain is rewritten as one snapshot when it has doubled, counting objectCost bytes for each, or has longestChain.
	objectCost, longestChain = 64 << 10, 500
	concurrentReads          = 16
)

// A Bucket is an engine.Bucket.
type Bucket interface {
	Read(ctx context.Context, name string) ([]byte, error)
	Create(ctx context.Context, name string, data []byte) error
	List(ctx context.Context, prefix string) ([]string, error)
	Delete(ctx context.Context, name string) error
}

// A Chain keeps checkpoints as objects that never change. Each is a manifest, a zero byte, and the changes
// since the snapshots that it names.
type Chain struct {
	ctx    context.Context
	bucket Bucket
	prefix string
	last   Manifest
	bytes  int64
	// skipped is a number that a snapshot outside the chain has.
	skipped int64
	// tidy is set while the bucket has no outdated snapshot.
	tidy bool
}

// OpenChain reads the snapshot of the given name, if that is not empty. The next ones start with prefix.
func OpenChain(ctx context.Context, bucket Bucket, prefix, name string) (*Chain, *Checkpoint, error) {
	c := &Chain{ctx: ctx, bucket: bucket, prefix: prefix}
	if name == "" {
		return c, nil, nil
	}
	var err error
	if c.last, _, err = c.readOne(name); err != nil {
		return nil, nil, err
	}
	data, err := c.readAll()
	if err != nil {
		return nil, nil, err
	}
	state, err := replay(data)
	c.bytes = int64(len(data))
	return c, &Checkpoint{Manifest: c.last, State: state}, err
}

// OpenNewest opens a chain in which a snapshot counts as soon as it exists.
func OpenNewest(ctx context.Context, bucket Bucket) (*Chain, *Checkpoint, error) {
	if _, err := bucket.Read(ctx, JobName); !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, cmp.Or(err, errors.New("it belongs to a job that commits through Kafka; run that job, or choose another place"))
	}
	names, err := listNumbered(ctx, bucket, SnapshotPrefix)
	if err != nil {
		return nil, nil, err
	}
	return OpenChain(ctx, bucket, SnapshotPrefix, newest(names))
}

// ReadChains returns the newest snapshot of each chain in a bucket. Kafka may not have committed it.
func ReadChains(ctx context.Context, bucket Bucket) (found []*Checkpoint, err error) {
	names, err := bucket.List(ctx, SnapshotPrefix)
	newest := map[string]string{}
	for _, name := range names {
		if chain := numberOn.ReplaceAllString(name, ""); chain != name {
			newest[chain] = max(newest[chain], name)
		}
	}
	for _, name := range slices.Sorted(maps.Values(newest)) {
		_, latest, fault := OpenChain(ctx, bucket, "", name)
		found = append(found, latest)
		err = cmp.Or(err, fault)
	}
	return found, err
}

func (c *Chain) readOne(name string) (m Manifest, changes []byte, err error) {
	data, err := c.bucket.Read(c.ctx, name)
	if err == nil {
		data, changes, _ = bytes.Cut(data, []byte{0})
		m, err = decodeManifest(data)
	}
	if err == nil && (int64(len(changes)) != m.Log.Bytes || crc32.Checksum(changes, Castagnoli) != m.Log.Checksum) {
		err = errors.New("it is damaged or cut short: its checksum does not match")
	}
	if err != nil {
		return m, nil, fmt.Errorf("%s: %w", name, err)
	}
	return m, changes, nil
}

func (c *Chain) names() []string { return append(slices.Clone(c.last.Earlier), c.last.Log.File) }

func (c *Chain) readAll() ([]byte, error) {
	parts := make([][]byte, len(c.last.Earlier)+1)
	var reading errgroup.Group
	reading.SetLimit(concurrentReads)
	for i, name := range c.names() {
		reading.Go(func() (err error) {
			_, parts[i], err = c.readOne(name)
			return err
		})
	}
	err := reading.Wait()
	return slices.Concat(parts...), err
}

// Append writes the next snapshot, whose name ends in suffix, and returns that name. After an error,
// or if the snapshot is not then committed, the chain must not be used again.
func (c *Chain) Append(m Manifest, changes *Changes, suffix string) (name string, err error) {
	data := changes.data
	base := c.last.Log.Compacted
	m.Number = max(c.last.Number, c.skipped) + 1
	if c.last.Number > 0 {
		m.Earlier = c.names()
	}
	if grown := c.bytes + int64(len(data)+objectCost*len(m.Earlier)); m.Earlier != nil && (grown > 2*base+compactFrom || len(m.Earlier) >= longestChain) {
		if data, err = c.readAll(); err == nil {
			data, err = compacted(append(data, changes.data...))
		}
		m.Earlier = nil
		c.bytes = 0
		c.tidy = false
	}
	if m.Earlier == nil {
		base = int64(len(data))
	}
	m.Log = Log{File: numbered(c.prefix, m.Number) + suffix, Bytes: int64(len(data)), Checksum: crc32.Checksum(data, Castagnoli), Compacted: base}
	manifest, unwritable := m.encode()
	if err = cmp.Or(err, unwritable); err == nil {
		err = c.bucket.Create(c.ctx, m.Log.File, slices.Concat(manifest, []byte{0}, data))
	}
	c.last = m
	c.bytes += int64(len(data))
	return m.Log.File, err
}

// Prune follows a commit. It deletes the snapshots that neither that one nor any later one can need.
func (c *Chain) Prune() error {
	if c.tidy {
		return nil
	}
	names, err := listNumbered(c.ctx, c.bucket, c.prefix)
	if err != nil {
		return err
	}
	kept := c.names()
	for _, name := range names {
		if numberOf(name, c.prefix) >= c.last.Number || slices.Contains(kept, name) {
			continue
		}
		if err := unlessAbsent(c.bucket.Delete(c.ctx, name)); err != nil {
			return err
		}
	}
	if folder, ok := c.bucket.(FolderBucket); ok {
		err = folder.removePartials(c.prefix, c.last.Number)
	}
	c.tidy = err == nil
	return err
}

// Commit is Append and Prune, for a chain from OpenNewest.
func (c *Chain) Commit(m Manifest, changes *Changes) error {
	name, err := c.Append(m, changes, "")
	if errors.Is(err, fs.ErrExist) {
		return errTaken
	}
	if err != nil {
		return err
	}
	// The name is also free if another process has used it and pruned it.
	names, err := listNumbered(c.ctx, c.bucket, c.prefix)
	if newest(names) > name {
		return errTaken
	}
	if err == nil {
		err = c.Prune()
	}
	if err != nil {
		Logger(c.ctx).Warn("cannot delete old snapshots: " + err.Error())
	}
	return nil
}

// Size returns the bytes of the changes in the chain.
func (c *Chain) Size() int64 { return c.bytes }

// Close does nothing.
func (*Chain) Close() error { return nil }
