package columns

import (
	"fmt"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/internal/column/scalar"
)

// A lookup gives a part of each cell of a column. A fault in a row is a *RowError.
type lookup func(arrow.Array) (arrow.Array, error)

func fieldLookup(child int) lookup {
	return func(column arrow.Array) (arrow.Array, error) { return StructField(column.(*array.Struct), child), nil }
}

// entryLookup gives each map's value for a key, or null unless the key is required.
func entryLookup(key string, required bool) lookup {
	return func(column arrow.Array) (arrow.Array, error) {
		maps := column.(*array.Map)
		var entries []uint32
		// The first place has a null, and the values that were found follow it.
		places := make([]uint32, maps.Len())
		for row := range places {
			if entry := findEntry(maps, row, key); entry >= 0 {
				entries = append(entries, uint32(entry))
				places[row] = uint32(len(entries))
			} else if required && maps.IsValid(row) {
				return nil, &RowError{row, fmt.Errorf("there is no key %q in %s", key, DescribeCell(maps, row))}
			}
		}
		values, err := Take(maps.Items(), entries)
		if err != nil || len(entries) == len(places) {
			return values, err
		}
		if values, err = Concatenate([]arrow.Array{Nulls(values.DataType(), 1), values}); err != nil {
			return nil, err
		}
		return Take(values, places)
	}
}

// findEntry returns -1 if the map lacks the key. Of a key that is repeated, the last counts.
func findEntry(maps *array.Map, row int, key string) int {
	if maps.IsNull(row) {
		return -1
	}
	keys := maps.Keys()
	start, end := maps.ValueOffsets(row)
	for entry := int(end) - 1; entry >= int(start); entry-- {
		if keys.ValueStr(entry) == key {
			return entry
		}
	}
	return -1
}

// hasParts reports whether a column may have been protobuf's Timestamp or Duration, whose two fields can be named.
func hasParts(t arrow.DataType, name string) bool {
	timed := t.ID() == arrow.TIMESTAMP || t.ID() == arrow.DURATION
	return timed && (strings.EqualFold(name, "seconds") || strings.EqualFold(name, "nanos"))
}

// partLookup gives the part that hasParts accepted.
func partLookup(name string) lookup {
	wantsNanos := strings.EqualFold(name, "nanos")
	return func(column arrow.Array) (arrow.Array, error) {
		return scalar.Map(column, arrow.PrimitiveTypes.Int64, func(_ int, v scalar.Value) (scalar.Value, error) {
			seconds, nanos := v.Parts()
			if wantsNanos {
				return scalar.OfInt(nanos), nil
			}
			return scalar.OfInt(seconds), nil
		})
	}
}
