package timetext

import "github.com/apache/arrow/go/v17/arrow"

const layoutKey = "transom.time_layout"

// WithLayout notes on a text column the layout that a source's first rows have shown it to have.
func WithLayout(field arrow.Field, layout string) arrow.Field {
	field.Metadata = arrow.NewMetadata([]string{layoutKey}, []string{layout})
	return field
}

// For returns the parser for a column. If p has no layout, it takes the one that the source noted,
// so that 03/04/2024 can be read in a file that also holds 13/04/2024.
func (p Parser) For(field arrow.Field) Parser {
	if p.Layout == "" {
		p.Layout, _ = field.Metadata.GetValue(layoutKey)
	}
	return p
}
