package filemark

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/transom/transom/internal/text/doubt"
	"github.com/transom/transom/internal/text/typed"
)

// A Restart is a place between two rows, with all that a reader has learnt from the rows before it.
// It is at or before the start of the mark's batch, since a checkpoint may fall inside that.
type Restart struct {
	// Position is the line or number of the row that follows, or 0 for no restart.
	Position int64 `json:"position"`
	// Before is the text before that row, as UTF-8. A columnar file has none.
	Before Sum `json:"before,omitzero"`
	// Decimal is the decimal mark that the user gave for the text, or 0.
	Decimal byte `json:"decimal,omitempty"`
	// Columns are those that have been parsed, in order.
	Columns  []Column  `json:"columns,omitempty"`
	Warnings []Warning `json:"warnings,omitempty"`
	// NewField is the first field of JSON that was left out because the first rows lack it.
	NewField *Field `json:"new_field,omitempty"`
}

// Encode gives the part of a mark that several batches may share.
func (r Restart) Encode() []byte {
	encoded, _ := json.Marshal(r) // It has nothing that can fail.
	return encoded
}

// Column finds what is known of a column, given its place in the file and its name.
func (r Restart) Column(index int, name string) (Column, bool) {
	at, found := slices.BinarySearchFunc(r.Columns, index, func(c Column, index int) int { return c.Index - index })
	if !found || r.Columns[at].Name != name {
		return Column{}, false
	}
	return r.Columns[at], true
}

// A Warning is one that a row has drawn.
type Warning struct {
	Column   int         `json:"column"`
	Position int64       `json:"position"`
	Topic    doubt.Topic `json:"topic"`
	Text     string      `json:"text"`
}

// Doubt returns what the warning was about.
func (w Warning) Doubt() doubt.Doubt { return doubt.Doubt{Topic: w.Topic, Text: w.Text} }

// A Field is a name in one row of JSON.
type Field struct {
	Name     string `json:"name"`
	Position int64  `json:"position"`
}

// A Column is how a column is read by the time of a Restart.
type Column struct {
	Index int    `json:"index"`
	Name  string `json:"name"`
	// These are as in typed.Type.
	Kind      string `json:"kind"`
	Declared  bool   `json:"declared,omitempty"`
	Mark      byte   `json:"mark,omitempty"`
	Likely    byte   `json:"likely,omitempty"`
	Layout    string `json:"layout,omitempty"`
	Order     string `json:"order,omitempty"`
	SawNumber bool   `json:"saw_number,omitempty"`
	SawDots   bool   `json:"saw_dots,omitempty"`
	// LacksValue is set if it is text for want of any value.
	LacksValue bool            `json:"lacks_value,omitempty"`
	Keys       doubt.FirstKeys `json:"keys,omitzero"`
}

// ColumnOf describes a column that is now read with a type.
func ColumnOf(index int, name string, t typed.Type) Column {
	return Column{
		Index:     index,
		Name:      name,
		Kind:      t.Kind.String(),
		Declared:  t.Declared,
		Mark:      t.Mark,
		Likely:    t.Likely,
		Layout:    t.Times.Layout,
		Order:     t.Order,
		SawNumber: t.SawNumber,
		SawDots:   t.SawDots,
	}
}

// Advance returns what the rows before the restart make of a column's first type. It reports false if they
// cannot have led from that to this column, as when the user has declared another type since.
func (c Column) Advance(first typed.Type) (typed.Type, bool) {
	if c.Declared != first.Declared {
		return first, false
	}
	if first.Kind == typed.Timestamp && c.Layout != first.Times.Layout {
		return first, false
	}
	if c.Mark != 0 && first.Mark != 0 && c.Mark != first.Mark {
		return first, false
	}
	t := first
	if c.Kind != first.Kind.String() {
		wider, err := typed.ShapeNamed(c.Kind)
		widens := first.Kind == typed.Null || first.Kind == typed.Int && wider.Kind == typed.Float
		if err != nil || first.Declared || !widens {
			return first, false
		}
		t.Shape = wider
	}
	t.Mark = cmp.Or(c.Mark, first.Mark)
	t.Likely = cmp.Or(c.Likely, first.Likely)
	t.Order = c.Order
	t.SawNumber = c.SawNumber
	t.SawDots = c.SawDots
	return t, true
}
