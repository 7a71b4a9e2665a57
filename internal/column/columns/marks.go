package columns

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
)

// A field has at most one mark, and perhaps its digits. Marks are in the schemas that operators are opened with, and not in records.
var (
	partitionMark = mark("transom.partition")
	pathMark      = mark("transom.path")
	starredMark   = mark("transom.starred_partition")
	farMark       = mark("transom.far")
	hiddenMark    = mark("transom.hidden")
	declaredMark  = mark("transom.declared_decimal")
	computedMark  = mark("transom.computed_decimal")
)

func mark(name string) arrow.Metadata { return arrow.NewMetadata([]string{name}, []string{"true"}) }

// Hide makes a column one that is read only by name, and is no part of the whole row.
func Hide(field arrow.Field) arrow.Field {
	field.Metadata = hiddenMark
	return field
}

// IsHidden reports whether Hide, Partition or OfPath made the field.
func IsHidden(field arrow.Field) bool {
	return field.Metadata.Equal(hiddenMark) || IsPartition(field) || IsOfPath(field)
}

// Partition hides a column that comes from the name of a folder, except from SQL's star.
func Partition(field arrow.Field) arrow.Field {
	field.Metadata = partitionMark
	return field
}

// IsPartition reports whether Partition made the field.
func IsPartition(field arrow.Field) bool { return field.Metadata.Equal(partitionMark) }

// OfPath hides a column that comes from a folder in the input's own path, from SQL's star and from sinks too.
func OfPath(field arrow.Field) arrow.Field {
	field.Metadata = pathMark
	return field
}

// IsOfPath reports whether OfPath made the field.
func IsOfPath(field arrow.Field) bool { return field.Metadata.Equal(pathMark) }

// Starred marks a partition that SQL's star has made part of the row.
func Starred(field arrow.Field) arrow.Field {
	field.Metadata = starredMark
	return field
}

// IsOfFolder reports whether Partition, OfPath or Starred made the field. It gives way to any other of its name.
func IsOfFolder(field arrow.Field) bool {
	return IsPartition(field) || IsOfPath(field) || field.Metadata.Equal(starredMark)
}

// Without returns the positions of the columns that a test does not hold for.
func Without(schema *arrow.Schema, test func(arrow.Field) bool) (positions []int) {
	for i, field := range schema.Fields() {
		if !test(field) {
			positions = append(positions, i)
		}
	}
	return positions
}

// Far marks a column whose times have a coarse unit because a finer one would not reach them.
func Far(field arrow.Field) arrow.Field {
	field.Metadata = farMark
	return field
}

// IsFar reports whether Far made the field.
func IsFar(field arrow.Field) bool { return field.Metadata.Equal(farMark) }

// DeclareDecimal marks a column that the user asked to be a decimal.
func DeclareDecimal(field arrow.Field) arrow.Field {
	field.Metadata = declaredMark
	return field
}

// Computed marks a column that the engine computes from others. If it is a decimal and none of them was
// declared one, Python gets it as a float: functions exist that were written for that.
func Computed(field arrow.Field, from ...arrow.Field) arrow.Field {
	switch {
	case slices.ContainsFunc(from, isDeclaredDecimal):
		return WithDigits(DeclareDecimal(field), Digits(field))
	case arrow.IsDecimal(field.Type.ID()):
		field.Metadata = computedMark
	}
	return field
}

// Picked marks a column whose values are chosen from another's, as its least is.
func Picked(field, from arrow.Field) arrow.Field {
	if isDeclaredDecimal(from) || IsFloatInPython(from) || BytesType(from) != nil {
		field.Metadata = from.Metadata
	}
	return WithDigits(field, Digits(from))
}

func isDeclaredDecimal(field arrow.Field) bool {
	return field.Metadata.FindKey(declaredMark.Keys()[0]) >= 0
}

// IsFloatInPython reports whether Computed made the field a decimal that Python gets as a float.
func IsFloatInPython(field arrow.Field) bool { return field.Metadata.Equal(computedMark) }
