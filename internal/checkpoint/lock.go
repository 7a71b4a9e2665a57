package checkpoint

import (
	"os"
	"syscall"
)

// closeLocked unlocks a file and closes it. Closing alone would not do: a child that the program is just starting shares
// the lock until it has executed its command.
func closeLocked(file *os.File) error {
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN) // It fails where there are no locks.
	return file.Close()
}
