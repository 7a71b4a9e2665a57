// Package cells writes the rows of records as bytes and reads them back, for keys and for rows kept as state.
// It also brings up to date those that an earlier release wrote.
package cells

import (
	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/scalar"
	"github.com/transom/transom/internal/column/tagged"
)

// An Encoder appends one cell or row.
type Encoder = scalar.Encoder

// Exact encodes a column so that a Builder gives back the same values.
func Exact(column arrow.Array) Encoder { return scalar.NewEncoder([]arrow.Array{column}, false) }

// Row encodes all the columns of a record exactly.
func Row(record arrow.Record) Encoder { return scalar.NewEncoder(record.Columns(), false) }

// Identity encodes a record so that equal rows have equal bytes: 7 and 7.0, or JSON objects that
// differ only in order. A Builder can read the bytes back unless Lossy says otherwise.
func Identity(record arrow.Record) Encoder { return scalar.NewEncoder(record.Columns(), true) }

// Lossy reports whether Identity leaves out something that a Python function would notice.
func Lossy(fields []arrow.Field) bool {
	for _, field := range fields {
		if nested, ok := field.Type.(arrow.NestedType); dynamic.Is(field.Type) || ok && Lossy(nested.Fields()) {
			return true
		}
	}
	return false
}

// LongestShortText is the most bytes of a text that has a TextPrefix.
const LongestShortText = 127

// TextPrefix returns the two bytes that precede a short text, in little-endian order.
func TextPrefix(length int) uint64 { return tagged.Bytes | uint64(length)<<8 }

// Null is the cell of a null, in every type.
const Null = string(rune(tagged.Null))

// Split cuts a row of any types into its cells. It reports false if the bytes are not cells.
func Split(encoded string) (cells []string, ok bool) {
	for encoded != "" {
		rest, ok := tagged.Skip(encoded)
		if !ok {
			return nil, false
		}
		cells = append(cells, encoded[:len(encoded)-len(rest)])
		encoded = rest
	}
	return cells, true
}
