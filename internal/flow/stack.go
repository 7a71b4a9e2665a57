package flow

import (
	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/columns"
)

// Aligned is the Input of a batch that has been given the columns which all of a stage's inputs share.
const Aligned = -1

// Stack copies the rows of some aligned batches into one, unless that would lose something of them. Each has rows.
func Stack(batches []Batch) (whole Batch, isWhole bool) {
	whole = Batch{Input: Aligned, Origin: batches[0].Origin}
	whole.Origin.Positions = nil
	var records, absent, keys []arrow.Record
	for _, batch := range batches {
		if batch.Origin.Split != whole.Origin.Split {
			return Batch{}, false
		}
		records = append(records, batch.Record)
		absent = append(absent, batch.Absent)
		keys = append(keys, batch.Keys)
		whole.Times = append(whole.Times, batch.Times...)
		for row := range batch.Len() {
			whole.Origin.Positions = append(whole.Origin.Positions, batch.Origin.Position(row))
		}
	}
	var hasRecord, hasAbsent, hasKeys bool
	whole.Record, hasRecord = columns.Stack(records)
	whole.Absent, hasAbsent = columns.Stack(absent)
	whole.Keys, hasKeys = columns.Stack(keys)
	return whole, hasRecord && hasAbsent && hasKeys
}
