package instances

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/transom/transom/engine/aggregate"
)

const (
	// Workers are the bottleneck if they spend busyShare of a period on the operator, and slowOperation on each operation.
	// A cheaper operation gains less from another core than it costs to send its row there.
	period        = 500 * time.Millisecond
	busyShare     = 0.6
	slowOperation = 4 * time.Microsecond
	// Nothing flows while slots move, so none do until the functions have taken as long as that would.
	slotMove = 10 * time.Microsecond

	// Slow functions are given about this much work at a time. What they may have starts small, and grows by a factor.
	moment         = 200 * time.Millisecond
	firstAllowance = 256
	allowanceGrows = 8
)

// Spreads reports whether more copies of one shard could share its slots, with no change that a user could see.
func Spreads(instance aggregate.Instance) bool {
	return !slices.ContainsFunc(leaves(instance), func(leaf aggregate.Instance) bool {
		spreader, knows := leaf.(interface{ Spreads() bool })
		return !knows || !spreader.Spreads()
	})
}

// leaves returns the instances of the runtimes in a shard.
func leaves(shard aggregate.Instance) []aggregate.Instance {
	switch i := shard.(type) {
	case *composite:
		return i.parts
	case *chain:
		return append(slices.Clip(leaves(i.aggregates)), i.function)
	}
	return []aggregate.Instance{shard}
}

// A remote instance knows the time that its functions have taken in a worker, as of the last step that was waited for.
type remote interface{ Worked() time.Duration }

// A pace measures the workers of some shards, and says how much work to send them.
type pace struct {
	remotes []remote
	shards  int
	// latest is closed once the last step that was sent has been waited for.
	latest chan struct{}

	// mutex guards the rest, which the goroutine that waits for results updates.
	mutex sync.Mutex
	// waiting counts the operations that are sent and not yet waited for.
	waiting, allowance int
	isCheap            bool
	done               reading
	// estimated and judged are the readings from which the allowance and the bottleneck will next be worked out.
	estimated, judged reading
}

type reading struct {
	at         time.Time
	worked     time.Duration
	operations int
}

func newPace(shards []aggregate.Instance) *pace {
	p := &pace{shards: len(shards), allowance: firstAllowance, latest: make(chan struct{})}
	close(p.latest)
	for _, shard := range shards {
		for _, leaf := range leaves(shard) {
			if timed, isRemote := leaf.(remote); isRemote {
				p.remotes = append(p.remotes, timed)
			}
		}
	}
	return p
}

// admit returns how many of some operations to send next. If that is not all, nothing is in flight.
func (p *pace) admit(ctx context.Context, operations int) (int, error) {
	if p.room() >= operations {
		return operations, nil
	}
	err := p.drain(ctx)
	return min(operations, p.room()), err
}

func (p *pace) room() int {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.isCheap {
		return math.MaxInt
	}
	return p.allowance - p.waiting
}

// drain waits until all that was sent has been waited for.
func (p *pace) drain(ctx context.Context) error {
	select {
	case <-p.latest:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// follow measures some operations that have just been sent.
func (p *pace) follow(operations int, wait aggregate.Pending) aggregate.Pending {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.judged.at.IsZero() {
		p.judged.at = time.Now()
	}
	p.waiting += operations
	finished := make(chan struct{})
	p.latest = finished
	return func(ctx context.Context) (aggregate.Results, error) {
		defer close(finished)
		defer p.measure(operations)
		return wait(ctx)
	}
}

func (p *pace) measure(operations int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.waiting -= operations
	p.done = reading{at: time.Now(), operations: p.done.operations + operations}
	for _, timed := range p.remotes {
		p.done.worked += timed.Worked()
	}
	count := p.done.operations - p.estimated.operations
	worked := p.done.worked - p.estimated.worked
	if count < firstAllowance && worked < moment/2 {
		return
	}
	each := worked / time.Duration(count)
	p.estimated = p.done
	p.isCheap = each < slowOperation
	p.allowance = min(p.allowance*allowanceGrows, 1+p.shards*int(moment/max(each, slowOperation)))
}

// isBottleneck judges the time since it last did, if that is a whole period.
func (p *pace) isBottleneck(slots int) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	since := p.judged
	elapsed := p.done.at.Sub(since.at)
	if elapsed < period {
		return false
	}
	p.judged = p.done
	worked := p.done.worked - since.worked
	isBusy := worked.Seconds() >= busyShare*elapsed.Seconds()*float64(p.shards)
	repaysMove := p.done.worked >= slotMove*time.Duration(slots)
	return isBusy && repaysMove && worked >= slowOperation*time.Duration(p.done.operations-since.operations)
}
