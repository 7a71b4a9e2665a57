// Package keys numbers the live keys of an operator, and spreads them and their slots over shards.
package keys

import (
	"hash/crc32"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/cells"
	"github.com/transom/transom/internal/columns"
)

// An ID numbers a key. IDs are dense, and reused after Remove.
type ID = uint32

// A Table holds the live keys. A stream with no key has one, of no columns.
type Table struct {
	schema     *arrow.Schema
	ids        map[string]ID
	identities []string
	// exact holds each key as it first came, if its identity cannot give that back.
	exact  map[ID]string
	free   []ID
	buffer []byte
}

// NewTable returns an empty table for keys of the schema, which may be nil.
func NewTable(schema *arrow.Schema) *Table {
	if schema == nil {
		schema = arrow.NewSchema(nil, nil)
	}
	t := &Table{schema: schema, ids: map[string]ID{}}
	if cells.Lossy(schema.Fields()) {
		t.exact = map[ID]string{}
	}
	return t
}

// Schema describes the keys, with the widest types seen so far.
func (t *Table) Schema() *arrow.Schema { return t.schema }

// Span is one more than the greatest ID ever given.
func (t *Table) Span() int { return len(t.identities) }

// Lookup appends the ID of each row's key to ids, and adds the keys that are new.
// record is nil if the stream has no key.
func (t *Table) Lookup(ids []ID, record arrow.Record, rows int) []ID {
	if record == nil {
		record = columns.Record(nil, nil, rows)
	}
	t.schema = record.Schema()
	identify, spell := cells.Identity(record), cells.Row(record)
	for row := range rows {
		t.buffer = identify(t.buffer[:0], row)
		id, ok := t.ids[string(t.buffer)]
		if !ok {
			if id = t.add(string(t.buffer)); t.exact != nil {
				t.exact[id] = string(spell(nil, row))
			}
		}
		ids = append(ids, id)
	}
	return ids
}

func (t *Table) add(identity string) ID {
	id := ID(len(t.identities))
	if last := len(t.free) - 1; last >= 0 {
		id, t.free = t.free[last], t.free[:last]
		t.identities[id] = identity
	} else {
		t.identities = append(t.identities, identity)
	}
	t.ids[identity] = id
	return id
}

// Remove forgets a key, if it is live.
func (t *Table) Remove(id ID) {
	if found, live := t.ids[t.identities[id]]; live && found == id {
		delete(t.ids, t.identities[id])
		delete(t.exact, id)
		t.identities[id], t.free = "", append(t.free, id)
	}
}

// Identity returns bytes that are equal for equal keys, in every run.
func (t *Table) Identity(id ID) string { return t.identities[id] }

// Cells returns the key as a row for a cells.Builder.
func (t *Table) Cells(id ID) string {
	if t.exact != nil {
		return t.exact[id]
	}
	return t.identities[id]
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

// Shard returns the shard, of the given number, that owns a key.
func Shard(identity string, shards int) int {
	if shards <= 1 {
		return 0
	}
	// The multiplication spreads a checksum's differences, which are linear, over its high bits.
	mixed := crc32.ChecksumIEEE([]byte(identity)) * 0x9E3779B1
	return int(uint64(mixed) * uint64(shards) >> 32)
}
