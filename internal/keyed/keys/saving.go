package keys

import (
	"context"
	"maps"
	"slices"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/checkpoint/gocodec"
)

// A key's state is stored under its identity, after one of these.
const (
	RecordPrefix = "k"
	statePrefix  = "s"
)

// savedTogether is how many keys go into one snapshot.
const savedTogether = 4096

// A Keeper holds the state of slots, as an aggregate.Instance does.
type Keeper interface {
	Snapshot(ctx context.Context, slots []aggregate.Slot) (aggregate.Snapshot, error)
	Restore(ctx context.Context, slots []aggregate.Slot, snapshot aggregate.Snapshot) error
}

type changes struct {
	flags   []changeFlags // by ID
	touched []ID
	// removed holds the identities of saved keys that are gone.
	removed []string
	moved   []move
	former  formerKeys
}

// A move gives a stored value another key.
type move struct {
	from, to string
	value    []byte
}

type changeFlags struct{ touched, saved bool }

// Track makes the table remember which keys a checkpoint must save. Lookup touches its keys.
func (t *Table) Track() { t.changes = &changes{former: newFormerKeys()} }

// Touch notes that a key's state has changed.
func (t *Table) Touch(id ID) {
	c := t.changes
	if c == nil {
		return
	}
	c.flags = Grow(c.flags, int(id)+1)
	if !c.flags[id].touched {
		c.flags[id].touched = true
		c.touched = append(c.touched, id)
	}
}

func (t *Table) noteRemoval(id ID) {
	if c := t.changes; c != nil && c.flags[id].saved {
		c.flags[id].saved = false
		c.removed = append(c.removed, *t.identities.At(id))
	}
}

// A record is one key in a checkpoint. Its field names are part of the stored format.
type record[State any] struct {
	cells string
	state State
	slots []savedSlot
}

type savedSlot struct {
	// accumulators has a blob for each of names.
	names        []string
	accumulators [][]byte
	window       []byte
}

func (s savedSlot) isDamaged() bool {
	return len(s.names) != len(s.accumulators) || len(slices.Compact(slices.Sorted(slices.Values(s.names)))) != len(s.names)
}

// Save writes the keys that have changed. describe gives a key's state and slots, or false if it has none.
func Save[State any](ctx context.Context, t *Table, instance Keeper, to *checkpoint.Changes, describe func(ID) (State, []aggregate.Slot, bool)) error {
	codec, err := gocodec.New[record[State]]()
	if err != nil {
		return err
	}
	c := t.changes
	for _, m := range c.moved {
		to.Put(m.from, nil)
		to.Put(m.to, m.value)
	}
	for _, identity := range c.removed {
		to.Put(RecordPrefix+identity, nil)
	}
	parts := slices.Collect(slices.Chunk(c.touched, savedTogether))
	if parts == nil { // A window function's state may change with no key touched, so there is always one snapshot.
		parts = [][]ID{nil}
	}
	s := saver[State]{table: t, instance: instance, to: to, describe: describe, codec: codec}
	for _, part := range parts {
		if err := s.save(ctx, part); err != nil {
			return err
		}
	}
	c.touched = c.touched[:0]
	c.removed = nil
	c.moved = nil
	return nil
}

type saver[State any] struct {
	table    *Table
	instance Keeper
	to       *checkpoint.Changes
	describe func(ID) (State, []aggregate.Slot, bool)
	codec    gocodec.Codec[record[State]]
}

// save writes some keys, with one snapshot.
func (s saver[State]) save(ctx context.Context, touched []ID) error {
	t := s.table
	var ids []ID
	var records []record[State]
	var slots []aggregate.Slot
	for _, id := range touched {
		state, own, has := s.describe(id)
		if has {
			ids = append(ids, id)
			records = append(records, record[State]{t.storedCells(id), state, make([]savedSlot, len(own))})
			slots = append(slots, own...)
		} else if t.changes.flags[id].saved {
			s.to.Put(RecordPrefix+t.Identity(id), nil)
		}
		t.changes.flags[id] = changeFlags{saved: has}
	}
	snapshot, err := s.instance.Snapshot(ctx, slots)
	if err != nil {
		return err
	}
	for key, blob := range snapshot.Keys {
		s.to.Put(statePrefix+key, blob)
	}
	names := slices.Sorted(maps.Keys(snapshot.Accumulators))
	next := 0
	for i, r := range records {
		for n := range r.slots {
			r.slots[n] = slotOf(snapshot, names, next)
			next++
		}
		value, err := s.codec.Save(&r)
		if err != nil {
			return err
		}
		s.to.Put(RecordPrefix+t.Identity(ids[i]), value)
	}
	return nil
}

func slotOf(snapshot aggregate.Snapshot, names []string, at int) savedSlot {
	slot := savedSlot{names: slices.Clone(names)}
	for _, name := range names {
		slot.accumulators = append(slot.accumulators, snapshot.Accumulators[name][at])
	}
	if snapshot.Windows != nil {
		slot.window = snapshot.Windows[at]
	}
	return slot
}

// storedCells is empty if the identity gives the key back.
func (t *Table) storedCells(id ID) string {
	if t.exact == nil {
		return ""
	}
	return t.Cells(id)
}
