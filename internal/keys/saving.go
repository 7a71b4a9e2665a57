package keys

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/cells"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/gocodec"
)

// A key's state is stored under its identity, after one of these.
const (
	RecordPrefix = "k"
	statePrefix  = "s"
)

// savedTogether is how many keys go into one snapshot.
const savedTogether = 4096

type changes struct {
	flags   []changeFlags // by ID
	touched []ID
	// removed holds the identities of saved keys that are gone.
	removed []string
}

type changeFlags struct{ touched, saved bool }

// Track makes the table remember which keys a checkpoint must save. Lookup touches its keys.
func (t *Table) Track() { t.changes = &changes{} }

// Touch notes that a key's state has changed.
func (t *Table) Touch(id ID) {
	if c := t.changes; c != nil {
		if c.flags = Grow(c.flags, int(id)+1); !c.flags[id].touched {
			c.flags[id].touched, c.touched = true, append(c.touched, id)
		}
	}
}

func (t *Table) noteRemoval(id ID) {
	if c := t.changes; c != nil && c.flags[id].saved {
		c.flags[id].saved, c.removed = false, append(c.removed, t.identities[id])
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
func Save[State any](ctx context.Context, t *Table, instance aggregate.Instance, to *checkpoint.Changes, describe func(ID) (State, []aggregate.Slot, bool)) error {
	codec, err := gocodec.New[record[State]]()
	if err != nil {
		return err
	}
	c := t.changes
	for _, identity := range c.removed {
		to.Put(RecordPrefix+identity, nil)
	}
	// A window function's state may change with no key touched, so there is always one snapshot.
	for first, touched := true, c.touched; first || len(touched) > 0; first, touched = false, touched[min(savedTogether, len(touched)):] {
		var ids []ID
		var records []record[State]
		var slots []aggregate.Slot
		for _, id := range touched[:min(savedTogether, len(touched))] {
			state, own, has := describe(id)
			if has {
				ids, records, slots = append(ids, id), append(records, record[State]{t.exact[id], state, make([]savedSlot, len(own))}), append(slots, own...)
			} else if c.flags[id].saved {
				to.Put(RecordPrefix+t.identities[id], nil)
			}
			c.flags[id] = changeFlags{saved: has}
		}
		snapshot, err := instance.Snapshot(ctx, slots)
		if err != nil {
			return err
		}
		for key, blob := range snapshot.Keys {
			to.Put(statePrefix+key, blob)
		}
		names, next := slices.Sorted(maps.Keys(snapshot.Accumulators)), 0
		for i, r := range records {
			for n := range r.slots {
				r.slots[n], next = slotOf(snapshot, names, next), next+1
			}
			value, err := codec.Save(&r)
			if err != nil {
				return err
			}
			to.Put(RecordPrefix+t.identities[ids[i]], value)
		}
	}
	c.touched, c.removed = c.touched[:0], nil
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

// Load reads what Save wrote. adopt takes a key's state, and returns new slots in place of its old ones.
func Load[State any](ctx context.Context, t *Table, instance aggregate.Instance, from map[string][]byte, adopt func(ID, State) ([]aggregate.Slot, error)) error {
	codec, err := gocodec.New[record[State]]()
	if err != nil {
		return err
	}
	checker := cells.NewChecker(t.schema)
	for part := range slices.Chunk(slices.Sorted(maps.Keys(from)), savedTogether) {
		snapshot := aggregate.Snapshot{Accumulators: map[string][][]byte{}, Keys: map[string][]byte{}}
		var slots []aggregate.Slot
		for _, key := range part {
			if identity, ok := strings.CutPrefix(key, statePrefix); ok {
				snapshot.Keys[identity] = from[key]
			}
			identity, ok := strings.CutPrefix(key, RecordPrefix)
			if !ok {
				continue
			}
			r, err := codec.Load(from[key])
			if err != nil {
				return fmt.Errorf("a key's state: %w", err)
			}
			if t.exact == nil && r.cells != "" {
				return fmt.Errorf("its keys had no declared type, and now have one; %s", cells.Advice)
			}
			// A key that was saved while its column held only nulls has no cells of its own.
			exact := cmp.Or(r.cells, identity)
			if err := checker.Row(exact); err != nil {
				return err
			}
			id := t.restore(identity, exact)
			own, err := adopt(id, r.state)
			if err != nil {
				return err
			}
			if len(own) != len(r.slots) || slices.ContainsFunc(r.slots, savedSlot.isDamaged) {
				return fmt.Errorf("the saved state of the key %s is damaged: its accumulators do not match its windows", t.Describe(id))
			}
			for n, saved := range r.slots {
				snapshot.Windows = append(snapshot.Windows, saved.window)
				for i, name := range saved.names {
					snapshot.Accumulators[name] = append(Grow(snapshot.Accumulators[name], len(slots)), saved.accumulators[i])
				}
				slots = append(slots, own[n])
			}
		}
		for name, blobs := range snapshot.Accumulators {
			snapshot.Accumulators[name] = Grow(blobs, len(slots))
		}
		if err := instance.Restore(ctx, slots, snapshot); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) restore(identity, exact string) ID {
	t.buffer = append(append(t.buffer[:0], identity...), padding[:]...)
	var e entry
	e.set(t.buffer[:len(identity)])
	id := t.add(identity)
	e.taken = id + 1
	t.index[t.index.find(&e, t.buffer[:len(identity)], t.identities)] = e
	if t.makeRoom(); t.exact != nil {
		t.exact[id] = exact
	}
	t.changes.flags = Grow(t.changes.flags, int(id)+1)
	t.changes.flags[id].saved = true
	return id
}
