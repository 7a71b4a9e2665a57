// Package keyed is the runtime under every operator that keeps state by key. The operator decides what
// a row means, and keeps no table, heap or expiry of its own.
//
// State goes in one of four places:
//
//   - What the host knows of a key is the K of a [Store].
//   - What it knows of one of the key's slots, such as a window's bounds, is the S.
//   - Accumulators are in the aggregate.Instance, under the slot's number. Steps reach them.
//   - What must happen at some time is a timer on a slot, or a row in a [Waiting].
//
// For each batch an operator calls [Store.Lookup], takes and frees slots while it appends operations to
// Ops, serves the timers that are due, and gives what [Store.Build] returns to the [Dispatch] of [Run].
// [Save] and [Load] ask it only for the stored form of one key. A [Single] is the shorter way for an
// operator whose keys have one slot each.
package keyed

import (
	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/keyed/keys"
	"github.com/transom/transom/internal/keyed/timers"
	"github.com/transom/transom/internal/paged"
)

// An ID numbers a key. It holds until the next Lookup, and after that for as long as the key has a slot or is remembered.
type ID = keys.ID

// Config is what a run decides about a Store.
type Config struct {
	// Keys is nil, or has no fields, if all rows have one key.
	Keys *arrow.Schema
	// Shards is the most that the operator's instance will have.
	Shards int
	// Durable is set if Save or Load will be called.
	Durable bool
	// FormerKeys is set if a checkpoint may hold keys that a Python function gave in the first release.
	FormerKeys bool
}

// Rules are what an operator decides about a Store. The zero value serves most.
type Rules[K, S any] struct {
	// Fresh is the state of a new key.
	Fresh K
	// Remembers reports whether a key with no slot must still be kept. If it is nil, none is.
	// A key that is not kept is forgotten at once.
	Remembers func(ID, *K) bool
	// Window describes a slot's window in a function's failure. It is nil if slots are not windows.
	Window func(*S) string
}

// A Store holds the keys of one operator, each with a state K, and their slots, each with a state S.
// One goroutine owns it; see Acknowledge for the exception.
type Store[K, S any] struct {
	// Ops is the step that is being built.
	Ops aggregate.StepBuilder
	// Timers is by slot. Freeing a slot deletes its timer. Timers are not saved: loading a key sets its own again.
	Timers timers.Queue

	config Config
	rules  Rules[K, S]
	table  *keys.Table
	pool   slotPool
	// These are by ID and by slot. A number in the same entry as a state would be padded to eight bytes.
	keys       paged.Array[K]
	slots      paged.Array[S]
	slotCounts paged.Array[int32] // how many of a key's slots are not yet recycled
	owners     paged.Array[ID]
	// idle holds keys that may have nothing left. They are forgotten between batches, since the
	// rest of a batch still refers to them.
	idle paged.Array[ID]
	// ids is what Lookup last returned.
	ids []ID
	// fired has the key of each of the step's firings, unless they come from Emit.
	fired []ID
	size  stepSize
	// fetched only keeps the loads of Fetch from being optimised away.
	fetched K
}

// New returns a store with no keys.
func New[K, S any](config Config, rules Rules[K, S]) *Store[K, S] {
	s := &Store[K, S]{config: config, rules: rules, table: keys.NewTable(config.Keys)}
	s.pool.init(config.Shards)
	s.size.resultBytes.Store(firstResultBytes)
	if config.Durable {
		s.table.Track()
	}
	return s
}

// Lookup starts a batch, which may have no rows. It forgets the keys that have nothing left, and returns
// the key of each row, in a slice that its next call overwrites. record is nil if all rows have one key.
func (s *Store[K, S]) Lookup(record arrow.Record, rows int) []ID {
	s.Recycle()
	for s.idle.Len() > 0 {
		s.forgetIfUnused(s.idle.Pop())
	}
	s.ids = s.ids[:0]
	if rows > 0 {
		s.ids = s.table.Lookup(s.ids, record, rows)
		s.admit()
	}
	return s.ids
}

// admit gives a state to the keys that the table has gained. They last only if they get a slot or are remembered.
func (s *Store[K, S]) admit() {
	for _, id := range s.table.TakeAdded() {
		s.keys.Cover(id)
		s.slotCounts.Cover(id)
		*s.keys.At(id) = s.rules.Fresh
		s.idle.Push(id)
	}
}

func (s *Store[K, S]) forgetIfUnused(id ID) {
	key := s.keys.At(id)
	if *s.slotCounts.At(id) > 0 || s.rules.Remembers != nil && s.rules.Remembers(id, key) {
		return
	}
	*key = s.rules.Fresh
	s.table.Remove(id)
}

// Review has the next Lookup ask again whether a key is remembered. Freeing its last slot does that too.
func (s *Store[K, S]) Review(id ID) { s.idle.Push(id) }

// Key returns a key's state. The pointer holds until the next Lookup.
func (s *Store[K, S]) Key(id ID) *K { return s.keys.At(id) }

// Fetch brings the states of some keys into the processor's cache together, so that their misses overlap.
func (s *Store[K, S]) Fetch(ids []ID) {
	for _, id := range ids {
		s.fetched = *s.keys.At(id)
	}
}

// Span is one more than the greatest ID, and so the most keys that there have been at once.
func (s *Store[K, S]) Span() int { return s.keys.Len() }

// Touch has the next Save write a key. Lookup touches the keys of its rows.
func (s *Store[K, S]) Touch(id ID) { s.table.Touch(id) }

// Record returns keys as columns.
func (s *Store[K, S]) Record(ids ...ID) arrow.Record { return s.table.Record(ids...) }

// DescribeKey writes a key for a message.
func (s *Store[K, S]) DescribeKey(id ID) string { return s.table.Describe(id) }

// Take gives a key an empty slot, on the key's shard.
func (s *Store[K, S]) Take(id ID, state S) aggregate.Slot {
	slot := s.pool.take(s.table.Identity(id))
	s.slots.Cover(slot)
	s.owners.Cover(slot)
	*s.slots.At(slot) = state
	*s.owners.At(slot) = id
	*s.slotCounts.At(id)++
	return slot
}

// Slot returns a slot's state. The pointer holds until the next Take.
func (s *Store[K, S]) Slot(slot aggregate.Slot) *S { return s.slots.At(slot) }

// Owner returns a slot's key.
func (s *Store[K, S]) Owner(slot aggregate.Slot) ID { return *s.owners.At(slot) }

// Free gives up a slot, which the step being built must leave empty. The slot keeps its state and its
// key until that step is acknowledged.
func (s *Store[K, S]) Free(slot aggregate.Slot) {
	s.Timers.Delete(slot)
	s.pool.free(slot)
}

// Recycle lets Take reuse the slots that acknowledged steps have freed. Lookup calls it, and so should
// an operator between the steps of a batch that may take and free any number.
func (s *Store[K, S]) Recycle() {
	s.pool.recycle(func(slot aggregate.Slot) {
		id := *s.owners.At(slot)
		count := s.slotCounts.At(id)
		*count--
		if *count == 0 {
			s.idle.Push(id)
		}
	})
}

// Describe returns the key and window of a slot that an unacknowledged step has used.
func (s *Store[K, S]) Describe(slot aggregate.Slot) (key, window string) {
	if s.rules.Window != nil {
		window = s.rules.Window(s.Slot(slot))
	}
	return s.DescribeKey(s.Owner(slot)), window
}
