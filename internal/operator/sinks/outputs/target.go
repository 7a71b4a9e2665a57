package outputs

import (
	"context"
	"errors"
)

// ErrReaderGone marks a write to a pipe that its reader has closed.
var ErrReaderGone = errors.New("its reader has closed it")

// ErrOtherColumns marks the refusal of a file that began with other columns.
var ErrOtherColumns = errors.New("it has the columns")

// A Target is the file, or the series of files, that a sink writes.
type Target interface {
	// String names it in messages.
	String() string
	Overlaps(other Target) bool
}

// IsFirst reports whether the run has not yet opened this file sink, as a Kafka group does for each partition.
func (f *File) IsFirst() bool {
	_, opened := f.opened.LoadOrStore(f.ID, true)
	return !opened
}

// Reserve notes what the file sink writes. It returns the target of another that this overlaps, or nil.
func (f *File) Reserve(target Target) Target {
	run := f.Run
	run.mutex.Lock()
	defer run.mutex.Unlock()
	for id, other := range run.targets {
		if id != f.ID && target.Overlaps(other) {
			return other
		}
	}
	if run.targets == nil {
		run.targets = map[string]Target{}
	}
	run.targets[f.ID] = target
	return nil
}

// Writes reports whether an output of the run that ctx belongs to writes a file.
func Writes(ctx context.Context, file Target) bool {
	r := runOf(ctx)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, target := range r.targets {
		if target.Overlaps(file) {
			return true
		}
	}
	return false
}
