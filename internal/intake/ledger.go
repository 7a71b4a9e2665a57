package intake

import (
	"context"
	"sync"
	"time"

	"github.com/transom/transom/internal/flow"
)

// A Ledger numbers the values of a Queue from 1, and knows when each came and which are in a checkpoint.
type Ledger struct {
	// Saved counts the values that a committed checkpoint covers.
	Saved Tally

	// mutex also guards the queue.
	mutex    sync.Mutex
	accepted int64
	run      Attendance
	// arrivals starts with that of the first value that the run has not asked about, or an earlier one.
	arrivals flow.Arrivals
}

// An Attendance is what a run wants of a Ledger.
type Attendance struct {
	// Now is nil unless the job needs the time at which each value was accepted.
	Now func() time.Time
	// Awaited is nudged when someone begins to wait for a checkpoint.
	Awaited chan<- struct{}
}

// Attend comes before any value is taken. Those that were accepted already have arrived now.
func (l *Ledger) Attend(run Attendance) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.run = run
	l.noteArrival(1)
}

// IsAttended reports whether Attend was called.
func (l *Ledger) IsAttended() bool { return l.attendance().Awaited != nil }

func (l *Ledger) attendance() Attendance {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.run
}

func (l *Ledger) noteArrival(number int64) {
	if l.run.Now == nil {
		return
	}
	now := l.run.Now().UnixMilli()
	if last := len(l.arrivals) - 1; last < 0 || now > l.arrivals[last].Time {
		l.arrivals = append(l.arrivals, flow.Arrival{From: number, Time: now})
	}
}

// Accepted counts the values so far.
func (l *Ledger) Accepted() int64 {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.accepted
}

// TakeArrivals returns those of the values since its last call, up to a number. It returns nil unless the run has asked for them.
func (l *Ledger) TakeArrivals(last int64) flow.Arrivals {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.arrivals == nil {
		return nil
	}
	at := l.arrivals.Index(last)
	taken := l.arrivals[: at+1 : at+1]
	l.arrivals = l.arrivals[at:]
	return taken
}

// AwaitSaved returns nil once a committed checkpoint covers the value of a number.
func (l *Ledger) AwaitSaved(ctx context.Context, number int64) error {
	if changed, err := l.Saved.want(number); changed == nil {
		return err
	}
	flow.Nudge(l.attendance().Awaited)
	return l.Saved.Await(ctx, number)
}
