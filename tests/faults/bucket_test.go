package faults_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
	"github.com/transom/transom/tests/internal/s3mock"
)

// A bucketJob sums a followed file, and keeps its checkpoints in a store that can fail.
type bucketJob struct {
	*harness.Folder
	store *s3mock.Server
	args  []string
}

var sums = []string{"run", "in.csv", "--key=k", "--time=ts", "--window=tumbling:10s", "--agg=s=sum(v)"}

func newBucketJob(t *testing.T) bucketJob {
	t.Parallel()
	j := bucketJob{Folder: harness.NewFolder(t, "in.csv", rows(25)), store: s3mock.Start()}
	t.Cleanup(j.store.Close)
	j.Env = append([]string{"TMPDIR=" + t.TempDir()}, s3mock.Env...)
	j.args = slices.Concat(sums, []string{"-o", "out.jsonl", "--checkpoint-every=5ms", "--checkpoint", j.store.Address("job")})
	return j
}

func (j bucketJob) newestSnapshot() (newest string) {
	for name := range j.store.Objects() {
		if strings.HasPrefix(name, "job/snapshot-") {
			newest = max(newest, name)
		}
	}
	return newest
}

// follow returns once the job has taken a checkpoint.
func (j bucketJob) follow() *host {
	h := startHost(j.Folder, append(j.args, "--follow")...)
	await(j.T, func() bool { return j.newestSnapshot() != "" })
	return h
}

// grow adds rows to the input, up to a count.
func (j bucketJob) grow(count int) {
	j.Stdin = strings.TrimPrefix(rows(count), j.Read("in.csv"))
	j.Shell("cat >> in.csv").OK()
}

// finish runs the job to its end, and returns its log.
func (j bucketJob) finish() string {
	log := j.Transom(j.args...).OK().Stderr
	require.Equal(j.T, j.Transom(sums...).OK().Stdout, j.Read("out.jsonl"))
	return log
}

func (h *host) stop(t testing.TB) {
	require.NoError(t, h.Process.Signal(syscall.SIGTERM))
	h.succeeds(t)
}

func TestPassingFaultsOfTheStoreAreWaitedOut(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		method string
		times  int
		fault  s3mock.Fault
	}{
		"overloaded":      {"PUT", 6, s3mock.Fault{Status: http.StatusServiceUnavailable, Code: "SlowDown"}},
		"throttled":       {"LIST", 4, s3mock.Fault{Status: http.StatusTooManyRequests}},
		"conflict":        {"PUT", 4, s3mock.Fault{Status: http.StatusConflict, Code: "ConditionalRequestConflict"}},
		"stored, and 500": {"PUT", 1, s3mock.Fault{Applied: true, Status: http.StatusInternalServerError, Code: "InternalError"}},
		"stored, and cut": {"PUT", 1, s3mock.Fault{Applied: true, Reset: true}},
		"stalled write":   {"PUT", 1, s3mock.Fault{Stall: true}},
		"stalled body":    {"GET", 1, s3mock.Fault{Stall: true, Midway: true}},
		"half a body":     {"GET", 4, s3mock.Fault{Reset: true, Midway: true}},
		"half a list":     {"LIST", 4, s3mock.Fault{Reset: true, Midway: true}},
	} {
		t.Run(name, func(t *testing.T) {
			j := newBucketJob(t)
			j.follow().stop(t)
			j.grow(50)
			left := c.times
			j.store.Fail(func(request s3mock.Request) s3mock.Fault {
				if left == 0 || request.Method != c.method || !strings.HasPrefix(request.Name, "job/snapshot-") {
					return s3mock.Fault{}
				}
				left--
				return c.fault
			})
			require.Contains(t, j.finish(), "waiting for s3://bucket/job")
		})
	}
}

func TestAStoreThatRestartsIsWaitedFor(t *testing.T) {
	j := newBucketJob(t)
	h := j.follow()
	j.store.Close()
	before := j.newestSnapshot()
	j.grow(50)
	time.Sleep(3 * time.Second)
	require.NoError(t, j.store.Reopen())
	await(t, func() bool { return j.newestSnapshot() > before })
	h.stop(t)
	j.finish()
}

func TestLastingFaultsOfTheStoreAreNotTriedAgain(t *testing.T) {
	j := newBucketJob(t)
	j.Transom(append(sums, "--checkpoint", strings.Replace(j.store.Address("job"), "bucket", "buckte", 1))...).Fails(1, `the bucket "buckte" does not exist`)

	var requests atomic.Int64
	j.store.Fail(func(s3mock.Request) s3mock.Fault {
		requests.Add(1)
		return s3mock.Fault{Status: http.StatusForbidden, Code: "AccessDenied"}
	})
	j.Transom(j.args...).Fails(1, "s3://bucket/job", "AccessDenied")
	require.EqualValues(t, 1, requests.Load())
	require.Empty(t, files(j.Folder, "out*"))
}

func TestAnAddressThatNeverAnswersFails(t *testing.T) {
	j := newBucketJob(t)
	j.store.Fail(func(s3mock.Request) s3mock.Fault { return s3mock.Fault{Stall: true} })
	j.Transom(j.args...).Fails(1, "does not answer", "endpoint")
}

func TestAStopDuringAnOutageEnds(t *testing.T) {
	j := newBucketJob(t)
	h := j.follow()
	j.store.Fail(func(s3mock.Request) s3mock.Fault { return s3mock.Fault{Status: http.StatusServiceUnavailable} })
	j.grow(50)
	require.NoError(t, h.Process.Signal(syscall.SIGTERM))
	await(t, func() bool { return !isAlive(h.Process.Pid) })
	<-h.ended
	require.Equal(t, 1, h.ProcessState.ExitCode())
	require.Contains(t, h.stderr.String(), "last checkpoint")
	j.store.Fail(nil)
	j.finish()
}

func TestASecondProcessOnABucketIsRefused(t *testing.T) {
	j := newBucketJob(t)
	first := j.follow()
	j.Transom(j.args...).Fails(1, "another process is using it")
	before := j.newestSnapshot()
	j.grow(50)
	await(t, func() bool { return j.newestSnapshot() > before })
	first.kill()

	require.NotContains(t, j.finish(), "waiting")
	require.NotContains(t, fmt.Sprint(slices.Collect(maps.Keys(j.store.Objects()))), "lease")
}
