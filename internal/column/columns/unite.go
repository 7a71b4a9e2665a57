package columns

import "github.com/apache/arrow/go/v17/arrow"

// Unite returns the field that a column has if two inputs give it. It keeps the first type, and reports false, if none holds both.
func Unite(first, second arrow.Field) (_ arrow.Field, agree bool) {
	common := Common(first.Type, second.Type)
	switch {
	case common == nil, IsFar(first) && !IsFar(second):
	case IsFar(second) && !IsFar(first):
		first.Type = second.Type
	default:
		first.Type = common
	}
	switch {
	case IsOfPath(second), IsPartition(second) && !IsOfPath(first): // A folder hides no file's own column.
	case !first.HasMetadata(), IsOfFolder(first):
		first.Metadata = second.Metadata
	}
	return first, common != nil
}
