package typed

import "cmp"

// A Meaning is how a stream's column was read before a stop. It is part of the stored format.
type Meaning struct {
	Kind string `json:"kind,omitempty"`
	Mark string `json:"mark,omitempty"`
	// Order is that of day and month.
	Order string `json:"order,omitempty"`
	// LacksValue is set if the column was text for want of any value.
	LacksValue bool `json:"lacks_value,omitempty"`
}

// Meaning sums up a column that is read with a type.
func (e *Evidence) Meaning(read Type, lacksValue bool) Meaning {
	m := Meaning{Kind: read.Kind.String(), Order: cmp.Or(e.Layout, read.Order), LacksValue: lacksValue}
	if mark := cmp.Or(read.Mark, read.Likely); mark != 0 {
		m.Mark = string(mark)
	}
	return m
}

// DecimalMark returns the mark, or 0.
func (m Meaning) DecimalMark() byte {
	if m.Mark == "" {
		return 0
	}
	return m.Mark[0]
}

// WasText reports whether the column was read as text.
func (m Meaning) WasText() bool { return kindsByName[m.Kind] == Text }

// Recall gives a verdict the kind that its column had before a stop, if that holds all the new rows. The kind
// holdsAll takes any cell: Text in delimited text, and JSON in JSON.
func (e *Evidence) Recall(v Verdict, earlier Meaning, holdsAll Kind) Verdict {
	e.Layout = cmp.Or(e.Layout, earlier.Order)
	switch kind := kindsByName[earlier.Kind]; {
	case kind == holdsAll:
		v.Kind = kind
		v.Err = nil
	case kind != Bool && kind != Int && kind != Float:
	case v.Kind == Null, kind == Float && v.Kind == Int:
		v.Kind = kind
	case e.MayBeNumbers():
		v.Kind = kind
	}
	return v
}
