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
	"regexp"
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
	names, err := bucket.List(ctx, SnapshotPrefix)
	if err != nil {
		return nil, nil, err
	}
	return OpenChain(ctx, bucket, SnapshotPrefix, slices.Max(append(names, "")))
}

// ReadChains returns the newest snapshot of each chain in a bucket. Kafka may not have committed it.
func ReadChains(ctx context.Context, bucket Bucket) (found []*Checkpoint, err error) {
	names, err := bucket.List(ctx, SnapshotPrefix)
	newest := map[string]string{}
	for _, name := range names {
		chain := numberOn.ReplaceAllString(name, "")
		newest[chain] = max(newest[chain], name)
	}
	for _, name := range slices.Sorted(maps.Values(newest)) {
		_, latest, fault := OpenChain(ctx, bucket, "", name)
		found, err = append(found, latest), cmp.Or(err, fault)
	}
	return found, err
}

var numberOn = regexp.MustCompile(`\d{12}.*`)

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
	data, base := changes.data, c.last.Log.Compacted
	if m.Number = c.last.Number + 1; m.Number > 1 {
		m.Earlier = c.names()
	}
	if grown := c.bytes + int64(len(data)+objectCost*len(m.Earlier)); m.Earlier != nil && (grown > 2*base+compactFrom || len(m.Earlier) >= longestChain) {
		if data, err = c.readAll(); err == nil {
			data, err = compacted(append(data, changes.data...))
		}
		m.Earlier, c.bytes, c.tidy = nil, 0, false
	}
	if m.Earlier == nil {
		base = int64(len(data))
	}
	m.Log = Log{File: c.numbered(m.Number) + suffix, Bytes: int64(len(data)), Checksum: crc32.Checksum(data, Castagnoli), Compacted: base}
	manifest, unwritable := m.encode()
	if err = cmp.Or(err, unwritable); err == nil {
		err = c.bucket.Create(c.ctx, m.Log.File, slices.Concat(manifest, []byte{0}, data))
	}
	c.last, c.bytes = m, c.bytes+int64(len(data))
	return m.Log.File, err
}

func (c *Chain) numbered(number int64) string { return fmt.Sprintf("%s%012d", c.prefix, number) }

// Prune follows a commit. It deletes the snapshots that neither that one nor any later one can need.
func (c *Chain) Prune() error {
	if c.tidy {
		return nil
	}
	names, err := c.bucket.List(c.ctx, c.prefix)
	kept := c.names()
	for _, name := range names {
		if name < c.numbered(c.last.Number) && !slices.Contains(kept, name) && err == nil {
			err = c.bucket.Delete(c.ctx, name)
		}
	}
	c.tidy = err == nil
	return err
}

// Commit is Append and Prune, for a chain from OpenNewest.
func (c *Chain) Commit(m Manifest, changes *Changes) error {
	_, err := c.Append(m, changes, "")
	if errors.Is(err, fs.ErrExist) {
		return errors.New("another process is using it; stop that one, or choose another place")
	}
	if err != nil {
		return err
	}
	return c.Prune()
}

// Size returns the bytes of the changes in the chain.
func (c *Chain) Size() int64 { return c.bytes }

// Close does nothing.
func (*Chain) Close() error { return nil }
