package kafka_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/transom/transom/tests/internal/harness"
)

func TestAFaultAtACommitIsWaitedOutEvenForAPipe(t *testing.T) {
	t.Parallel()
	isPublishing := func(cluster *kfake.Cluster) func(kmsg.Request) bool {
		produced := false
		cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Count: -1, When: func(kmsg.Request) bool {
			produced = true
			return false
		}})
		return func(kmsg.Request) bool { return produced }
	}
	for name, fault := range map[string]kfake.Fault{
		"a lost answer":        {Keys: []kmsg.Key{kmsg.EndTxn}, Err: kerr.RequestTimedOut, Count: 2},
		"a refused end":        {Keys: []kmsg.Key{kmsg.EndTxn}, Err: kerr.NotEnoughReplicas, Count: 3},
		"an offset that fails": {Keys: []kmsg.Key{kmsg.TxnOffsetCommit}, Err: kerr.RequestTimedOut, Count: 3},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster, address := newBroker(t)
			f, out := newFolder(t), topicAt(t, address, "out").create(1, nil)
			fault.When = isPublishing(cluster)
			faults := cluster.Fault(fault)
			// The second row waits for the file, and so for a commit of its own.
			script := `(echo '{"v":1}'; until [ -e go-on ]; do sleep 0.1; done; echo '{"v":2}') | transom sql 'SELECT v FROM t' --table=t=- --format=jsonl --checkpoint=state -o ` + out.url()
			p := startProgram(f, "bash", "-c", `PATH="$0:$PATH"; `+script, filepath.Dir(harness.Binary(t)))
			out.committed(1)
			f.Write("go-on", "")
			p.succeeds()
			require.Contains(t, p.log(), "will keep trying")
			require.EqualValues(t, fault.Count, faults.Hits())
			require.Equal(t, []string{`{"v":1}`, `{"v":2}`}, out.values(2))
		})
	}
}

func TestAFaultyFetchIsWaitedOutWithNoCheckpoints(t *testing.T) {
	t.Parallel()
	cluster, address := newBroker(t)
	f, in := newFolder(t), topicAt(t, address, "in").create(1, nil)
	in.put(0, `{"v":1}`)
	p := start(f, "sql", "SELECT v FROM t", "--table=t="+in.url())
	p.says(`{"v":1}`)
	faults := cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.UnknownServerError, Count: -1})
	p.says("will keep trying")
	in.put(0, `{"v":2}`)
	faults.Remove()
	p.says(`{"v":2}`)
	p.stop()
	require.Equal(t, 2, strings.Count(p.log(), `{"v":`))
}

func TestAStopDoesNotWaitOutAnOutage(t *testing.T) {
	bothWays(t, func(t *testing.T, settings ...string) {
		cluster, address := newBroker(t)
		f, in, out := newFolder(t), topicAt(t, address, "in").create(1, nil), topicAt(t, address, "out").create(1, nil)
		in.put(0, `{"k":1}`)
		faults := cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.NotEnoughReplicas, Count: -1})
		job := counting(in.url(settings...), out.url())
		p := start(f, job...)
		p.says("will keep trying")
		require.NoError(t, p.Process.Signal(syscall.SIGTERM))
		p.ends()
		faults.Remove()
		p = start(f, job...)
		require.Equal(t, []string{`{"k":1,"n":1}`}, out.values(1))
		p.stop()
	})
}

func TestOfTwoProcessesWithNoGroupOneEnds(t *testing.T) {
	t.Parallel()
	f, in, out := newFolder(t), newTopic(t, 1), newTopic(t, 1)
	job := counting(in.url(), out.url(), "--checkpoint-every=200ms")
	put, sent := in.producer(), 0
	feed := func() {
		sent++
		put(0, fmt.Sprintf(`{"k":%d}`, sent))
	}
	feed()
	first := start(f, job...)
	out.committed(1)
	second := start(f, job...)
	hasEnded := func(p *process) bool { return strings.Contains(p.log(), "another process has taken over") }
	await(t, func() bool {
		feed()
		return hasEnded(first) || hasEnded(second)
	})
	if hasEnded(second) {
		first, second = second, first
	}
	first.fails("give the input topic a group")
	require.Len(t, out.values(sent), sent)
	second.stop()
}
