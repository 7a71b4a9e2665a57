package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

type memoryBucket struct {
	mutex   sync.Mutex
	objects map[string][]byte
}

func newMemoryBucket() *memoryBucket { return &memoryBucket{objects: map[string][]byte{}} }

func (m *memoryBucket) Read(_ context.Context, name string) ([]byte, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.objects[name] == nil {
		return nil, fs.ErrNotExist
	}
	return m.objects[name], nil
}

func (m *memoryBucket) Create(_ context.Context, name string, data []byte) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.objects[name] != nil {
		return fs.ErrExist
	}
	m.objects[name] = data
	return nil
}

func (m *memoryBucket) List(_ context.Context, prefix string) ([]string, error) {
	return slices.DeleteFunc(m.names(), func(name string) bool { return !strings.HasPrefix(name, prefix) }), nil
}

func (m *memoryBucket) Delete(_ context.Context, name string) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	delete(m.objects, name)
	return nil
}

func (m *memoryBucket) names() []string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return slices.Sorted(maps.Keys(m.objects))
}

// A link is one process's way to a bucket. Nothing can be stored through it while it is cut.
type link struct {
	Bucket
	cut atomic.Bool
}

func (l *link) Create(ctx context.Context, name string, data []byte) error {
	if l.cut.Load() {
		return errors.New("no route")
	}
	return l.Bucket.Create(ctx, name, data)
}

// onMachines runs a test with a clock of its own, where processes share a machine and where they do not.
func onMachines(t *testing.T, test func(t *testing.T, shared bool)) {
	for name, shared := range map[string]bool{"one machine": true, "two machines": false} {
		t.Run(name, func(t *testing.T) {
			temporary := t.TempDir()
			t.Setenv("TMPDIR", temporary)
			if !shared {
				t.Setenv("TMPDIR", filepath.Join(temporary, "absent"))
			}
			synctest.Test(t, func(t *testing.T) { test(t, shared) })
			left, err := os.ReadDir(temporary)
			require.NoError(t, err)
			require.Empty(t, left)
		})
	}
}

func quiet(t *testing.T) context.Context {
	return WithRun(t.Context(), slog.New(slog.DiscardHandler), nil)
}

func mustLease(t *testing.T, bucket Bucket) *LeasedChain {
	chain, _, err := OpenLeased(quiet(t), bucket)
	require.NoError(t, err)
	return chain
}

func setting(key, value string) *Changes {
	changes := &Changes{}
	changes.Put(key, []byte(value))
	return changes
}

func requireState(t *testing.T, bucket Bucket, want map[string][]byte) {
	_, found, err := OpenNewest(t.Context(), bucket)
	require.NoError(t, err)
	require.Equal(t, want, found.State[0])
}

func TestASecondProcessNeverEvictsTheFirst(t *testing.T) {
	onMachines(t, func(t *testing.T, _ bool) {
		bucket := newMemoryBucket()
		first := mustLease(t, bucket)
		for range 3 {
			_, _, err := OpenLeased(quiet(t), bucket)
			require.ErrorContains(t, err, "another process is using it")
			time.Sleep(time.Hour)
			require.NoError(t, first.Commit(Manifest{}, &Changes{}))
		}
		require.NoError(t, first.Close())
		require.Equal(t, []string{"snapshot-000000000001", "snapshot-000000000002", "snapshot-000000000003"}, bucket.names())
	})
}

func TestOfProcessesThatStartTogetherOneGoesOn(t *testing.T) {
	onMachines(t, func(t *testing.T, _ bool) {
		bucket := newMemoryBucket()
		opened := make(chan *LeasedChain, 8)
		var starting sync.WaitGroup
		for range cap(opened) {
			starting.Go(func() {
				if chain, _, err := OpenLeased(quiet(t), bucket); err == nil {
					opened <- chain
				}
			})
		}
		starting.Wait()
		require.Len(t, opened, 1)
		require.NoError(t, (<-opened).Close())
		require.Empty(t, bucket.names())
	})
}

func TestTheLeaseOfAKilledProcessPassesOn(t *testing.T) {
	onMachines(t, func(t *testing.T, shared bool) {
		bucket := newMemoryBucket()
		killed := mustLease(t, bucket)
		require.NoError(t, killed.Commit(Manifest{}, setting("a", "1")))
		killed.lease.end(false)

		before := bucket.names()
		began := time.Now()
		refused := mustLease(t, bucket)
		require.Equal(t, map[bool]time.Duration{true: 0, false: leaseTerm}[shared], time.Since(began))
		time.Sleep(time.Minute)
		require.NoError(t, refused.Close())
		require.Equal(t, before, bucket.names())

		next := mustLease(t, bucket)
		require.NoError(t, killed.chain.Commit(Manifest{}, setting("late", "2")))
		require.NoError(t, next.Commit(Manifest{}, setting("b", "3")))
		require.NoError(t, next.Close())
		require.Equal(t, []string{"snapshot-000000000001", "snapshot-000000000003"}, bucket.names())
		requireState(t, bucket, map[string][]byte{"a": []byte("1"), "b": []byte("3")})
	})
}

func TestAProcessThatWasCutOffCommitsNoMore(t *testing.T) {
	onMachines(t, func(t *testing.T, shared bool) {
		bucket := newMemoryBucket()
		way := &link{Bucket: bucket}
		first := mustLease(t, way)
		way.cut.Store(true)
		second, _, err := OpenLeased(quiet(t), bucket)
		if shared {
			require.ErrorContains(t, err, "another process is using it")
			time.Sleep(time.Minute)
			way.cut.Store(false)
			require.NoError(t, first.Commit(Manifest{}, &Changes{}))
			require.NoError(t, first.Close())
			return
		}
		require.NoError(t, err)
		time.Sleep(time.Minute)
		way.cut.Store(false)
		require.ErrorContains(t, first.Commit(Manifest{}, setting("first", "1")), "taken it over")
		require.NoError(t, first.Close())
		require.NoError(t, second.Commit(Manifest{}, setting("second", "2")))
		require.NoError(t, second.Close())
		requireState(t, bucket, map[string][]byte{"second": []byte("2")})
	})
}

func TestAPrunedNameIsNoCommit(t *testing.T) {
	bucket := newMemoryBucket()
	stale, _, err := OpenNewest(t.Context(), bucket)
	require.NoError(t, err)
	current, _, err := OpenNewest(t.Context(), bucket)
	require.NoError(t, err)
	for range 100 {
		require.NoError(t, current.Commit(Manifest{}, setting("a", "1")))
	}
	require.NotContains(t, bucket.names(), "snapshot-000000000001")
	require.ErrorContains(t, stale.Commit(Manifest{}, setting("a", "2")), "another process")
	requireState(t, bucket, map[string][]byte{"a": []byte("1")})
}

func TestOnlyOutdatedSnapshotsArePruned(t *testing.T) {
	bucket := FolderBucket(t.TempDir())
	others := []string{".partial-notes", "lease-agreement", "snapshot-0", "snapshot-000000000001.bak", "snapshot-000000000001-copy", "snapshot-notes"}
	for _, name := range append(others, ".partial-snapshot-000000000001.4711") {
		require.NoError(t, bucket.Create(t.Context(), name, []byte("text")))
	}
	chain := mustLease(t, bucket)
	require.NoError(t, chain.Commit(Manifest{}, &Changes{}))
	require.NoError(t, chain.Commit(Manifest{}, &Changes{}))
	require.NoError(t, chain.Close())
	names, err := bucket.List(t.Context(), "")
	require.NoError(t, err)
	require.ElementsMatch(t, append(others, "snapshot-000000000001", "snapshot-000000000002"), names)
	found, err := ReadChains(t.Context(), bucket)
	require.NoError(t, err)
	require.Len(t, found, 1)
}
