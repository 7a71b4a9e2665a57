// Package keys is the key index under package keyed: it numbers the live keys of an operator, says which
// shard owns each, and knows how they are stored.
package keys

import (
	"hash/crc32"
	"strings"
	"unsafe"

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
	free     paged.Array[ID]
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
	var text *array.String
	if record.NumCols() == 1 && record.Column(0).NullN() == 0 && len(t.index) <= cachedEntries {
		text, _ = record.Column(0).(*array.String)
	}
	var candidates [lookahead]candidate
	base := len(ids)
	for first := 0; first < rows; first = len(ids) - base {
		if text != nil {
			ids = t.appendKnown(ids, text, first)
			first = len(ids) - base
		}
		group := candidates[:min(lookahead, rows-first)]
		t.fill(group, identify, first)
		if len(t.index) > cachedEntries {
			t.fetch(group)
		}
		for i, key := range group {
			place := t.place(key.identity, key.hash)
			if t.index[place].taken == 0 {
				t.index[place] = entry{key.hash, t.add(strings.Clone(key.identity)) + 1}
				if t.exact != nil {
					t.keepExact(t.index[place].taken-1, string(spell(nil, first+i)))
				}
			}
			id := t.index[place].taken - 1
			if t.changes != nil {
				t.Touch(id)
			}
			ids = append(ids, id)
			t.makeRoom()
		}
	}
	return ids
}

// A candidate is the key of a row. Its identity lies in the table's buffer, until the next fill.
type candidate struct {
	identity string
	hash     uint32
}

// fill gives a group the keys of the rows from first on.
func (t *Table) fill(group []candidate, identify cells.Encoder, first int) {
	t.buffer = t.buffer[:0]
	for i := range group {
		start := len(t.buffer)
		t.buffer = identify(t.buffer, first+i)
		identity := unsafe.String(unsafe.SliceData(t.buffer[start:]), len(t.buffer)-start)
		group[i] = candidate{identity, hashOf(identity)}
	}
}

// fetch loads what place will, one level at a time, so that the group's cache misses overlap.
func (t *Table) fetch(group []candidate) {
	for _, key := range group {
		t.touched += t.index[int(key.hash)&(len(t.index)-1)].taken
	}
	var likely [lookahead]*string
	for i, key := range group {
		if taken := t.index.likely(key.hash); taken != 0 {
			likely[i] = t.identities.At(taken - 1)
		}
	}
	for _, identity := range likely {
		if identity != nil && *identity != "" {
			t.touched += uint32((*identity)[0])
		}
	}
}

// place returns that of a key in the index, or the free one where it belongs.
func (t *Table) place(identity string, hash uint32) int {
	at := t.index.seek(hash, int(hash))
	for t.index[at].taken != 0 && t.Identity(t.index[at].taken-1) != identity {
		at = t.index.seek(hash, at+1)
	}
	return at
}

// appendKnown is Lookup for short texts, which it reads where they lie. It may stop at any row, and does at a new key.
func (t *Table) appendKnown(ids []ID, text *array.String, first int) []ID {
	for row := first; row < text.Len(); row++ {
		value := text.Value(row)
		if len(value) > cells.LongestShortText {
			break
		}
		prefix := cells.TextPrefix(len(value))
		taken := t.index.likely(hashOfParts(prefix, value))
		if taken == 0 {
			break
		}
		if known := t.Identity(taken - 1); len(known) < prefixBytes || prefixOf(known) != prefix || known[prefixBytes:] != value {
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
	if 8*(t.identities.Len()-t.free.Len()) > 5*len(t.index) {
		t.index = t.index.doubled()
	}
}

func (t *Table) add(identity string) ID {
	id := ID(t.identities.Len())
	if t.free.Len() > 0 {
		id = t.free.Pop()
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
	identity := t.Identity(id)
	if at := t.place(identity, hashOf(identity)); t.index[at].taken == id+1 {
		t.index.remove(at)
		t.noteRemoval(id)
		if t.exact != nil {
			*t.exact.At(id) = ""
		}
		*t.identities.At(id) = ""
		t.free.Push(id)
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
