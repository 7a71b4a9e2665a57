package cells

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/tagged"
)

// A Placement names the spelling that the first release had for each part of a key, by a path of positions
// such as ".1.0". The key's partition goes by that, since its state is where that put it. Types do not tell
// the spelling: a float32 may have been a float64 or not, and a net.IP had 4 bytes or 16.
type Placement map[string]string

// Writer returns a function that appends an identity as it was spelt, or nil if it still is.
func (p Placement) Writer(key []arrow.Field) func(dst, identity []byte) []byte {
	if len(p) == 0 {
		return nil
	}
	write := byLeaf(key, "", func(field arrow.Field, path string) rewrite {
		for _, s := range spellingsOf(field) {
			if s.name == p[path] {
				return s.write
			}
		}
		return unchanged
	})
	return func(dst, identity []byte) []byte {
		return write(dst, unsafe.String(unsafe.SliceData(identity), len(identity)))
	}
}

// byLeaf rewrites a row cell by cell, down to those that hold no others.
func byLeaf(fields []arrow.Field, parent string, leaf func(field arrow.Field, path string) rewrite) rewrite {
	parts := make([]rewrite, len(fields))
	for i, field := range fields {
		path := fmt.Sprint(parent, ".", i)
		nested, ok := field.Type.(arrow.NestedType)
		if !ok || nested.NumFields() == 0 {
			parts[i] = leaf(field, path)
			continue
		}
		inner := byLeaf(nested.Fields(), path, leaf)
		parts[i] = func(dst []byte, cell string) []byte {
			_, elements, _ := tagged.CutSequence(cell)
			return inner(append(dst, cell[:len(cell)-len(elements)]...), elements)
		}
	}
	return func(dst []byte, row string) []byte {
		for i := 0; row != "" && len(parts) > 0; i++ {
			rest, ok := tagged.Skip(row)
			if !ok {
				break
			}
			dst = parts[i%len(parts)](dst, row[:len(row)-len(rest)])
			row = rest
		}
		return append(dst, row...)
	}
}

// A Survey finds a Placement from the keys that the first release has placed.
type Survey struct {
	leaves []*leafSurvey
	add    rewrite
}

type leafSurvey struct {
	field arrow.Field
	path  string
	// possible has the spellings that give back every cell so far.
	possible []spelling
}

// NewSurvey takes the key's present fields.
func NewSurvey(key []arrow.Field) *Survey {
	s := &Survey{}
	s.add = byLeaf(key, "", func(field arrow.Field, path string) rewrite {
		leaf := &leafSurvey{field, path, spellingsOf(field)}
		s.leaves = append(s.leaves, leaf)
		if len(leaf.possible) == 1 {
			return unchanged
		}
		return leaf.narrower()
	})
	return s
}

func (l *leafSurvey) narrower() rewrite {
	fields := []arrow.Field{l.field}
	schema := arrow.NewSchema(fields, nil)
	checker := NewChecker(schema)
	return func(dst []byte, stored string) []byte {
		cell := Respell(fields, stored)
		if checker.Row(cell) != nil {
			l.possible = nil
			return dst
		}
		identities, exact := Renew(schema, []string{cell})
		l.possible = slices.DeleteFunc(l.possible, func(s spelling) bool {
			// A float's negative zero was a key of its own.
			return string(s.write(nil, identities[0])) != stored && (l.field.Type.ID() != arrow.FLOAT32 || string(s.write(nil, exact[0])) != stored)
		})
		return dst
	}
}

// IsSettled reports, before any Add, whether the types alone give the placement.
func (s *Survey) IsSettled() bool {
	return !slices.ContainsFunc(s.leaves, func(leaf *leafSurvey) bool { return len(leaf.possible) > 1 })
}

// Add takes a key's identity as it was written.
func (s *Survey) Add(identity string) { s.add(nil, identity) }

// Placement fails if no one spelling gives back all the keys.
func (s *Survey) Placement() (Placement, error) {
	placement := Placement{}
	for _, leaf := range s.leaves {
		if len(leaf.possible) == 0 {
			return nil, fmt.Errorf("the key %q is now of the type %s, which does not give back all the keys that an earlier release wrote", leaf.field.Name, leaf.field.Type)
		}
		if name := leaf.possible[0].name; name != "" {
			placement[leaf.path] = name
		}
	}
	return placement, nil
}
