package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/transom/transom/internal/checkpoint"
)

const (
	// An offset's metadata is notePrefix and a snapshot's name, then finishedSuffix if that is the last.
	notePrefix, finishedSuffix = "transom:", " finished"
	// A receipt is an object named by receiptPrefix and a last snapshot. It outlasts the offset that committed it.
	receiptPrefix = "finished-"
)

// An anchor is the committed offset whose metadata names a run's latest snapshot.
type anchor struct {
	group, topic string
	partition    int32
	// reads is set if the run reads that partition, so that the offset is its position, at first start.
	reads bool
	start int64
	// prefix starts the names of its snapshots.
	prefix string
	// relayed has one for each source of a run that reads repartition topics. The first is the anchor's own.
	relayed []relayed
}

// relayed is a repartition topic, of which a run reads the anchor's partition.
type relayed struct {
	topic string
	// committed is called with its offset after each commit.
	committed func(offset int64)
}

func (a anchor) transactionalID() string {
	return fmt.Sprintf("%s-%s%d", a.group, a.prefix, a.partition)
}

// A note is an anchor's metadata. One with no snapshot is committed before any snapshot is written, so
// that snapshots with no note show that Kafka has forgotten it.
type note struct {
	exists   bool
	snapshot string
	finished bool
}

// readNote reads an offset's metadata, which another consumer may have written.
func readNote(metadata string) note {
	text, exists := strings.CutPrefix(metadata, notePrefix)
	if !exists {
		return note{}
	}
	snapshot, finished := strings.CutSuffix(text, finishedSuffix)
	return note{true, snapshot, finished}
}

func (n note) String() string {
	if n.finished {
		return notePrefix + n.snapshot + finishedSuffix
	}
	return notePrefix + n.snapshot
}

func (c *cluster) fetchOffsets(ctx context.Context, group string) (kadm.OffsetResponses, error) {
	offsets, err := c.admin.FetchOffsets(ctx, group)
	if errors.Is(err, kerr.GroupIDNotFound) {
		return nil, nil
	}
	return offsets, c.failed("read the offsets of the group "+group, cmp.Or(err, offsets.Error()))
}

func (a anchor) noteIn(offsets kadm.OffsetResponses) note {
	found, _ := offsets.Lookup(a.topic, a.partition)
	return readNote(found.Metadata)
}

func writeReceipt(ctx context.Context, bucket checkpoint.Bucket, last note) error {
	err := bucket.Create(ctx, receiptPrefix+last.snapshot, []byte(last.String()))
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// receiptIn returns the last note of a run that has finished, given the names of the receipts.
func (a anchor) receiptIn(receipts []string) note {
	for _, name := range receipts {
		if strings.HasPrefix(name, receiptPrefix+a.prefix) {
			return note{true, strings.TrimPrefix(name, receiptPrefix), true}
		}
	}
	return note{}
}
