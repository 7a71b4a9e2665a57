package pickle

import (
	"slices"
	"strings"

	"github.com/transom/transom/bridge/internal/machine"
)

// maxClasses bounds the classes that rows with ever new field names can add.
const maxClasses = 256

// Classes gives one machine.Class for each Python class, so that equal records have equal shapes. One goroutine at a time may use it.
type Classes struct{ known []*machine.Class }

// NewClasses starts with the classes of a program.
func NewClasses(known []*machine.Class) *Classes { return &Classes{slices.Clone(known)} }

// Add returns the known class of the same name, or else adds this one.
func (c *Classes) Add(class *machine.Class) *machine.Class {
	known := c.named(global{class.Module, class.Name})
	if known != nil {
		return known
	}
	c.known = append(c.known, class)
	return class
}

func (c *Classes) named(g global) *machine.Class {
	for _, class := range c.known {
		isUsers := class.Kind != machine.ClassRow && class.Kind != machine.ClassColumns
		if isUsers && class.Name == g.name && class.Module == g.module {
			return class
		}
	}
	return nil
}

// WithFields returns the class of Rows or of columns that has these fields. It is nil if a name is repeated or reserved, or there are too many classes.
func (c *Classes) WithFields(kind machine.ClassKind, fields []string) *machine.Class {
	for _, class := range c.known {
		if class.Kind == kind && slices.Equal(class.Fields, fields) {
			return class
		}
	}
	if len(c.known) >= maxClasses || HasRepeats(fields) || slices.ContainsFunc(fields, isReserved) {
		return nil
	}
	class := &machine.Class{Kind: kind}
	for _, field := range fields {
		class.Fields = append(class.Fields, strings.Clone(field))
	}
	c.known = append(c.known, class)
	return class
}

// isReserved reports whether an attribute of that name could be the class's own, and not the field.
func isReserved(name string) bool {
	return strings.HasPrefix(name, "__") || slices.Contains(rowMembers, name)
}

var rowMembers = strings.Fields(`_fields _names _no_field _position _row_kind _values
	as_dict get_fields_by_names get_row_kind of_kind set_field_names set_row_kind`)

// HasRepeats reports whether any name occurs twice.
func HasRepeats(names []string) bool {
	const few = 16
	if len(names) > few {
		return len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names)
	}
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return true
		}
	}
	return false
}
