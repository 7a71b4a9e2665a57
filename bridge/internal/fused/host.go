package fused

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/transom/transom/bridge/internal/compiled"
	"github.com/transom/transom/bridge/internal/machine"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/panics"
)

// Once most of judgedRows rows have left, restFactor times as many go straight to the workers.
const (
	judgedRows = 1024
	restFactor = 16
)

// A hosting is the state of a chain that compiles.
type hosting struct {
	// runners and heaps are spare ones.
	runners, heaps sync.Pool
	// differs is set for good if Python gives another answer.
	differs atomic.Bool
	sampling

	mutex sync.Mutex
	// tried and left count rows since the last judgement, and resting those that are still to be passed over.
	tried, left, resting int
}

// newHosting returns nil unless every function compiles.
func newHosting(functions []*Function) *hosting {
	first := newRunner(functions)
	if first == nil {
		return nil
	}
	h := &hosting{}
	h.runners.New = func() any { return newRunner(functions) }
	h.heaps.New = func() any { return machine.NewHeap() }
	h.runners.Put(first)
	return h
}

// takes reports whether the host should try some rows.
func (h *hosting) takes(rows int) bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	isResting := h.resting > 0
	h.resting = max(0, h.resting-rows)
	return !isResting && !h.differs.Load()
}

func (h *hosting) judge(tried, left int) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.tried += tried
	h.left += left
	if h.tried < judgedRows {
		return
	}
	if 2*h.left > h.tried {
		h.resting = restFactor * h.tried
	}
	h.tried, h.left = 0, 0
}

// startInHost is send for a chain that compiles. Batches run side by side.
func (c *Chain) startInHost(ctx context.Context, in input) func(context.Context) ([]*part, error) {
	rows := int(in.args.NumRows())
	if !c.hosting.takes(rows) {
		c.report(0, rows, 0)
		return c.send(ctx, in)
	}
	columns.CountNulls(in.args)
	var parts []*part
	done := make(chan error, 1)
	c.goroutines.Go(func() {
		done <- panics.Guard(func() (err error) {
			either, cancel := c.whileOpen(ctx)
			defer cancel()
			parts, err = c.runInHost(either, in)
			return err
		})
	})
	return func(ctx context.Context) ([]*part, error) {
		if err := await(ctx, done); err != nil {
			return nil, err
		}
		return parts, nil
	}
}

func (c *Chain) runInHost(ctx context.Context, in input) ([]*part, error) {
	began := time.Now()
	heap := c.hosting.heaps.Get().(*machine.Heap)
	own, left := c.hosting.run(in, heap, c.givesObjects() && !c.lent, c.lent && c.isRead)
	own.input, own.heap = in, heap
	took := time.Since(began)
	c.hosting.judge(len(own.rows)+len(left), len(left))
	if err := c.sample(ctx, own); err != nil {
		return nil, err
	}
	if c.hosting.differs.Load() {
		c.report(0, len(own.rows)+len(left), took)
		return c.send(ctx, in)(ctx)
	}
	c.report(len(own.rows), len(left), took)
	if left == nil {
		return []*part{own}, nil
	}
	rest, err := in.take(left)
	if err != nil {
		return nil, err
	}
	parts, err := c.send(ctx, rest)(ctx)
	return append(parts, own), err
}

func (h *hosting) run(in input, heap *machine.Heap, spells, isRead bool) (p *part, left []uint32) {
	r := h.runners.Get().(*runner)
	p, left = r.run(in, heap, spells, isRead)
	h.runners.Put(r)
	return p, left
}

// recycle takes back the memory of a part whose objects are needed no more.
func (h *hosting) recycle(p *part) {
	if p.heap != nil {
		p.heap.Reset()
		h.heaps.Put(p.heap)
	}
}

func (c *Chain) report(ran, fellBack int, took time.Duration) {
	for _, f := range c.functions {
		compiled.Report(c.host, f.Label, ran, fellBack, 0)
	}
	c.host.Spend(c.label()+" (compiled)", took)
}

func (c *Chain) label() string {
	labels := make([]string, len(c.functions))
	for i, f := range c.functions {
		labels[i] = f.Label
		if file, name, _ := strings.Cut(f.Label, ":"); i > 0 && strings.HasPrefix(labels[0], file+":") {
			labels[i] = name
		}
	}
	return strings.Join(labels, ", ")
}
