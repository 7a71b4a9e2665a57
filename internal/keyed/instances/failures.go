package instances

import (
	"errors"
	"slices"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
)

// TraceFailures gives the failures of a step that was made from another their positions in that one.
func TraceFailures(results aggregate.Results, err error, sources []int32) {
	if failure, ok := errors.AsType[*aggregate.Error](err); ok && failure.Position >= 0 {
		failure.Position = int(sources[failure.Position])
	}
	for _, failure := range results.Failures {
		failure.Position = int(sources[failure.Position])
	}
}

// joinFailures lists those of several parts of one step, in the order of its operations.
func joinFailures(parts ...aggregate.Results) (failures []*aggregate.Error) {
	for _, part := range parts {
		failures = append(failures, part.Failures...)
	}
	slices.SortStableFunc(failures, func(a, b *aggregate.Error) int { return a.Position - b.Position })
	return failures
}

// keepCommonFirings leaves out the rows of slots that are spoiled in another runtime. Each part has at most one row for a firing.
func keepCommonFirings(parts []aggregate.Results) (err error) {
	differs := func(part aggregate.Results) bool { return !slices.Equal(part.Main.Firings, parts[0].Main.Firings) }
	if !slices.ContainsFunc(parts[1:], differs) {
		return nil
	}
	given := map[uint32]int{}
	for _, part := range parts {
		for _, firing := range part.Main.Firings {
			given[firing]++
		}
	}
	for i := 0; i < len(parts) && err == nil; i++ {
		parts[i].Main, err = KeepFirings(parts[i].Main, func(firing uint32) bool { return given[firing] == len(parts) })
	}
	return err
}

// KeepFirings returns the rows of some firings.
func KeepFirings(rows aggregate.Rows, keeps func(firing uint32) bool) (aggregate.Rows, error) {
	record, firings, err := columns.Where(rows.Record, rows.Firings, func(row int) bool { return keeps(rows.Firings[row]) })
	return aggregate.Rows{Record: record, Firings: firings}, err
}
