package checkpoint

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const (
	manifestName = "checkpoint-%012d"
	logName      = "state-%012d"
	pendingName  = "checkpoint.pending"
	// compactFrom is the least growth of a log that is worth a rewrite.
	compactFrom = 4 << 20
)

// A Checkpoint is a manifest with its state.
type Checkpoint struct {
	Manifest
	State State
	// PassedOver is the fault of a later checkpoint that could not be used, or nil.
	PassedOver error
}

// A Store is a folder that one process writes checkpoints to.
type Store struct {
	disk disk
	lock *os.File
	// last is the checkpoint that the next one builds on, and number the greatest in the folder.
	last   Manifest
	number int64
}

// Open locks a folder, which it makes if need be. The checkpoint is nil if it has none.
func Open(dir string) (*Store, *Checkpoint, error) {
	if err := cmp.Or(os.MkdirAll(dir, 0o700), Sync(filepath.Dir(filepath.Clean(dir)))); err != nil {
		return nil, nil, err
	}
	lock, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, nil, err
	}
	if err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		err = errors.New("another process is using it; stop that one, or choose another folder")
	}
	s := &Store{disk: folder(dir), lock: lock}
	var latest *Checkpoint
	if err == nil {
		latest, err = s.load()
	}
	if err != nil {
		return nil, nil, errors.Join(err, closeLocked(lock))
	}
	return s, latest, nil
}

// Read returns a folder's latest checkpoint, or nil. It takes no lock and changes nothing.
func Read(dir string) (*Checkpoint, error) { return (&Store{disk: folder(dir)}).load() }

// Size returns the bytes of the latest checkpoint's log.
func (s *Store) Size() int64 { return s.last.Log.Bytes }

// Close unlocks the folder.
func (s *Store) Close() error { return closeLocked(s.lock) }

func (s *Store) load() (*Checkpoint, error) {
	names, err := s.disk.list()
	if err != nil {
		return nil, err
	}
	if slices.Contains(names, JobName) {
		return nil, errors.New("it belongs to a job that commits through Kafka; run that job, or choose another folder")
	}
	var faults error
	for _, name := range slices.Backward(slices.Sorted(slices.Values(names))) {
		var number int64
		if _, err := fmt.Sscanf(name, manifestName, &number); err != nil || name != fmt.Sprintf(manifestName, number) {
			continue
		}
		s.number = max(s.number, number)
		found, err := s.loadOne(name)
		if err == nil {
			s.last = found.Manifest
			found.PassedOver = faults
			return found, nil
		}
		faults = errors.Join(faults, fmt.Errorf("%s: %w", name, err))
		if errors.Is(err, ErrNewer) {
			break
		}
	}
	return nil, faults
}

func (s *Store) loadOne(name string) (*Checkpoint, error) {
	data, err := s.disk.read(name)
	if err != nil {
		return nil, err
	}
	found := &Checkpoint{}
	if found.Manifest, err = decodeManifest(data); err != nil {
		return nil, err
	}
	if data, err = s.readLog(found.Log); err == nil {
		found.State, err = replay(data)
	}
	return found, err
}

func (s *Store) readLog(log Log) ([]byte, error) {
	data, err := s.disk.read(log.File)
	switch {
	case err != nil:
		return nil, err
	case int64(len(data)) < log.Bytes:
		return nil, fmt.Errorf("%s is cut short: it has %d bytes of %d", log.File, len(data), log.Bytes)
	case crc32.Checksum(data[:log.Bytes], Castagnoli) != log.Checksum:
		return nil, fmt.Errorf("%s is damaged: its checksum does not match", log.File)
	}
	return data[:log.Bytes], nil
}

// Commit stores a checkpoint: the last one's state with some changes. It counts from the moment
// that its manifest is renamed into place. After an error the store must not be used again.
func (s *Store) Commit(m Manifest, changes *Changes) (err error) {
	s.number++
	m.Number = s.number
	m.Log = s.last.Log
	data := changes.data
	if m.Log.File != "" && m.Log.Bytes+int64(len(data)) > 2*m.Log.Compacted+compactFrom {
		if data, err = s.compact(data); err != nil {
			return err
		}
		m.Log = Log{}
	}
	if m.Log.File == "" {
		m.Log = Log{File: fmt.Sprintf(logName, m.Number), Compacted: int64(len(data))}
	}
	start := m.Log.Bytes
	m.Log.Bytes = start + int64(len(data))
	m.Log.Checksum = crc32.Update(m.Log.Checksum, Castagnoli, data)
	manifest, err := m.encode()
	for _, step := range []func() error{
		func() error { return s.disk.write(m.Log.File, start, data) },
		func() error { return s.disk.sync(m.Log.File) },
		func() error { return s.disk.write(pendingName, 0, manifest) },
		func() error { return s.disk.sync(pendingName) },
		func() error { return s.disk.sync(".") },
		func() error { return s.disk.rename(pendingName, fmt.Sprintf(manifestName, m.Number)) },
		func() error { return s.disk.sync(".") },
		func() error { return s.removeAllBut(m, s.last) },
	} {
		if err == nil {
			err = step()
		}
	}
	s.last = m
	return err
}

func (s *Store) compact(added []byte) ([]byte, error) {
	data, err := s.readLog(s.last.Log)
	if err != nil {
		return nil, err
	}
	return compacted(append(data, added...))
}

// compacted leaves out the changes that later ones outdate.
func compacted(data []byte) ([]byte, error) {
	state, err := replay(data)
	var all Changes
	for all.Owner = range state {
		for key, value := range state[all.Owner] {
			all.Put(key, value)
		}
	}
	return all.data, err
}

func (s *Store) removeAllBut(kept ...Manifest) error {
	names, err := s.disk.list()
	for _, name := range names {
		kind, number, _ := strings.Cut(name, "-")
		isOurs := (kind == "checkpoint" || kind == "state") && len(number) == 12 && strings.Trim(number, "0123456789") == ""
		if isOurs && !slices.ContainsFunc(kept, func(m Manifest) bool { return name == m.Log.File || name == fmt.Sprintf(manifestName, m.Number) }) {
			err = errors.Join(err, s.disk.remove(name))
		}
	}
	return err
}
