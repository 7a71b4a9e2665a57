package keyed

import (
	"sync/atomic"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/keyed/keys"
	"github.com/transom/transom/internal/paged"
)

// A slotPool hands out slots so that slot % shards is the shard of its key, and each shard's are dense.
// A freed slot is reused only once the step that freed it is acknowledged, so that until then an
// error can still be traced to its key.
type slotPool struct {
	shards []shardSlots
	// freed has the freed slots of each step that was not yet recycled, then those of the step being built.
	freed [][]aggregate.Slot
	// acknowledged counts the first steps in freed that have succeeded.
	acknowledged atomic.Int64
}

type shardSlots struct {
	// next has never been used.
	next     aggregate.Slot
	recycled paged.Array[aggregate.Slot]
}

func (p *slotPool) init(shards int) {
	p.shards = make([]shardSlots, max(shards, 1))
	for i := range p.shards {
		p.shards[i].next = aggregate.Slot(i)
	}
	p.freed = [][]aggregate.Slot{nil}
}

func (p *slotPool) take(identity string) aggregate.Slot {
	shard := &p.shards[keys.Shard(identity, len(p.shards))]
	if shard.recycled.Len() > 0 {
		return shard.recycled.Pop()
	}
	slot := shard.next
	shard.next += aggregate.Slot(len(p.shards))
	return slot
}

func (p *slotPool) free(slot aggregate.Slot) {
	last := len(p.freed) - 1
	p.freed[last] = append(p.freed[last], slot)
}

func (p *slotPool) endStep() { p.freed = append(p.freed, nil) }

// recycle makes the slots that acknowledged steps freed available, and calls recycled for each.
func (p *slotPool) recycle(recycled func(aggregate.Slot)) {
	done := p.acknowledged.Swap(0)
	for _, slots := range p.freed[:done] {
		for _, slot := range slots {
			p.shards[int(slot)%len(p.shards)].recycled.Push(slot)
			recycled(slot)
		}
	}
	p.freed = append(p.freed[:0], p.freed[done:]...)
}
