package textrows

import (
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/transom/transom/internal/column/columns"
)

// absences has, for each column, a bit for each row that lacks the field. It is nil until one does.
type absences [][]byte

func (a *absences) set(column, row int) {
	for len(*a) <= column {
		*a = append(*a, nil)
	}
	bits := &(*a)[column]
	for len(*bits) <= row/8 {
		*bits = append(*bits, 0)
	}
	bitutil.SetBit(*bits, row)
}

// forget is for the last row, which was not kept.
func (a absences) forget(row int) {
	for _, bits := range a {
		if row/8 < len(bits) {
			bitutil.ClearBit(bits, row)
		}
	}
}

// record returns the value of engine.Batch.Absent.
func (a absences) record(names []string, rows int) arrow.Record {
	if a == nil {
		return nil
	}
	var lacked []string
	var flags []arrow.Array
	for column, bits := range a {
		if bits != nil {
			whole := make([]byte, (rows+7)/8)
			copy(whole, bits)
			lacked = append(lacked, names[column])
			flags = append(flags, array.NewBoolean(rows, memory.NewBufferBytes(whole), nil, 0))
		}
	}
	return columns.Record(lacked, flags, rows)
}
