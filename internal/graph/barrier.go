package graph

import (
	"context"
	"time"

	"github.com/transom/transom/internal/flow"
)

// A barrier is on its way to the sinks, behind some rows.
type barrier struct {
	// arrivals gets a value from each sink, and awaited counts those still to come.
	arrivals chan struct{}
	awaited  int
	rows     int
	sent     time.Time
}

// A throttle bounds the time that the rows after the merger take to reach the sinks. It keeps one
// barrier going round as a probe, and lets one round's rows follow it.
type throttle struct {
	out   flow.Output
	sinks int
	// pace is nil if nothing ever waits for the rows in flight.
	pace *pace
	// probe is nil if none is out, and unprobed counts the rows that no barrier has followed yet.
	probe    *barrier
	unprobed int
}

func (t *throttle) isOpen() bool { return t.unprobed < t.pace.rows() }

// send passes a batch on.
func (t *throttle) send(ctx context.Context, batch flow.Batch) error {
	if err := t.out.Send(ctx, batch); err != nil || t.pace == nil {
		return err
	}
	t.unprobed += batch.Len()
	return t.startProbe(ctx)
}

func (t *throttle) startProbe(ctx context.Context) (err error) {
	if t.probe == nil && t.unprobed > 0 {
		t.probe, err = t.sendBarrier(ctx)
	}
	return err
}

func (t *throttle) sendBarrier(ctx context.Context) (*barrier, error) {
	b := &barrier{arrivals: make(chan struct{}, t.sinks), awaited: t.sinks, rows: t.unprobed, sent: time.Now()}
	t.unprobed = 0
	return b, t.out.Send(ctx, flow.Batch{Barrier: b.arrivals})
}

// arrivals gives a value when the probe reaches a sink. arrived must follow each.
func (t *throttle) arrivals() <-chan struct{} {
	if t.probe == nil {
		return nil
	}
	return t.probe.arrivals
}

func (t *throttle) arrived(ctx context.Context) error {
	t.probe.awaited--
	if t.probe.awaited > 0 {
		return nil
	}
	t.pace.observe(round{t.probe.rows, time.Since(t.probe.sent)})
	t.probe = nil
	return t.startProbe(ctx)
}

// drain waits until every row so far has reached a sink.
func (t *throttle) drain(ctx context.Context) error {
	b, err := t.sendBarrier(ctx)
	if err != nil {
		return err
	}
	for range b.awaited {
		select {
		case <-b.arrivals:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if t.probe != nil {
		t.pace.observe(round{t.probe.rows + b.rows, time.Since(t.probe.sent)})
		t.probe = nil
	}
	return nil
}
