package keys

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/checkpoint/gocodec"
	"github.com/transom/transom/internal/column/cells"
)

// Load reads what Save wrote. adopt takes a key's state, and returns new slots in place of its old ones.
//
// A key that an earlier release wrote in another way gets the identity that an equal key has now. If two
// keys would get the same one, the second stays as it was, and ends with the rows that it has.
func Load[State any](ctx context.Context, t *Table, instance Keeper, from map[string][]byte, adopt func(ID, State) ([]aggregate.Slot, error)) error {
	codec, err := gocodec.New[record[State]]()
	if err != nil {
		return err
	}
	l := loader[State]{table: t, instance: instance, from: from, adopt: adopt, codec: codec, checker: cells.NewChecker(t.schema), renamed: map[string]string{}, taken: map[string]bool{}}
	l.fields = t.schema.Fields()
	stored := slices.Sorted(maps.Keys(from))
	for part := range slices.Chunk(withPrefix(stored, RecordPrefix), savedTogether) {
		if err := l.loadRecords(ctx, part); err != nil {
			return err
		}
	}
	for part := range slices.Chunk(withPrefix(stored, statePrefix), savedTogether) {
		if err := l.loadStates(ctx, part); err != nil {
			return err
		}
	}
	return nil
}

func withPrefix(stored []string, prefix string) (identities []string) {
	for _, key := range stored {
		if identity, ok := strings.CutPrefix(key, prefix); ok {
			identities = append(identities, identity)
		}
	}
	return identities
}

type loader[State any] struct {
	table    *Table
	instance Keeper
	from     map[string][]byte
	adopt    func(ID, State) ([]aggregate.Slot, error)
	codec    gocodec.Codec[record[State]]
	checker  cells.Checker
	fields   []arrow.Field
	// renamed has what became of the outdated identities of records.
	renamed map[string]string
	// taken has the stored keys that renaming has made.
	taken map[string]bool
}

func (l *loader[State]) loadRecords(ctx context.Context, identities []string) error {
	records := make([]record[State], len(identities))
	rows := make([]string, len(identities))
	for i, identity := range identities {
		var err error
		if records[i], err = l.codec.Load(l.from[RecordPrefix+identity]); err != nil {
			return fmt.Errorf("a key's state: %w", err)
		}
		if l.table.exact == nil && records[i].cells != "" {
			return fmt.Errorf("its keys had no declared type, and now have one; %s", cells.Advice)
		}
		// A key that was saved while its column held only nulls has no cells of its own.
		rows[i] = cells.Respell(l.fields, cmp.Or(records[i].cells, identity))
		if err := l.checker.Row(rows[i]); err != nil {
			return err
		}
	}
	current, exact := cells.Renew(l.table.schema, rows)
	snapshot := aggregate.Snapshot{Accumulators: map[string][][]byte{}, Keys: map[string][]byte{}}
	var slots []aggregate.Slot
	for i, r := range records {
		id := l.restore(identities[i], current[i], exact[i])
		own, err := l.adopt(id, r.state)
		if err != nil {
			return err
		}
		if len(own) != len(r.slots) || slices.ContainsFunc(r.slots, savedSlot.isDamaged) {
			return fmt.Errorf("the saved state of the key %s is damaged: its accumulators do not match its windows", l.table.Describe(id))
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
	return l.instance.Restore(ctx, slots, snapshot)
}

func (l *loader[State]) restore(stored, current, exact string) ID {
	if stored == current {
		return l.table.restore(stored, exact)
	}
	identity := l.move(RecordPrefix, stored, current)
	l.renamed[stored] = identity
	id := l.table.restore(identity, exact)
	l.table.Touch(id)
	return id
}

// move has the next checkpoint keep a stored value under its current identity, unless another has that.
// It returns the identity to use.
func (l *loader[State]) move(prefix, stored, current string) string {
	if _, occupied := l.from[prefix+current]; occupied || l.taken[prefix+current] {
		return stored
	}
	l.taken[prefix+current] = true
	c := l.table.changes
	c.moved = append(c.moved, move{prefix + stored, prefix + current, l.from[prefix+stored]})
	return current
}

// loadStates loads a window function's state, which a key may have with or without a record.
func (l *loader[State]) loadStates(ctx context.Context, identities []string) error {
	snapshot := aggregate.Snapshot{Accumulators: map[string][][]byte{}, Keys: map[string][]byte{}}
	var readable, rows []string
	for _, identity := range identities {
		if row := cells.Respell(l.fields, identity); l.checker.Row(row) == nil {
			readable = append(readable, identity)
			rows = append(rows, row)
		} else {
			snapshot.Keys[identity] = l.from[statePrefix+identity]
		}
	}
	current, _ := cells.Renew(l.table.schema, rows)
	for i, stored := range readable {
		identity := l.move(statePrefix, stored, cmp.Or(l.renamed[stored], current[i]))
		snapshot.Keys[identity] = l.from[statePrefix+stored]
	}
	return l.instance.Restore(ctx, nil, snapshot)
}

func (t *Table) restore(identity, exact string) ID {
	hash := hashOf(identity)
	place := t.place(identity, hash)
	id := t.add(identity)
	t.index[place] = entry{hash, id + 1}
	t.makeRoom()
	if t.exact != nil {
		t.keepExact(id, exact)
	}
	t.changes.flags = Grow(t.changes.flags, int(id)+1)
	t.changes.flags[id].saved = true
	return id
}
