package dropping

import (
	"context"
	"maps"
	"slices"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/keyed/instances"
)

// A global window starts afresh at the firing that follows its failure, in all its aggregates. One in another runtime has
// by then gone on with the rest of the step. But a spoiled slot gives no row and reaches no window function, so nothing
// of that shows, and a further round can empty the slot and do the rest again.

const (
	// After a failure a round takes firstStride firings of the slot, and more as it fares well. So what is done again
	// stays in proportion to what is done.
	firstStride  = 16
	strideGrowth = 4
	// A slot that has failed before any firing in so many rounds running is expected to go on failing.
	failuresBeforeGuess = 2
)

// A backlog is what one slot has left of a step.
type backlog struct {
	left []operation
	// The round has the first sent operations. Those from tail on are not followed by one that empties the slot.
	sent, tail int
	// stride is 0 for no limit.
	stride int
	// streak counts the latest failures that came with no result between them.
	streak int
}

func (g *gate) applyInRounds(ctx context.Context, step *aggregate.Step) (aggregate.Results, error) {
	backlogs := map[aggregate.Slot]*backlog{}
	for run := range step.Runs() {
		for i, slot := range run.Slots {
			if backlogs[slot] == nil {
				backlogs[slot] = &backlog{}
			}
			backlogs[slot].left = append(backlogs[slot].left, operation{run.First + i, run.Op, slot, run.Operands[i]})
		}
	}
	var rounds []aggregate.Results
	for {
		maps.DeleteFunc(backlogs, g.revive)
		if len(backlogs) == 0 {
			break
		}
		results, err := g.nextRound(ctx, step, backlogs)
		if err != nil {
			return aggregate.Results{}, err
		}
		rounds = append(rounds, results)
	}
	if len(rounds) == 1 {
		return rounds[0], nil
	}
	return instances.InterleaveResults(rounds)
}

// revive drops a spoiled slot's rows, and has it emptied in place of its firings until it gets a row. It reports
// whether nothing is left.
func (g *gate) revive(slot aggregate.Slot, b *backlog) bool {
	skipped := 0
	for i := 0; g.slots[slot] != sound && i < len(b.left); i++ {
		switch o := &b.left[i]; {
		case o.op == aggregate.OpEmit || o.op == aggregate.OpClear:
			o.op = aggregate.OpClear
			g.slots[slot] = revived
		case o.op == aggregate.OpAdd && g.slots[slot] == spoiled:
			skipped++
		case o.op == aggregate.OpFree:
			b.streak = 0
			delete(g.slots, slot)
		default:
			delete(g.slots, slot)
		}
	}
	b.left = b.left[skipped:]
	return len(b.left) == 0
}

// nextRound tests a guess if any slot calls for one.
func (g *gate) nextRound(ctx context.Context, step *aggregate.Step, backlogs map[aggregate.Slot]*backlog) (aggregate.Results, error) {
	var operations []operation
	for _, b := range backlogs {
		if b.streak >= failuresBeforeGuess {
			operations = b.offerGuess(operations, !g.hasWindowFunction)
		}
	}
	isGuess := operations != nil
	for _, b := range backlogs {
		if !isGuess {
			operations = append(operations, b.offer()...)
		}
	}
	results, err := g.send(ctx, step, operations)
	if err != nil {
		return results, err
	}
	failures := map[aggregate.Slot][]*aggregate.Error{}
	for _, failure := range results.Failures {
		_, slot, _ := step.At(failure.Position)
		failures[slot] = append(failures[slot], failure)
	}
	results.Failures = nil
	if isGuess {
		results = aggregate.Results{}
	}
	for slot, b := range backlogs {
		var kept []*aggregate.Error
		var isSpoiled bool
		switch {
		case !isGuess:
			kept, isSpoiled = b.accept(failures[slot])
		case b.streak >= failuresBeforeGuess:
			kept, isSpoiled = b.acceptGuess(failures[slot])
		}
		if isSpoiled {
			g.slots[slot] = spoiled
		}
		results.Failures = append(results.Failures, kept...)
	}
	slices.SortStableFunc(results.Failures, func(a, b *aggregate.Error) int { return a.Position - b.Position })
	return results, nil
}

func (g *gate) send(ctx context.Context, step *aggregate.Step, operations []operation) (aggregate.Results, error) {
	slices.SortStableFunc(operations, func(a, b operation) int { return a.at - b.at })
	next := instances.NewRewrite(step)
	for _, o := range operations {
		next.Append(o.at, o.op, o.slot, o.operand)
	}
	return next.Apply(ctx, g.Instance, step.Args(), step.Keys())(ctx)
}

// offer returns the operations for a round. A purge after a firing that the slot has outlived must wait for the next:
// it would let results through before those that have to be made again.
func (b *backlog) offer() []operation {
	b.tail = 0
	outlived := 0
	for b.sent = 0; b.sent < len(b.left) && (b.stride == 0 || outlived < b.stride); b.sent++ {
		next := b.sent + 1
		switch o := b.left[b.sent]; {
		case o.empties() && outlived > 0:
			return b.left[:b.sent]
		case o.empties():
			b.tail = next
		case o.op == aggregate.OpEmit && next < len(b.left) && !b.left[next].empties():
			outlived++
		}
	}
	return b.left[:b.sent]
}

// accept takes the slot's failures in a round, and returns those that count.
func (b *backlog) accept(failures []*aggregate.Error) (kept []*aggregate.Error, isSpoiled bool) {
	tail := b.left[b.tail:b.sent]
	first := slices.IndexFunc(failures, func(f *aggregate.Error) bool { return len(tail) > 0 && f.Position >= tail[0].at })
	if first < 0 {
		b.left = b.left[b.sent:]
		b.stride = min(b.stride*strideGrowth, len(b.left))
		b.streak = 0
		return failures, false
	}
	failed := slices.IndexFunc(tail, func(o operation) bool { return o.at == failures[first].Position })
	if slices.ContainsFunc(tail[:failed], isEmit) {
		b.streak = 0
	}
	b.streak++
	b.stride = firstStride
	b.left = b.left[b.tail+failed:]
	return failures[:first+1], true
}

func isEmit(o operation) bool { return o.op == aggregate.OpEmit }

// offerGuess guesses that the slot fails before each of its next firings, and so empties it at each. That saves
// a round for each failure. A window function could not take a call back, so it gets none.
func (b *backlog) offerGuess(operations []operation, emits bool) []operation {
	operations = append(operations, b.left[0]) // It empties the slot.
	firings := 0
	for b.sent = 1; b.sent < len(b.left) && firings < b.stride && !b.left[b.sent].empties(); b.sent++ {
		o := b.left[b.sent]
		if emits || !isEmit(o) {
			operations = append(operations, o)
		}
		if isEmit(o) {
			o.op = aggregate.OpClear
			operations = append(operations, o)
			firings++
		}
	}
	return operations
}

// acceptGuess keeps the failures for as long as the guess has held.
func (b *backlog) acceptGuess(failures []*aggregate.Error) (kept []*aggregate.Error, isSpoiled bool) {
	held := 0
	for i := 1; i < b.sent; i++ {
		if !isEmit(b.left[i]) {
			continue
		}
		hasRows := i > held+1
		if !hasRows || len(failures) == 0 || failures[0].Position > b.left[i].at {
			break
		}
		kept = append(kept, failures[0])
		for len(failures) > 0 && failures[0].Position <= b.left[i].at {
			failures = failures[1:]
		}
		held = i
	}
	if len(kept) == b.stride {
		b.stride *= strideGrowth
	} else {
		b.streak = 0
		b.stride = firstStride
	}
	b.left = b.left[held:]
	return kept, held > 0
}
