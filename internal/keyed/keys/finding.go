package keys

import (
	"cmp"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/cells"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/tagged"
)

// Schema returns the columns that the keys have had last.
func (t *Table) Schema() *arrow.Schema { return t.schema }

// Find returns the live keys that equal a record's first row, and adds none. There are several only
// if Python tells keys apart that have the same JSON.
func (t *Table) Find(record arrow.Record) (ids []ID) {
	identity := string(cells.Identity(record)(nil, 0))
	if taken := t.index[t.place(identity, hashOf(identity))].taken; taken != 0 {
		return []ID{taken - 1}
	}
	if !t.hasNotes {
		return nil
	}
	var noted []ID
	for id := range ID(t.exact.Len()) {
		if dynamic.MayHaveIdentityNote(t.Cells(id)) {
			noted = append(noted, id)
		}
	}
	byJSON := cells.Identity(dynamic.OnlyJSON(t.Record(noted...)))
	var spelt []byte
	for row, id := range noted {
		spelt = byJSON(spelt[:0], row)
		if string(spelt) == identity {
			ids = append(ids, id)
		}
	}
	return ids
}

// Page returns the first of the wanted keys that follow an identity, which may be nil, in the order of Compare.
// It takes one pass over them all, and memory for twice the limit.
func (t *Table) Page(after *string, limit int, isWanted func(ID) bool) (ids []ID, hasMore bool) {
	trim := func() {
		slices.SortFunc(ids, func(a, b ID) int { return Compare(t.Identity(a), t.Identity(b)) })
		hasMore = hasMore || len(ids) > limit
		ids = ids[:min(len(ids), limit)]
	}
	for id := range ID(t.identities.Len()) {
		switch identity := t.Identity(id); {
		case !isWanted(id):
		case after != nil && Compare(identity, *after) <= 0:
		case hasMore && Compare(identity, t.Identity(ids[limit-1])) > 0:
		default:
			ids = append(ids, id)
		}
		if len(ids)/2 >= limit {
			trim()
		}
	}
	trim()
	return ids, hasMore
}

// Compare orders identities column by column: text by its bytes, integers by value, and the rest as they are stored.
func Compare(a, b string) int {
	for a != "" && b != "" && a[0] == b[0] {
		order, restOfA, restOfB := compareCells(a, b)
		if order != 0 {
			return order
		}
		a = restOfA
		b = restOfB
	}
	return strings.Compare(a, b)
}

// compareCells takes the first of two rows, which have the same tag.
func compareCells(a, b string) (order int, restOfA, restOfB string) {
	switch a[0] {
	case tagged.Bytes:
		return compareBy(tagged.CutBytes, a, b)
	case tagged.Int:
		return compareBy(tagged.CutInt, a, b)
	}
	return compareBy(func(row string) (cell, rest string, ok bool) {
		rest, ok = tagged.Skip(row)
		return row[:len(row)-len(rest)], rest, ok
	}, a, b)
}

func compareBy[T cmp.Ordered](cut func(string) (T, string, bool), a, b string) (order int, restOfA, restOfB string) {
	first, restOfA, isFirstWhole := cut(a)
	second, restOfB, isSecondWhole := cut(b)
	if !isFirstWhole || !isSecondWhole {
		return strings.Compare(a, b), "", ""
	}
	return cmp.Compare(first, second), restOfA, restOfB
}
