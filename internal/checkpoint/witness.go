package checkpoint

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const witnessPrefix = "transom-lease-"

// A witness is an empty temporary file that a run keeps locked while it has a lease. It tells another run on the same
// machine at once, and for certain, whether the first is alive. A nil one stands for none.
type witness struct{ file *os.File }

// newWitness returns nil on a machine that has no place for one.
func newWitness() *witness {
	file, err := os.CreateTemp("", witnessPrefix+rand.Text()) // No other machine has one of this name.
	if err != nil {
		return nil
	}
	w := &witness{file}
	if syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		w.remove()
		return nil
	}
	return w
}

func (w *witness) path() string {
	if w == nil {
		return ""
	}
	return w.file.Name()
}

// unlock leaves the file, to say that the run has ended.
func (w *witness) unlock() {
	if w != nil {
		_ = closeLocked(w.file) // Nothing was written.
	}
}

func (w *witness) remove() {
	if w != nil {
		_ = os.Remove(w.path()) // It is empty.
		w.unlock()
	}
}

type testimony int

const (
	unknown testimony = iota
	alive
	dead
)

func askWitness(path string) testimony {
	if !strings.HasPrefix(filepath.Base(path), witnessPrefix) {
		return unknown
	}
	file, err := os.Open(path)
	if err != nil {
		return unknown
	}
	defer func() { _ = file.Close() }()
	switch err := syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB); {
	case err == nil:
		return dead
	case errors.Is(err, syscall.EWOULDBLOCK):
		return alive
	}
	return unknown
}
