package kafka

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/graph"
)

const (
	// An offset's metadata is notePrefix and a snapshot's name, then finishedSuffix if that is the last.
	notePrefix, finishedSuffix = "transom:", " finished"
	// transactionSlack is how long a transaction may outlast the time between checkpoints.
	transactionSlack = 5 * time.Minute
	busyPause        = 20 * time.Millisecond
)

// An anchor is the committed offset whose metadata names a run's latest snapshot.
type anchor struct {
	group, topic string
	partition    int32
	// reads is set if the run reads that partition, so that the offset is its position.
	reads bool
	// prefix starts the names of its snapshots.
	prefix string
}

// readNote reads an offset's metadata, which another consumer may have written.
func readNote(metadata string) (snapshot string, finished bool) {
	if note, ok := strings.CutPrefix(metadata, notePrefix); ok {
		return strings.CutSuffix(note, finishedSuffix)
	}
	return "", false
}

// A transaction is the store of one run. Each commit publishes the output, the offset and a snapshot's
// name together. Opening it fences whoever had the anchor before, which is all that safety rests on: the
// group only decides who tries.
type transaction struct {
	*producer
	anchor anchor
	ctx    context.Context
	bucket checkpoint.Bucket
	chain  *checkpoint.Chain

	transactionalID string
	producerID      int64
	epoch           int16
}

type transactionKey struct{}

// explicitTransactions holds requests to the versions in which a transaction keeps its producer's epoch. The
// client ends only transactions in which it has sent records, so any other must be ended behind its back.
func explicitTransactions() *kversion.Versions {
	versions := kversion.Stable()
	for key, version := range map[kmsg.Key]int16{kmsg.Produce: 11, kmsg.EndTxn: 4, kmsg.TxnOffsetCommit: 4} {
		versions.SetMaxKeyVersion(key.Int16(), version)
	}
	return versions
}

// runInTransactions runs a job once.
func (c *cluster) runInTransactions(ctx context.Context, job graph.Job, at anchor) (err error) {
	t := &transaction{anchor: at, bucket: job.Checkpoints.Bucket, transactionalID: fmt.Sprintf("%s-%s%d", at.group, at.prefix, at.partition)}
	t.producer, err = c.newProducer(kgo.TransactionalID(t.transactionalID), kgo.MaxVersions(explicitTransactions()), kgo.TransactionTimeout(job.Checkpoints.Every+transactionSlack))
	if err != nil {
		return err
	}
	defer t.client.Close()
	defer t.abort()
	job.Checkpoints.Open = t.open
	return job.Run(context.WithValue(ctx, transactionKey{}, t))
}

func (t *transaction) open(ctx context.Context) (_ graph.Store, resumed *checkpoint.Checkpoint, err error) {
	t.ctx = ctx
	if t.producerID, t.epoch, err = t.client.ProducerID(ctx); err != nil {
		return nil, nil, t.failed("start transactions", err)
	}
	metadata, err := t.stableMetadata(ctx)
	if err != nil {
		return nil, nil, err
	}
	name, _ := readNote(metadata)
	if name == "" {
		// A first snapshot may never have been committed, but a second follows one that was.
		names, err := t.bucket.List(ctx, t.anchor.prefix)
		if err != nil || slices.Max(append(names, "")) >= fmt.Sprintf("%s%012d", t.anchor.prefix, 2) {
			return nil, nil, cmp.Or(err, fmt.Errorf("it has snapshots, but Kafka no longer has the offsets of the group %s, which name the right one; they expire after offsets.retention.minutes", t.anchor.group))
		}
	}
	t.chain, resumed, err = checkpoint.OpenChain(ctx, t.bucket, t.anchor.prefix, name)
	if errors.Is(err, fs.ErrNotExist) {
		if t.fenced() { // A later owner has pruned it.
			return nil, nil, passingError{err}
		}
		err = fmt.Errorf("the group %s has committed a snapshot that is not there; every process needs the same checkpoint location: %w", t.anchor.group, err)
	}
	return t, resumed, cmp.Or(err, t.failed("start a transaction", t.client.BeginTransaction()))
}

func (t *transaction) Commit(manifest checkpoint.Manifest, changes *checkpoint.Changes) error {
	name, err := t.chain.Append(manifest, changes, "-"+rand.Text()[:8])
	if err != nil {
		return passingError{err}
	}
	if err := t.flush(t.ctx); err != nil {
		return err
	}
	note, offset := notePrefix+name, int64(0)
	if manifest.Finished {
		note += finishedSuffix
	}
	if t.anchor.reads {
		offset = manifest.Splits[0].Next
	}
	for _, step := range []func() error{t.keptEpoch, t.addGroup, func() error { return t.commitOffset(offset, note) }, t.end, t.client.BeginTransaction} {
		if err := t.patiently(step); err != nil {
			return t.failed("commit a transaction", err)
		}
	}
	if err := t.chain.Prune(); err != nil {
		t.logger.Warn("cannot delete old snapshots: " + err.Error())
	}
	return nil
}

// patiently repeats a step while the broker is still ending the transaction before.
func (t *transaction) patiently(step func() error) error {
	for {
		if err := step(); !errors.Is(err, kerr.ConcurrentTransactions) || t.ctx.Err() != nil {
			return err
		}
		time.Sleep(busyPause)
	}
}

// keptEpoch fails if the client has recovered from a fault by itself, which aborts what it had sent.
func (t *transaction) keptEpoch() error {
	id, epoch, err := t.client.ProducerID(t.ctx)
	if err == nil && (id != t.producerID || epoch != t.epoch) {
		return kerr.InvalidProducerEpoch
	}
	return err
}

func (t *transaction) fenced() bool { return t.patiently(t.addGroup) != nil }

func (t *transaction) addGroup() error {
	request := kmsg.NewPtrAddOffsetsToTxnRequest()
	request.TransactionalID, request.ProducerID, request.ProducerEpoch, request.Group = t.transactionalID, t.producerID, t.epoch, t.anchor.group
	response, err := request.RequestWith(t.ctx, t.client)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(response.ErrorCode)
}

func (t *transaction) commitOffset(offset int64, note string) error {
	partition := kmsg.NewTxnOffsetCommitRequestTopicPartition()
	partition.Partition, partition.Offset, partition.Metadata = t.anchor.partition, offset, &note
	request := kmsg.NewPtrTxnOffsetCommitRequest()
	request.TransactionalID, request.ProducerID, request.ProducerEpoch, request.Group = t.transactionalID, t.producerID, t.epoch, t.anchor.group
	request.Topics = []kmsg.TxnOffsetCommitRequestTopic{{Topic: t.anchor.topic, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{partition}}}
	response, err := request.RequestWith(t.ctx, t.client)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(response.Topics[0].Partitions[0].ErrorCode)
}

func (t *transaction) end() error {
	if !t.sent.Load() {
		request := kmsg.NewPtrEndTxnRequest()
		request.TransactionalID, request.ProducerID, request.ProducerEpoch, request.Commit = t.transactionalID, t.producerID, t.epoch, true
		response, err := request.RequestWith(t.ctx, t.client)
		if err == nil {
			err = kerr.ErrorForCode(response.ErrorCode)
		}
		if err != nil {
			return err
		}
	}
	if err := t.client.EndTransaction(t.ctx, kgo.TryCommit); err != nil {
		return fmt.Errorf("its outcome is not known: %s", err.Error()) // It must not be tried again.
	}
	t.sent.Store(false)
	return nil
}

// abort spares consumers the wait for an open transaction to time out. If it fails, the next owner aborts it.
func (t *transaction) abort() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if t.sent.Load() && t.client.AbortBufferedRecords(ctx) == nil {
		_ = t.client.EndTransaction(ctx, kgo.TryAbort)
	}
}

func (t *transaction) Size() int64 { return t.chain.Size() }
func (*transaction) Close() error  { return nil }

// stableMetadata reads the anchor, once the transaction that last wrote it has ended.
func (t *transaction) stableMetadata(ctx context.Context) (metadata string, _ error) {
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group, request.RequireStable = t.anchor.group, true
	request.Topics = []kmsg.OffsetFetchRequestTopic{{Topic: t.anchor.topic, Partitions: []int32{t.anchor.partition}}}
	for {
		response, err := request.RequestWith(ctx, t.client)
		if err == nil {
			err = kerr.ErrorForCode(response.ErrorCode)
		}
		if err == nil {
			anchored := response.Topics[0].Partitions[0]
			metadata, err = *cmp.Or(anchored.Metadata, new("")), kerr.ErrorForCode(anchored.ErrorCode)
		}
		if errors.Is(err, kerr.GroupIDNotFound) {
			err = nil
		}
		if !errors.Is(err, kerr.UnstableOffsetCommit) {
			return metadata, t.failed("read the offsets of the group "+t.anchor.group, err)
		}
		time.Sleep(busyPause)
	}
}
