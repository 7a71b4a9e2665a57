// Package keys is the key index under package keyed: it numbers the live keys of an operator, says which
// shard owns each, and knows how they are stored.
package keys

import (
	"hash/crc32"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/internal/column/cells"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/paged"
)

// lookahead is how many keys are fetched together, so that their cache misses overlap.
// That is not worth it in an index of up to cachedEntries.
const (
	lookahead     = 32
	cachedEntries = 1 << 15
)

// An ID numbers a key. IDs are dense, and reused after Remove.
type ID = uint32

// A Table holds the live keys. A stream with no key has one, of no columns.
type Table struct {
	schema     *arrow.Schema
	index      index
	identities paged.Array[string]
	// exact holds each key as it first came, if its identity cannot give that back.
	exact *paged.Array[string]
	// hasNotes is set once a key may have had an identity that its JSON does not give.
	hasNotes bool
	free     []ID
	// added holds the keys that are new since TakeAdded.
	added  []ID
	buffer []byte
	// changes is nil unless Track was called.
	changes *changes
	// touched only keeps loads that are made for the cache from being optimised away.
	touched uint32
}

// NewTable returns an empty table for keys of the schema, which may be nil.
func NewTable(schema *arrow.Schema) *Table {
	if schema == nil {
		schema = arrow.NewSchema(nil, nil)
	}
	t := &Table{schema: schema, index: make(index, 64)}
	if cells.Lossy(schema.Fields()) {
		t.exact = &paged.Array[string]{}
	}
	return t
}

// Span is one more than the greatest ID ever given.
func (t *Table) Span() int { return t.identities.Len() }

// Lookup appends the ID of each row's key to ids, and adds the keys that are new.
// record is nil if the stream has no key.
func (t *Table) Lookup(ids []ID, record arrow.Record, rows int) []ID {
	if record == nil {
		record = columns.Record(nil, nil, rows)
	}
	t.schema = record.Schema()
	identify := t.identifier(record)
	spell := cells.Row(record)
	var entries [lookahead]entry
	var ends [lookahead + 1]int
	var text *array.String
	if record.NumCols() == 1 && record.Column(0).NullN() == 0 && len(t.index) <= cachedEntries {
		text, _ = record.Column(0).(*array.String)
	}
	base := len(ids)
	for first := 0; first < rows; first = len(ids) - base {
		if text != nil {
			ids = t.appendKnown(ids, text, first)
			first = len(ids) - base
		}
		group := entries[:min(lookahead, rows-first)]
		t.buffer = t.buffer[:0]
		for i := range group {
			t.buffer = identify(t.buffer, first+i)
			ends[i+1] = len(t.buffer)
		}
		t.buffer = append(t.buffer, padding[:]...)
		for i := range group {
			group[i].set(t.buffer[ends[i]:ends[i+1]])
		}
		for i := range group {
			t.touched += t.index[int(group[i].hash)&(len(t.index)-1)].taken
		}
		for i := range group {
			identity := t.buffer[ends[i]:ends[i+1]]
			place := &t.index[t.index.find(&group[i], identity, &t.identities)]
			if place.taken == 0 {
				*place = group[i]
				place.taken = t.add(string(identity)) + 1
				if t.exact != nil {
					t.keepExact(place.taken-1, string(spell(nil, first+i)))
				}
			}
			if t.changes != nil {
				t.Touch(place.taken - 1)
			}
			ids = append(ids, place.taken-1)
			t.makeRoom()
		}
	}
	return ids
}

// appendKnown is Lookup for short texts, which it reads where they lie. It stops at any other, or a new one.
func (t *Table) appendKnown(ids []ID, text *array.String, first int) []ID {
	offsets := text.ValueOffsets()
	data := text.ValueBytes()
	var e entry
	for row := first; row < text.Len(); row++ {
		rest := data[offsets[row]-offsets[0]:]
		length := int(offsets[row+1] - offsets[row])
		if length > inlineBytes-2 || len(rest) < len(padding) {
			break
		}
		e.setShort(cells.TextPrefix(length)|load(rest)<<16, load(rest[6:]), load(rest[14:]), length+2)
		taken := t.index[t.index.find(&e, nil, nil)].taken
		if taken == 0 {
			break
		}
		ids = append(ids, taken-1)
		if t.changes != nil {
			t.Touch(taken - 1)
		}
	}
	return ids
}

func (t *Table) makeRoom() {
	if 8*(t.identities.Len()-len(t.free)) > 5*len(t.index) {
		t.index = t.index.doubled()
	}
}

func (t *Table) add(identity string) ID {
	id := ID(t.identities.Len())
	if last := len(t.free) - 1; last >= 0 {
		id = t.free[last]
		t.free = t.free[:last]
	} else {
		t.identities.Cover(id)
	}
	*t.identities.At(id) = identity
	t.added = append(t.added, id)
	return id
}

// keepExact shares the identity's memory, if that is the same.
func (t *Table) keepExact(id ID, exact string) {
	if identity := t.Identity(id); exact == identity {
		exact = identity
	}
	t.hasNotes = t.hasNotes || dynamic.MayHaveIdentityNote(exact)
	t.exact.Cover(id)
	*t.exact.At(id) = exact
}

// TakeAdded returns the keys that are new since its last call, in a slice that the next new key overwrites.
func (t *Table) TakeAdded() []ID {
	added := t.added
	t.added = t.added[:0]
	return added
}

// Remove forgets a key, if it is live.
func (t *Table) Remove(id ID) {
	t.buffer = append(append(t.buffer[:0], *t.identities.At(id)...), padding[:]...)
	identity := t.buffer[:len(*t.identities.At(id))]
	var e entry
	e.set(identity)
	if at := t.index.find(&e, identity, &t.identities); t.index[at].taken == id+1 {
		t.index.remove(at)
		t.noteRemoval(id)
		if t.exact != nil {
			*t.exact.At(id) = ""
		}
		*t.identities.At(id) = ""
		t.free = append(t.free, id)
	}
}

// Identity returns bytes that are equal for equal keys, in every run.
func (t *Table) Identity(id ID) string { return *t.identities.At(id) }

// Cells returns the key as a row for a cells.Builder.
func (t *Table) Cells(id ID) string {
	if t.exact != nil {
		return *t.exact.At(id)
	}
	return *t.identities.At(id)
}

// Record returns the given keys as columns.
func (t *Table) Record(ids ...ID) arrow.Record {
	builder := cells.NewBuilder(t.schema)
	for _, id := range ids {
		builder.Append(t.Cells(id))
	}
	return builder.NewRecord()
}

// Describe writes a key for a message.
func (t *Table) Describe(id ID) string { return columns.Describe(t.Record(id), 0) }

// Shard returns the shard, of the given number, that owns a key. It also picks the key's partition
// of a repartition topic, so it is part of the stored format.
func Shard[T string | []byte](identity T, shards int) int {
	if shards <= 1 {
		return 0
	}
	// The multiplication spreads a checksum's differences, which are linear, over its high bits.
	mixed := crc32.ChecksumIEEE([]byte(identity)) * 0x9E3779B1
	return int(uint64(mixed) * uint64(shards) >> 32)
}
