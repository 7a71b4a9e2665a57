package kafka_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/transom/transom/tests/internal/harness"
)

// A totalling is one of the scripts in testdata, with its topics.
type totalling struct {
	f       *harness.Folder
	in, out topic
	args    []string
	feed    func(tenths int)
	want    []string
}

const totallingPartitions = 3

func newTotalling(t *testing.T, script, group string) totalling {
	source, err := os.ReadFile(filepath.Join("testdata", "scripts", script))
	require.NoError(t, err)
	calls, _ := drawCalls(3000)
	f, in := newFolder(t, script, string(source)), newTopic(t, totallingPartitions)
	// KafkaSink gives each result its event time, which is older than the default retention.
	out := topicAt(t, brokers, newName()).create(1, map[string]*string{"retention.ms": new("-1")})
	args := []string{"job", script, brokers, in.name, out.name, group, newBucket()}
	return totalling{f, in, out, args, feeder(in, totallingPartitions, calls), wantedTotals(calls)}
}

// advance feeds three tenths, and returns just after some of their results are committed.
func (j totalling) advance() {
	written := len(j.out.committed(0))
	j.feed(2)
	j.out.committed(written + 1)
	j.feed(1)
	time.Sleep(150 * time.Millisecond)
}

// finish feeds the rest, and closes every window with a call whose own stays open.
func (j totalling) finish(tenths int) {
	j.feed(tenths)
	for partition := range int32(totallingPartitions) {
		j.in.put(partition, call{Page: "last", TS: epoch + time.Hour.Milliseconds()}.String())
	}
	require.Equal(j.f.T, j.want, j.out.values(len(j.want)))
}

func (p *process) kill() {
	require.NoError(p.f.T, p.Process.Kill())
	<-p.ended
}

func TestAScriptOutlastsKills(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, script, group string
		isQuick             bool
	}{
		{"new style alone", "new_style.py", "", true},
		{"new style in a group", "new_style.py", newName(), false},
		{"old style alone", "old_style.py", "", false},
		{"old style in a group", "old_style.py", newName(), false},
	} {
		if !c.isQuick && testing.Short() {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			j := newTotalling(t, c.script, c.group)
			for range 2 {
				killed := start(j.f, j.args...)
				j.advance()
				killed.kill()
			}
			last := start(j.f, j.args...)
			j.finish(4)
			last.stop()
		})
	}
}

func TestCopiesOfAScriptFormAGroup(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"old_style.py", "new_style.py"} {
		if script == "new_style.py" && testing.Short() {
			continue
		}
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			j := newTotalling(t, script, newName())
			first := start(j.f, j.args...)
			first.says("taking the partitions") // While the topic is still empty.
			j.advance()
			second := start(j.f, j.args...)
			second.says("taking the partitions")
			j.advance()
			if testing.Short() {
				first.stop()
			} else {
				first.kill()
			}
			j.finish(4)
			second.stop()
		})
	}
}

func TestAScriptStartsFromItsGroupThoughAKillLeftOffsetsPending(t *testing.T) {
	if testing.Short() {
		t.Skip()
	}
	t.Parallel()
	in := lettered(t)
	group := in.commit(2)
	id := group + "-snapshot-source0-0" // That of the first partition's owner.
	killed := in.client(kgo.TransactionalID(id), kgo.TransactionTimeout(5*time.Minute), kgo.MaxVersions(kversion.V3_6_0()))
	producer, epoch, err := killed.ProducerID(t.Context())
	require.NoError(t, err)
	add := kmsg.AddOffsetsToTxnRequest{TransactionalID: id, ProducerID: producer, ProducerEpoch: epoch, Group: group}
	_, err = add.RequestWith(t.Context(), killed)
	require.NoError(t, err)
	pending := kmsg.TxnOffsetCommitRequest{TransactionalID: id, ProducerID: producer, ProducerEpoch: epoch, Group: group, Generation: -1}
	pending.Topics = []kmsg.TxnOffsetCommitRequestTopic{{Topic: in.name, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{{Offset: 3}}}}
	response, err := pending.RequestWith(t.Context(), killed)
	require.NoError(t, err)
	require.Zero(t, response.Topics[0].Partitions[0].ErrorCode)

	f := scriptFolder(t, "read(source(names[0]).set_group_id(names[1]).set_starting_offsets(At.committed_offsets(Reset.LATEST))).print()")
	p := start(f, "job", "--checkpoint=state", "job.py", brokers, in.name, group)
	p.succeeds()
	require.Contains(t, p.log(), "a2\na3\n")
}
