package fused

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/transom/transom/engine/transform"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/fusion"
	"github.com/transom/transom/internal/keyed/instances"
)

// A place is where a row is among those that reach one function in one part.
type place struct{ part, row uint32 }

// merge makes a pass of parts that between them have each row of a batch once.
func (c *Chain) merge(parts []*part, rows int) (_ *pass, err error) {
	p := &pass{chain: c, parts: parts}
	p.keep()
	places := make([]place, rows)
	for number, part := range parts {
		for i, row := range part.rows {
			places[row] = place{uint32(number), uint32(i)}
		}
	}
	for i, function := range c.functions {
		p.places = append(p.places, places)
		if p.fatal = firstFatal(parts, i, places); p.fatal != nil {
			return p, nil
		}
		var outcome fusion.Outcome
		if outcome, places, err = mergeOutcome(function, parts, i, places); err != nil {
			return nil, err
		}
		p.outcomes = append(p.outcomes, outcome)
	}
	p.places = append(p.places, places)
	for _, at := range places {
		parts[at.part].survivors++
	}
	p.spent = make([]bool, len(places))
	if len(places) == 0 || !c.lent {
		p.release()
	}
	p.cells, err = gather(parts, places, func(each *part) arrow.Array { return each.cells })
	return p, err
}

// firstFatal returns the failure of the earliest row in one function, if there is any.
func firstFatal(parts []*part, function int, places []place) (first *fusion.Fatal) {
	var position place
	for number, part := range parts {
		if part.fatal != nil && len(part.gave) == function && (first == nil || part.fatalRow < first.Row) {
			first = &fusion.Fatal{Function: function, Err: part.fatal, Row: part.fatalRow}
			position = place{uint32(number), uint32(part.fatal.Position)}
		}
	}
	if first != nil {
		first.Err.Position = slices.Index(places, position)
	}
	return first
}

// mergeOutcome returns what a function gave for the rows at some places, and the places of those that go on.
func mergeOutcome(function *Function, parts []*part, number int, places []place) (outcome fusion.Outcome, next []place, err error) {
	isFlat, isFilter := function.Role == transform.FlatMap, function.Role == transform.Filter
	// unread has what is left of each part's results, and passed counts its rows that have gone on.
	unread := make([]given, len(parts))
	passed := make([]uint32, len(parts))
	keepsAll := !isFlat && !isFilter
	for i, part := range parts {
		unread[i] = part.gave[number]
		keepsAll = keepsAll && unread[i].failures == nil
	}
	next = places
	if !keepsAll {
		next = make([]place, 0, len(places))
		outcome.Starts = make([]uint32, len(places)+1)
	}
	for row := 0; row < len(places) && !keepsAll; row++ {
		at := places[row]
		own := &unread[at.part]
		results := 1
		switch {
		case len(own.failures) > 0 && own.failures[0].Position == int(at.row):
			own.failures[0].Position = row
			outcome.Failures = append(outcome.Failures, own.failures[0])
			own.failures = own.failures[1:]
			results = 0
		case isFilter:
			results = int(own.verdicts[at.row])
		case isFlat:
			results, _ = slices.BinarySearch(own.parents, at.row+1)
			own.parents = own.parents[results:]
		}
		for range results {
			next = append(next, place{at.part, passed[at.part]})
			passed[at.part]++
		}
		outcome.Starts[row+1] = uint32(len(next))
	}
	if isFlat {
		outcome.Parents = parentsOf(outcome.Starts)
		places = next
	}
	if isFilter {
		outcome.Values = verdictsOf(outcome.Starts)
	} else {
		outcome.Values, err = mergeValues(function, parts, number, places)
	}
	return outcome, next, err
}

func mergeValues(function *Function, parts []*part, number int, places []place) (arrow.Array, error) {
	values, err := gather(parts, places, func(each *part) arrow.Array { return each.gave[number].values })
	switch {
	case err != nil:
		return nil, err
	case values == nil:
		return nulls(len(places)), nil
	case function.Role == transform.Key && dynamic.Is(function.Type):
		return asDynamic(values), nil
	}
	return values, nil
}

// gather returns the values at some places of a column that each part has, or nil if they have none.
func gather(parts []*part, places []place, column func(*part) arrow.Array) (arrow.Array, error) {
	if len(parts) == 1 || column(parts[0]) == nil {
		return column(parts[0]), nil
	}
	arrays := make([]arrow.Array, len(parts))
	firsts := make([]uint32, len(parts)+1)
	areAlike := true
	for i, part := range parts {
		arrays[i] = column(part)
		firsts[i+1] = firsts[i] + uint32(arrays[i].Len())
		areAlike = areAlike && dynamic.Is(arrays[i].DataType()) == dynamic.Is(arrays[0].DataType())
	}
	for i := 0; i < len(arrays) && !areAlike; i++ {
		arrays[i] = asDynamic(arrays[i])
	}
	order := make([]uint32, len(places))
	for i, at := range places {
		order[i] = firsts[at.part] + at.row
	}
	whole, err := columns.Concatenate(arrays)
	if err != nil {
		return nil, err
	}
	return columns.Take(whole, order)
}

func asDynamic(column arrow.Array) arrow.Array {
	if dynamic.Is(column.DataType()) {
		return column
	}
	return instances.WithMisfits(column, nil)
}

func parentsOf(starts []uint32) []uint32 {
	parents := make([]uint32, 0, starts[len(starts)-1])
	for row := range uint32(len(starts) - 1) {
		for range starts[row+1] - starts[row] {
			parents = append(parents, row)
		}
	}
	return parents
}

func verdictsOf(starts []uint32) arrow.Array {
	rows := len(starts) - 1
	bits := make([]byte, bitutil.BytesForBits(int64(rows)))
	for row := range rows {
		bits[row/8] |= byte(starts[row+1]-starts[row]) << (row % 8)
	}
	return array.NewBoolean(rows, memory.NewBufferBytes(bits), nil, 0)
}

// nulls stands in for values that stay objects.
func nulls(rows int) arrow.Array {
	zeros := memory.NewBufferBytes(make([]byte, arrow.Int32Traits.BytesRequired(rows+1)))
	buffers := []*memory.Buffer{zeros, zeros, memory.NewBufferBytes([]byte{})}
	return dynamic.Wrap(array.MakeFromData(array.NewData(arrow.BinaryTypes.Binary, rows, buffers, nil, rows, 0)))
}

// byPart groups some rows by the part that has them. For each part it gives their places there, and among the rows.
func byPart(parts int, places []place, rows []uint32) (own, positions [][]uint32) {
	own, positions = make([][]uint32, parts), make([][]uint32, parts)
	for i, row := range rows {
		at := places[row]
		own[at.part] = append(own[at.part], at.row)
		positions[at.part] = append(positions[at.part], uint32(i))
	}
	return own, positions
}
