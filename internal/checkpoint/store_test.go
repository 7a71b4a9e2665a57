package checkpoint

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

type content struct{ now, synced []byte }

// A frailDisk fails from a chosen operation on, and at a crash keeps only by chance what was not synced.
type frailDisk struct {
	names, syncedNames map[string]*content
	left               int
}

func (d *frailDisk) fails() bool { d.left--; return d.left < 0 }

func (d *frailDisk) list() ([]string, error) { return slices.Collect(maps.Keys(d.names)), nil }

func (d *frailDisk) read(name string) ([]byte, error) {
	if d.names[name] == nil {
		return nil, fs.ErrNotExist
	}
	return slices.Clone(d.names[name].now), nil
}

func (d *frailDisk) write(name string, length int64, data []byte) (err error) {
	if d.names[name] == nil {
		d.names[name] = &content{}
	}
	if d.fails() {
		data, err = data[:len(data)/2], syscall.ENOSPC
	}
	d.names[name].now = slices.Concat(d.names[name].now[:length], data)
	return err
}

func (d *frailDisk) sync(name string) error {
	switch {
	case d.fails():
		return syscall.EIO
	case name == ".":
		d.syncedNames = maps.Clone(d.names)
	default:
		d.names[name].synced = d.names[name].now
	}
	return nil
}

func (d *frailDisk) rename(from, to string) error {
	if d.fails() {
		return syscall.ENOSPC
	}
	d.names[to] = d.names[from]
	delete(d.names, from)
	return nil
}

func (d *frailDisk) remove(name string) error {
	if d.fails() {
		return syscall.EIO
	}
	delete(d.names, name)
	return nil
}

func (d *frailDisk) crash(random *rand.Rand) {
	for _, name := range slices.Sorted(maps.Keys(d.names)) {
		if random.IntN(2) == 0 {
			d.syncedNames[name] = d.names[name]
		}
	}
	d.names = map[string]*content{}
	for _, name := range slices.Sorted(maps.Keys(d.syncedNames)) {
		kept := [][]byte{d.syncedNames[name].synced, d.syncedNames[name].now}[random.IntN(2)]
		d.names[name] = &content{kept, kept}
	}
	d.syncedNames = maps.Clone(d.names)
}

func TestAFailedCommitLeavesTheOldStateOrTheNew(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	disk := &frailDisk{names: map[string]*content{}, syncedNames: map[string]*content{}}
	before, after := map[string][]byte{}, map[string][]byte{}
	same := func(a, b map[string][]byte) bool { return maps.EqualFunc(a, b, bytes.Equal) }
	logs := map[string]bool{}
	for range 150 {
		store := &Store{disk: disk}
		found, err := store.load()
		require.NoError(t, err)
		if found != nil {
			require.NoError(t, found.PassedOver)
			require.True(t, same(found.State[0], before) || same(found.State[0], after))
			before, logs[found.Log.File] = found.State[0], true
		} else {
			require.Empty(t, before)
		}
		for disk.left = random.IntN(25); err == nil; {
			var changes Changes
			after = map[string][]byte{}
			maps.Copy(after, before)
			for range 3 {
				key, value := fmt.Sprint(random.IntN(8)), bytes.Repeat([]byte{byte(random.Uint32())}, random.IntN(4)*15_000)
				after[key] = value
				if len(value) == 0 {
					delete(after, key)
				}
				changes.Put(key, value)
			}
			if err = store.Commit(Manifest{}, &changes); err == nil {
				before = after
			}
		}
		disk.crash(random)
	}
	require.Greater(t, len(logs), 1, "the log must have been compacted")
}
