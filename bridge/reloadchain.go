package bridge

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/bridge/internal/fused"
	"github.com/transom/transom/engine/transform"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/fusion"
)

// A replaceableChain is the chain that a stage has. It forwards to that of the present edition.
type replaceableChain struct {
	deployment *deployment
	current    atomic.Pointer[fused.Chain]
	// links has the first function, and those that it has absorbed.
	links []link
}

// A link says how a row function opens: on count shards, from the plan's own on.
type link struct {
	firstCtx          context.Context
	plan              transform.Plan
	count, mostShards int
}

func (r transformRuntime) open(ctx context.Context, plan transform.Plan, count, mostShards int) (fusion.Chain, error) {
	c := &replaceableChain{deployment: r.python.deployment(plan.Host), links: []link{{ctx, plan, count, mostShards}}}
	err := c.deployment.open(ctx, c, func(current *edition) error {
		chain, err := current.openChain(ctx, c.links[0])
		c.current.Store(chain)
		return err
	})
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (c *replaceableChain) Type() arrow.DataType    { return c.current.Load().Type() }
func (c *replaceableChain) Hint() arrow.DataType    { return c.current.Load().Hint() }
func (c *replaceableChain) Lend(readers []any) bool { return c.current.Load().Lend(readers) }

func (c *replaceableChain) Absorb(ctx context.Context, next fusion.Chain) (bool, error) {
	other, isPython := next.(*replaceableChain)
	if !isPython {
		return false, nil
	}
	absorbed, err := c.current.Load().Absorb(ctx, other.current.Load())
	if absorbed {
		other.deployment.remove(other)
		c.links = append(c.links, other.links...)
	}
	return absorbed, err
}

func (c *replaceableChain) Start(ctx context.Context, args arrow.Record, times []int64) func(context.Context) (fusion.Pass, error) {
	return c.current.Load().Start(ctx, args, times)
}

func (c *replaceableChain) Close(ctx context.Context) error {
	c.deployment.remove(c)
	return c.current.Load().Close(ctx)
}

// reopen fuses the functions as they were, since the stages around them are built for that.
func (c *replaceableChain) reopen(ctx context.Context, next *edition) (successor, error) {
	chain, err := next.openChain(withValuesOf(ctx, c.links[0].firstCtx), c.links[0])
	if err != nil {
		return nil, err
	}
	s := &chainSuccessor{Chain: chain, of: c}
	for _, follower := range c.links[1:] {
		other, err := next.openChain(withValuesOf(ctx, follower.firstCtx), follower)
		if err != nil {
			return s, err
		}
		if err := chain.Join(ctx, other); err != nil {
			return s, errors.Join(err, other.Close(ctx))
		}
	}
	return s, chain.Succeed(c.current.Load(), checkType)
}

type chainSuccessor struct {
	*fused.Chain
	of *replaceableChain
}

func (*chainSuccessor) inherit(context.Context) error { return nil }

func (s *chainSuccessor) swap() { s.Chain = s.of.current.Swap(s.Chain) }

// checkType refuses a result of another type than the job was built for. Either is nil if there is none.
func checkType(function string, before, now arrow.DataType) error {
	if arrow.TypeEqual(before, now) {
		return nil
	}
	describe := func(t arrow.DataType) string {
		if t == nil || dynamic.Is(t) {
			return "no declared type"
		}
		return fmt.Sprint("the type ", t)
	}
	return fmt.Errorf("%s: its results had %s, and now have %s; keep its annotation and declared type as they were, or restart the job", function, describe(before), describe(now))
}
