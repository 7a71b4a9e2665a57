package columns

import (
	"reflect"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
)

// Stack is ConcatenateRecords that keeps each row's Go values whole. It reports false unless the records are all nil,
// or have like columns that were made from like values.
func Stack(records []arrow.Record) (_ arrow.Record, areAlike bool) {
	first := records[0]
	if slices.ContainsFunc(records, func(other arrow.Record) bool { return !isMadeLike(first, other) }) {
		return nil, false
	}
	if first == nil {
		return nil, true
	}
	bare := make([]arrow.Record, len(records))
	for i, record := range records {
		bare[i] = Record(Names(record.Schema()), record.Columns(), int(record.NumRows()))
	}
	whole, err := ConcatenateRecords(bare)
	if err != nil {
		return nil, false
	}
	return carryOver(first, whole, func(values *GoValues) *GoValues { return stackValues(records, columnOf(first, values)) }), true
}

// columnOf returns the first column that was made from some values.
func columnOf(record arrow.Record, values *GoValues) int {
	return slices.IndexFunc(Originals(record), func(original Original) bool { return original.Values == values })
}

func isMadeLike(a, b arrow.Record) bool {
	if a == nil || b == nil {
		return a == b
	}
	return slices.Equal(Names(a.Schema()), Names(b.Schema())) && slices.EqualFunc(Originals(a), Originals(b), func(x, y Original) bool {
		if x.Values == nil || y.Values == nil {
			return x.Values == y.Values
		}
		return x.Values.Type() == y.Values.Type() && slices.Equal(x.Path, y.Path) && x.Row == y.Row && columnOf(a, x.Values) == columnOf(b, y.Values)
	})
}

func stackValues(records []arrow.Record, column int) *GoValues {
	all := reflect.Zero(Originals(records[0])[column].Values.slice.Type())
	for _, record := range records {
		values := Originals(record)[column].Values
		for row := range int(record.NumRows()) {
			all = reflect.Append(all, values.At(row))
		}
	}
	return NewGoValues(all)
}
