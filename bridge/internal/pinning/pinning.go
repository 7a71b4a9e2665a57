// Package pinning keeps a run on the workers that it began with, if any of its functions changes self or a global.
// Another function may read what that one changes, and would not see it in another worker.
package pinning

import (
	"io"
	"sync/atomic"

	"github.com/transom/transom/engine/aggregate"
)

type pin struct{ atomic.Bool }

func (*pin) Close() error { return nil }

func of(host *aggregate.Host) *pin {
	type key struct{}
	shared, _ := host.Share(key{}, func() (io.Closer, error) { return &pin{}, nil }) // It cannot fail.
	return shared.(*pin)
}

// Pin notes that the run has such a function.
func Pin(host *aggregate.Host) { of(host).Store(true) }

// IsPinned reports whether it has opened one.
func IsPinned(host *aggregate.Host) bool { return of(host).Load() }
