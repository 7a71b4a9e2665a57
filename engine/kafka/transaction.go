package kafka

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/transom/transom/engine/kafka/internal/repartition"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/run"
)

const (
	// transactionSlack is how long a transaction may outlast the time between checkpoints.
	transactionSlack = 5 * time.Minute
	busyPause        = 20 * time.Millisecond
)

// A transaction is the store of one run. Each commit publishes the output, the offset and a snapshot's
// name together. Opening it fences whoever had the anchor before, which is all that safety rests on: the
// group only decides who tries.
type transaction struct {
	*cluster
	producer *producer
	anchor   anchor
	ctx      context.Context
	timeout  time.Duration
	bucket   checkpoint.Bucket
	chain    *checkpoint.Chain
	// ours names the snapshot that is committed and, during a commit, the next. It is nil until the first is known.
	ours []string
	// job's Stop is also closed to hand a partition over.
	job run.Job
	// revision is the job's in a group, and otherwise 0.
	revision revision
	// savedIdentity is set once this run's snapshots hold its outputs and its revision.
	savedIdentity bool

	producerID int64
	epoch      int16
	// inDoubt is set while the client does not know how its last commit has ended.
	inDoubt bool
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

func (c *cluster) newTransaction(job run.Job, at anchor) *transaction {
	return &transaction{cluster: c, anchor: at, job: job, timeout: job.Checkpoints.Every + transactionSlack, bucket: job.Checkpoints.Bucket}
}

// run runs the job once.
func (t *transaction) run(ctx context.Context) (err error) {
	t.producer, err = t.newProducer(ctx, t.job.Stop, t.outputs.topics,
		kgo.TransactionalID(t.anchor.transactionalID()), kgo.MaxVersions(explicitTransactions()), kgo.TransactionTimeout(t.timeout))
	if err != nil {
		return err
	}
	defer t.producer.close()
	defer t.abort()
	job := t.job
	job.Checkpoints.Open = t.open
	return job.Run(context.WithValue(ctx, transactionKey{}, t))
}

func (t *transaction) open(ctx context.Context) (_ run.Store, resumed *checkpoint.Checkpoint, err error) {
	t.ctx = ctx
	context.AfterFunc(ctx, func() { t.producer.cancel(context.Cause(ctx)) })
	last, err := t.takeAnchor()
	if err != nil {
		return nil, nil, err
	}
	t.ours = []string{last.snapshot}
	t.chain, resumed, err = checkpoint.OpenChain(ctx, t.bucket, t.anchor.prefix, last.snapshot)
	if errors.Is(err, fs.ErrNotExist) {
		err = t.unlessFenced(absentSnapshot(t.anchor.group, err)) // A later owner may have pruned it.
	}
	if err == nil && resumed != nil {
		err = cmp.Or(t.revision.follows(resumed), t.outputs.follow(resumed, t.job))
	}
	if err != nil {
		return nil, nil, err
	}
	return t, resumed, nil
}

func absentSnapshot(group string, cause error) error {
	return fmt.Errorf("the group %s has committed a snapshot that is not there; every process needs the same checkpoint location, and a new job another group: %w", group, cause)
}

// takeAnchor fences its last owner, starts a transaction, and returns the note to resume from.
func (t *transaction) takeAnchor() (note, error) {
	var metadata string
	var offset int64
	read := func(ctx context.Context) (err error) {
		metadata, offset, err = t.readAnchor(ctx)
		return err
	}
	if err := t.steps("start transactions", t.loadProducerID, read, t.begin); err != nil {
		return note{}, err
	}
	if last := readNote(metadata); last.exists {
		return last, nil
	}
	snapshots, err := t.bucket.List(t.ctx, t.anchor.prefix)
	if err != nil {
		return note{}, err
	}
	if len(snapshots) == 0 {
		if offset < 0 { // Another consumer's offset stays, for a job that is to start from it.
			offset = t.anchor.start
		}
		return note{}, t.publish([]int64{offset}, note{})
	}
	receipts, err := t.bucket.List(t.ctx, receiptPrefix+t.anchor.prefix)
	if last := t.anchor.receiptIn(receipts); last.exists || err != nil {
		return last, err
	}
	return note{}, t.unlessFenced(fmt.Errorf("it has snapshots, but Kafka no longer has the offsets of the group %s, which say what has been published; "+
		"they expire after offsets.retention.minutes, and go with their topic; start a new job in another place", t.anchor.group))
}

// unlessFenced returns a fault, unless a later owner may have caused it.
func (t *transaction) unlessFenced(fault error) error {
	return cmp.Or(t.steps("start transactions", t.addGroup), fault)
}

func (t *transaction) Commit(manifest checkpoint.Manifest, changes *checkpoint.Changes) error {
	if !t.savedIdentity {
		if t.revision.Number > 0 && t.revision.isSuperseded(t.ctx, t.bucket) {
			return repartition.ErrSuperseded
		}
		t.saveIdentity(changes)
	}
	name, err := t.chain.Append(manifest, changes, "-"+rand.Text()[:8])
	if err != nil {
		return t.storeFailed(err)
	}
	t.storeFailing.Store(nil)
	t.ours = append(t.ours, name)
	flushed := t.producer.flush()
	if err := cmp.Or(t.recogniseOutputs(), flushed); err != nil {
		return err
	}
	offsets := t.offsetsOf(manifest)
	latest := note{true, name, manifest.Finished}
	if err := t.publish(offsets, latest); err != nil {
		return err
	}
	t.ours = []string{name}
	for at, source := range t.anchor.relayed {
		source.committed(offsets[at])
	}
	if err := t.chain.Prune(); err != nil {
		t.logger.Warn("cannot delete old snapshots: " + err.Error())
	}
	if manifest.Finished {
		if err := writeReceipt(t.ctx, t.bucket, latest); err != nil {
			t.logger.Warn("cannot note beside the snapshots that the job has finished: " + err.Error())
		}
	}
	return nil
}

// offsetsOf returns the anchor's, and then those of any other topics that the run reads.
func (t *transaction) offsetsOf(manifest checkpoint.Manifest) (offsets []int64) {
	if !t.anchor.reads {
		return []int64{0}
	}
	for _, source := range manifest.Job.Sources() {
		offsets = append(offsets, source.Splits[0].Next)
	}
	return offsets
}

func (t *transaction) saveIdentity(changes *checkpoint.Changes) {
	t.savedIdentity = true
	changes.Owner = checkpoint.RunOwner
	changes.Put(outputsKey, encodeOutputs(t.outputs.of(t.job.Plan)))
	if t.revision.Number > 0 {
		changes.Put(revisionKey, strconv.AppendInt(nil, int64(t.revision.Number), 10))
	}
}

// storePatience is how long a store may fail every commit before its fault counts as lasting.
const storePatience = 30 * time.Second

// storeFailed marks a fault of the store as passing at first, since a Bucket need not tell the two kinds apart.
func (c *cluster) storeFailed(err error) error {
	c.storeFailing.CompareAndSwap(nil, new(time.Now()))
	if since := c.storeFailing.Load(); since != nil && time.Since(*since) > storePatience {
		return err
	}
	return passingError{err}
}

// recogniseOutputs refuses topics that have lost what was published, or the anchor with it.
func (t *transaction) recogniseOutputs() error {
	ctx, cancel := afterStop(t.producer.ctx, t.job.Stop, outagePatience)
	defer cancel()
	for name, target := range t.outputs.topics {
		if _, err := t.recognise(ctx, name, target.id); err != nil && !isPassing(err) {
			return err
		}
	}
	return nil
}

// publish commits the transaction with a note, and starts the next.
func (t *transaction) publish(offsets []int64, latest note) error {
	steps := []func(context.Context) error{t.keptEpoch, t.addGroup}
	for at, offset := range offsets {
		topic, metadata := t.anchor.topic, latest.String()
		if at > 0 { // It only shows the lag to Kafka's tools, since the snapshot has the position.
			topic, metadata = t.anchor.relayed[at].topic, ""
		}
		steps = append(steps, func(ctx context.Context) error { return t.commitOffset(ctx, topic, offset, metadata) })
	}
	return t.steps("commit a transaction", append(steps, t.end, t.begin)...)
}

// steps takes each in turn. It repeats one that the brokers have not answered, or may yet take, for as long
// as a transaction can last. The run need not start again for that, which not every source allows.
func (t *transaction) steps(doing string, steps ...func(context.Context) error) error {
	ctx, cancel := afterStop(t.ctx, t.job.Stop, outagePatience)
	defer cancel()
	deadline := time.Now().Add(t.timeout)
	for _, step := range steps {
		var pauses backoff
		for err := step(ctx); err != nil; err = step(ctx) {
			fault := t.failed(doing, err)
			pause := busyPause
			switch {
			case ctx.Err() != nil:
				return t.failed(doing, context.Cause(ctx))
			case !isPassing(fault) || time.Now().After(deadline):
				return fault
			case errors.Is(err, kerr.ConcurrentTransactions), errors.Is(err, kerr.UnstableOffsetCommit): // The last transaction is still ending.
			case isFinal(err):
				return fault
			default:
				t.warnOfOutage(fault)
				pause = pauses.next()
			}
			if err := sleep(ctx, pause); err != nil {
				return t.failed(doing, err)
			}
		}
	}
	return nil
}

// isFinal reports whether a broker has said that the same request can never succeed.
func isFinal(err error) bool {
	answer, answered := errors.AsType[*kerr.Error](err)
	return answered && !answer.Retriable
}

func (t *transaction) loadProducerID(ctx context.Context) (err error) {
	t.producerID, t.epoch, err = t.producer.client.ProducerID(ctx)
	return err
}

// begin first has the client take a new epoch if it is in doubt about the last transaction.
func (t *transaction) begin(ctx context.Context) error {
	if t.inDoubt {
		if err := t.producer.client.EndTransaction(ctx, kgo.TryAbort); err != nil {
			return err
		}
		if err := t.loadProducerID(ctx); err != nil {
			return err
		}
		t.inDoubt = false
	}
	t.producer.sent.Store(false)
	return t.producer.client.BeginTransaction()
}

// keptEpoch fails if the client has recovered from a fault by itself, which aborts what it had sent.
func (t *transaction) keptEpoch(ctx context.Context) error {
	id, epoch, err := t.producer.client.ProducerID(ctx)
	if err == nil && (id != t.producerID || epoch != t.epoch) {
		return kerr.InvalidProducerEpoch
	}
	return err
}

func (t *transaction) addGroup(ctx context.Context) error {
	request := kmsg.NewPtrAddOffsetsToTxnRequest()
	request.TransactionalID = t.anchor.transactionalID()
	request.ProducerID = t.producerID
	request.ProducerEpoch = t.epoch
	request.Group = t.anchor.group
	response, err := request.RequestWith(ctx, t.producer.client)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(response.ErrorCode)
}

func (t *transaction) commitOffset(ctx context.Context, topic string, offset int64, metadata string) error {
	partition := kmsg.NewTxnOffsetCommitRequestTopicPartition()
	partition.Partition = t.anchor.partition
	partition.Offset = offset
	partition.Metadata = &metadata
	request := kmsg.NewPtrTxnOffsetCommitRequest()
	request.TransactionalID = t.anchor.transactionalID()
	request.ProducerID = t.producerID
	request.ProducerEpoch = t.epoch
	request.Group = t.anchor.group
	request.Topics = []kmsg.TxnOffsetCommitRequestTopic{{Topic: topic, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{partition}}}
	response, err := request.RequestWith(ctx, t.producer.client)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(response.Topics[0].Partitions[0].ErrorCode)
}

// end commits. The client will not repeat a commit whose answer it has lost, but within one epoch the broker
// takes the same request again, and says how the first has ended.
func (t *transaction) end(ctx context.Context) error {
	if t.producer.sent.Load() && !t.inDoubt {
		err := t.producer.client.EndTransaction(ctx, kgo.TryCommit)
		t.inDoubt = err != nil
		return err
	}
	request := kmsg.NewPtrEndTxnRequest()
	request.TransactionalID = t.anchor.transactionalID()
	request.ProducerID = t.producerID
	request.ProducerEpoch = t.epoch
	request.Commit = true
	response, err := request.RequestWith(ctx, t.producer.client)
	if err != nil {
		return err
	}
	if err := kerr.ErrorForCode(response.ErrorCode); err != nil || t.inDoubt {
		return err
	}
	return t.producer.client.EndTransaction(ctx, kgo.TryCommit)
}

// abort spares consumers the wait for an open transaction to time out. If it fails, the next owner aborts it.
func (t *transaction) abort() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if t.producer.sent.Load() && t.producer.client.AbortBufferedRecords(ctx) == nil {
		_ = t.producer.client.EndTransaction(ctx, kgo.TryAbort)
	}
}

func (t *transaction) Size() int64 { return t.chain.Size() }
func (*transaction) Close() error  { return nil }

// readAnchor fails while the transaction that last wrote the anchor has not ended. The offset is -1 if there is none.
func (t *transaction) readAnchor(ctx context.Context) (metadata string, offset int64, _ error) {
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group = t.anchor.group
	request.RequireStable = true
	request.Topics = []kmsg.OffsetFetchRequestTopic{{Topic: t.anchor.topic, Partitions: []int32{t.anchor.partition}}}
	response, err := request.RequestWith(ctx, t.producer.client)
	if err == nil {
		err = kerr.ErrorForCode(response.ErrorCode)
	}
	if errors.Is(err, kerr.GroupIDNotFound) {
		return "", -1, nil
	}
	if err != nil {
		return "", 0, err
	}
	anchored := response.Topics[0].Partitions[0]
	return *cmp.Or(anchored.Metadata, new("")), anchored.Offset, kerr.ErrorForCode(anchored.ErrorCode)
}
