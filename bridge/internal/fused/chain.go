// Package fused runs neighbouring Python row functions as one pass over each batch: in the host if all compile, and
// otherwise in parts, in whichever workers are free. The values stay where they were made until an aggregate reads them.
package fused

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/bridge/internal/recovery"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/transform"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/fusion"
	"github.com/transom/transom/proto/workerpb"
)

// A Function is an open row function.
type Function struct {
	Label string
	Role  transform.Role
	// Args and Rejects are as in its plan.
	Args    *arrow.Schema
	Rejects bool
	// Type is that of its values, and Hint is as for a fusion.Chain.
	Type, Hint arrow.DataType
	// Opened is the first worker's answer.
	Opened *workerpb.Reply
	// Describe returns the request that opens it on a shard.
	Describe func(shard int) (*workerpb.OpenTransform, error)
	// Note adds to its arguments what the worker has asked for.
	Note func(arrow.Record) arrow.Record
	// Decode reads its values.
	Decode func(*workerpb.Rows) (arrow.Array, error)
}

func (f *Function) replacesRows() bool { return f.Role == transform.Map || f.Role == transform.FlatMap }
func (f *Function) acts() bool         { return f.Opened.Conduct.Acts }

// Workers are those of one Python in one run.
type Workers interface {
	Supervisor(shard int) *recovery.Supervisor
	// Runs reports whether a function is one of theirs.
	Runs(function any) bool
}

// A Chain is a fusion.Chain.
type Chain struct {
	host      *aggregate.Host
	workers   Workers
	functions []*Function
	// lent is set if the objects that come out are lent, and isRead if any function reads them then.
	lent, isRead bool
	readers      []any
	// leader is the chain that has absorbed this one, or nil.
	leader *Chain
	// readerShards is how many shards read them, and fields what they read. Until the first step both are unset, and
	// the firstShards that the chain opened with are taken to read.
	readerShards atomic.Int64
	firstShards  int64
	fields       atomic.Pointer[string]
	// heldBytes is the size of the input whose objects the workers hold.
	heldBytes atomic.Int64

	starting sync.Once
	// hosting is nil unless the chain compiles.
	hosting *hosting
	pool
}

// New returns the chain of a function that is open in the given sessions, which are those of the shards from first on.
func New(host *aggregate.Host, workers Workers, function *Function, first int, sessions []*recovery.Session, mostShards int) *Chain {
	c := &Chain{host: host, workers: workers, functions: []*Function{function}}
	c.mostLanes = mostShards
	c.ctx, c.cancel = context.WithCancel(context.Background())
	for i, session := range sessions {
		c.lanes = append(c.lanes, &lane{shard: first + i, session: session})
	}
	c.firstShards = int64(len(sessions))
	return c
}

// Type implements fusion.Chain.
func (c *Chain) Type() arrow.DataType { return c.functions[0].Type }

// Hint implements fusion.Chain.
func (c *Chain) Hint() arrow.DataType { return c.functions[0].Hint }

// givesObjects reports whether the rows that come out are values of no declared type that a function has made.
func (c *Chain) givesObjects() bool {
	for _, f := range slices.Backward(c.functions) {
		if f.replacesRows() {
			return dynamic.Is(f.Type) && f.Opened.Conduct.Fuses
		}
	}
	return false
}

func (c *Chain) canRerun() bool { return !slices.ContainsFunc(c.functions, (*Function).acts) }

func (c *Chain) spreads() bool {
	return !slices.ContainsFunc(c.functions, func(f *Function) bool { return !f.Opened.Conduct.Spreads })
}

// Absorb implements fusion.Chain.
func (c *Chain) Absorb(ctx context.Context, next fusion.Chain) (bool, error) {
	other, isPython := next.(*Chain)
	if !isPython || other.workers != c.workers || !c.admits(other.functions[0]) {
		return false, nil
	}
	err := c.Join(ctx, other)
	return err == nil, err
}

// Join is Absorb with no questions asked.
func (c *Chain) Join(ctx context.Context, other *Chain) error {
	c.functions = append(c.functions, other.functions[0])
	for _, lane := range c.lanes {
		open, err := c.opening(lane.shard)
		if err == nil {
			err = lane.session.Reopen(ctx, &workerpb.Request{Kind: &workerpb.Request_OpenTransform{OpenTransform: open}})
		}
		if err != nil {
			return err
		}
	}
	other.leader = c
	for _, lane := range other.lanes {
		lane.session.Abandon()
	}
	return nil
}

// admits keeps out what must wait for the host to read the times: the splits are merged by those, and a bad one drops its row.
func (c *Chain) admits(next *Function) bool {
	isTimed := slices.ContainsFunc(c.functions, func(f *Function) bool { return f.Role == transform.Time })
	if isTimed && (next.acts() || next.Role == transform.Time) {
		return false
	}
	return c.givesObjects() && next.Opened.Conduct.Fuses
}

// opening returns the request that opens the whole chain on a shard.
func (c *Chain) opening(shard int) (*workerpb.OpenTransform, error) {
	all := make([]*workerpb.OpenTransform, len(c.functions))
	for i, f := range c.functions {
		var err error
		if all[i], err = f.Describe(shard); err != nil {
			return nil, err
		}
	}
	all[0].Followers = all[1:]
	return all[0], nil
}

// Lend implements fusion.Chain.
func (c *Chain) Lend(readers []any) bool {
	c.lent = c.givesObjects() && !slices.ContainsFunc(readers, func(reader any) bool { return !c.workers.Runs(reader) })
	c.isRead = len(readers) > 0
	c.readers = readers
	return c.lent
}

// Start implements fusion.Chain.
func (c *Chain) Start(ctx context.Context, args arrow.Record, times []int64) func(context.Context) (fusion.Pass, error) {
	c.starting.Do(func() {
		c.hosting = newHosting(c.functions)
		c.startPool()
	})
	in := input{args: args}
	if slices.ContainsFunc(c.functions, func(f *Function) bool { return f.Opened.Conduct.TakesTime }) {
		in.times = times
	}
	start := c.send
	if c.hosting != nil {
		start = c.startInHost
	}
	wait := start(ctx, in)
	return func(ctx context.Context) (fusion.Pass, error) {
		parts, err := wait(ctx)
		if err != nil {
			return nil, err
		}
		return c.merge(parts, int(args.NumRows()))
	}
}

// Close implements fusion.Chain.
func (c *Chain) Close(ctx context.Context) (err error) {
	c.cancel()
	c.goroutines.Wait()
	for _, lane := range c.lanes {
		err = errors.Join(err, lane.session.Close(ctx))
	}
	return err
}
