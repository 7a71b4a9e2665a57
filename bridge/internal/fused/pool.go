package fused

import (
	"context"
	"sync"
	"time"

	"github.com/transom/transom/bridge/internal/pinning"
	"github.com/transom/transom/bridge/internal/recovery"
	"github.com/transom/transom/internal/panics"
	"github.com/transom/transom/proto/workerpb"
)

const (
	// partRows is enough to repay the cost of a request, and leaves a batch several parts to share out.
	partRows = 4096
	// partsInFlight keeps a worker busy while replies and requests travel, and leaves the rest to whichever is free first.
	partsInFlight = 3
	queuedParts   = 64
)

// More workers start once the functions have taken busyShare of the present ones' time for a whole round, and
// slowRow for a row, which is more than the host takes.
const (
	round     = 200 * time.Millisecond
	busyShare = 0.4
	slowRow   = time.Microsecond
)

// A lane is the chain in one worker.
type lane struct {
	shard   int
	session *recovery.Session

	mutex sync.Mutex
	// released has the numbers of held objects that the next request frees.
	released []uint64
}

// A pool shares a chain's parts among its lanes.
type pool struct {
	// mutex guards lanes, load and turn once rows flow.
	mutex     sync.Mutex
	lanes     []*lane
	mostLanes int
	load      load
	// turn is the lane of the next batch, if the functions do not spread.
	turn int

	// queue is nil if they do not.
	queue chan *part
	// ctx ends when the chain closes, which then waits for its goroutines.
	ctx        context.Context
	cancel     context.CancelFunc
	goroutines sync.WaitGroup
}

// load is the work of the present round.
type load struct {
	began     time.Time
	worked    time.Duration
	rows      int
	isGrowing bool
}

func (c *Chain) startPool() {
	if !c.spreads() {
		return
	}
	c.queue = make(chan *part, queuedParts)
	c.load.began = time.Now()
	for _, lane := range c.lanes {
		c.feed(lane)
	}
}

// whileOpen returns a context that also ends when the chain closes.
func (c *Chain) whileOpen(ctx context.Context) (context.Context, func()) {
	either, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(c.ctx, cancel)
	return either, func() {
		stop()
		cancel()
	}
}

func await(ctx context.Context, done <-chan error) error {
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *pool) firstLane() *lane {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.lanes[0]
}

func (p *pool) nextLane() *lane {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	next := p.lanes[p.turn]
	p.turn = (p.turn + 1) % len(p.lanes)
	return next
}

// send starts some rows in the workers.
func (c *Chain) send(ctx context.Context, in input) func(context.Context) ([]*part, error) {
	parts, err := c.divide(in)
	for _, p := range parts {
		if c.queue == nil {
			p.wait = c.request(ctx, p, c.nextLane())
		} else {
			c.enqueue(ctx, p)
		}
	}
	return func(ctx context.Context) ([]*part, error) {
		if err != nil {
			return nil, err
		}
		for _, p := range parts {
			if err := p.wait(ctx); err != nil {
				return nil, err
			}
		}
		return parts, nil
	}
}

func (c *Chain) divide(in input) (parts []*part, err error) {
	rows := int(in.args.NumRows())
	size := rows
	if c.queue != nil {
		c.mutex.Lock()
		count := max(len(c.lanes), (rows+partRows-1)/partRows)
		c.mutex.Unlock()
		size = (rows + count - 1) / count
	}
	in.args = c.functions[0].Note(in.args)
	for first := 0; first < rows || parts == nil; first += size {
		p, err := newPart(in, first, min(rows, first+size))
		if err != nil {
			return nil, err
		}
		parts = append(parts, p)
	}
	return parts, nil
}

func (c *Chain) enqueue(ctx context.Context, p *part) {
	done := make(chan error, 1)
	p.run = func(l *lane, sent func()) {
		done <- panics.Guard(func() error {
			either, cancel := c.whileOpen(ctx)
			defer cancel()
			wait := c.request(either, p, l)
			sent()
			return wait(either)
		})
	}
	p.wait = func(ctx context.Context) error { return await(ctx, done) }
	select {
	case c.queue <- p:
	case <-ctx.Done():
		done <- ctx.Err()
	case <-c.ctx.Done():
		done <- c.ctx.Err()
	}
}

// feed sends a lane its parts in the order of the queue.
func (c *Chain) feed(l *lane) {
	var sending sync.Mutex
	for range partsInFlight {
		c.goroutines.Go(func() {
			for c.ctx.Err() == nil {
				sending.Lock()
				sent := sync.OnceFunc(sending.Unlock)
				select {
				case p := <-c.queue:
					p.run(l, sent)
				case <-c.ctx.Done():
				}
				sent()
			}
		})
	}
}

// weigh takes note of a part's work, and starts more workers if the functions hold the job up.
func (c *Chain) weigh(reply *workerpb.Reply, rows int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.queue == nil || c.load.isGrowing || len(c.lanes) >= c.mostLanes {
		return
	}
	for _, spent := range reply.Spent {
		c.load.worked += time.Duration(spent)
	}
	c.load.rows += rows
	took := time.Since(c.load.began)
	if took < round {
		return
	}
	isBusy := float64(c.load.worked) > busyShare*float64(took)*float64(len(c.lanes))
	isSlow := c.load.worked > slowRow*time.Duration(c.load.rows)
	c.load = load{began: time.Now(), isGrowing: isBusy && isSlow && !pinning.IsPinned(c.host)}
	if c.load.isGrowing {
		first := len(c.lanes)
		c.goroutines.Go(func() { c.grow(first, min(2*first, c.mostLanes)) })
	}
}

// grow opens the lanes [first, end). If any fails, the pool grows no more.
func (c *Chain) grow(first, end int) {
	var opening sync.WaitGroup
	for shard := first; shard < end; shard++ {
		opening.Go(func() {
			err := panics.Guard(func() error { return c.addLane(shard) })
			if err != nil && c.ctx.Err() == nil {
				c.host.Logger.Warn("going on without a further worker, since it did not start: " + err.Error())
			}
		})
	}
	opening.Wait()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.load = load{began: time.Now(), isGrowing: len(c.lanes) < end}
}

func (c *Chain) addLane(shard int) error {
	open, err := c.opening(shard)
	if err != nil {
		return err
	}
	session, _, err := c.workers.Supervisor(shard).Open(c.ctx, &workerpb.Request{Kind: &workerpb.Request_OpenTransform{OpenTransform: open}})
	if err != nil {
		return err
	}
	added := &lane{shard: shard, session: session}
	c.mutex.Lock()
	c.lanes = append(c.lanes, added)
	c.mutex.Unlock()
	c.feed(added)
	return nil
}

func (l *lane) release(held uint64) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.released = append(l.released, held)
}

func (l *lane) takeReleased() []uint64 {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	released := l.released
	l.released = nil
	return released
}
