package operator

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/cells"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
)

// A Keeper is a Stateful stage whose state is made of its input's values.
type Keeper interface {
	// Layout describes the state. read flags the columns that are read from the main output.
	Layout(in Lineage, read []bool) Layout
}

// A Layout holds the parts of an operator's state, by names such as "the key". A part that only
// the checkpoint or only the job has is not compared. The names are part of the stored format.
type Layout map[string]Part

// These name parts of a Layout: the keys, and the annotation of a key function whose keys are dynamic all the same.
const (
	KeyPart        = "the key"
	AnnotationPart = "the annotation"
)

// A Part is some columns that state is made of, or a setting that decides what is kept.
type Part struct {
	Setting string `json:"setting,omitempty"`
	Columns []Kept `json:"columns,omitempty"`
	// Encoded is set if the values are stored as they came, and are checked as they are loaded.
	Encoded bool `json:"-"`
	// WholeRow is set if the columns go by name, and may come and go.
	WholeRow bool `json:"-"`
}

// A Kept is a column in state. It has a Name only if that must stay too.
type Kept struct {
	Name   string   `json:"name,omitempty"`
	Origin string   `json:"origin"`
	Type   keptType `json:"type"`
}

// Keep describes a column of the given origin and type.
func Keep(name, origin string, t arrow.DataType) Kept { return Kept{name, origin, typeOf(t)} }

// Kept describes the columns that refs read.
func (l Lineage) Kept(refs columns.Refs) []Kept {
	kept := make([]Kept, len(refs))
	for i, ref := range refs {
		kept[i] = Keep("", l.Origin(ref), ref.Field.Type)
	}
	return kept
}

func (k Kept) String() string {
	if k.Name == "" || k.Name == k.Origin {
		return fmt.Sprintf("%s (%s)", k.Origin, k.Type)
	}
	return fmt.Sprintf("%s AS %s (%s)", k.Origin, k.Name, k.Type)
}

// A keptType is a tree, so that a type may widen within a list or a struct.
type keptType struct {
	Name   string     `json:"name"`
	Fields []keptType `json:"fields,omitempty"`
}

func typeOf(t arrow.DataType) keptType {
	nested, ok := t.(arrow.NestedType)
	if !ok {
		return keptType{Name: t.String()}
	}
	kept := keptType{Name: t.Name()}
	if t.ID() == arrow.STRUCT {
		kept.Name += " of " + strings.Join(columns.Names(arrow.NewSchema(nested.Fields(), nil)), " ")
	}
	for _, field := range nested.Fields() {
		kept.Fields = append(kept.Fields, typeOf(field.Type))
	}
	return kept
}

func (t keptType) String() string {
	if t.is(dynamic.Type) {
		return "of no declared type, as after a Python map"
	}
	if t.Fields == nil {
		return t.Name
	}
	return fmt.Sprint(t.Name, t.Fields)
}

func (t keptType) is(other arrow.DataType) bool { return t.Name == typeOf(other).Name }

// follows reports whether state that was made of the saved type can go on with another.
func (p Part) follows(saved, now keptType) bool {
	whole := arrow.PrimitiveTypes.Int64
	fraction := arrow.PrimitiveTypes.Float64
	switch {
	case saved.is(arrow.Null), now.is(arrow.Null), saved.is(whole) && now.is(fraction):
		return true
	case strings.HasPrefix(saved.Name, "decimal") && now.is(fraction): // SQL made it from whole numbers, which have widened.
		return true
	case saved.is(fraction) && now.is(whole):
		return p.Encoded
	case saved.is(dynamic.Type) != now.is(dynamic.Type):
		// A function has gained or lost an annotation. Text and JSON are encoded alike, and read differently.
		return !p.Encoded || saved.is(whole)
	}
	return saved.Name == now.Name && slices.EqualFunc(saved.Fields, now.Fields, p.follows)
}

// compare describes how the part was, and how it is, if it cannot go on from the saved one.
func (p Part) compare(saved Part) (was, is string, same bool) {
	if saved.Setting != p.Setting {
		return saved.Setting, p.Setting, false
	}
	if p.WholeRow {
		saved.Columns, p.Columns = common(saved.Columns, p.Columns)
	}
	for i := range max(len(saved.Columns), len(p.Columns)) {
		switch {
		case i == len(saved.Columns):
			return "nothing", p.Columns[i].String(), false
		case i == len(p.Columns):
			return saved.Columns[i].String(), "nothing", false
		}
		before := saved.Columns[i]
		now := p.Columns[i]
		if before.Name != now.Name || !isSameOrigin(before.Origin, now.Origin) || !p.follows(before.Type, now.Type) {
			return before.String(), now.String(), false
		}
	}
	return "", "", true
}

var plainName = regexp.MustCompile(`^\w+$`)

// isSameOrigin lets a column's name change as it may when a map passes it through a Go struct.
func isSameOrigin(a, b string) bool {
	return a == b || plainName.MatchString(a) && columns.Fold(a) == columns.Fold(b)
}

// common pairs the columns that have the same name.
func common(saved, current []Kept) (before, now []Kept) {
	byName := map[string]Kept{}
	for _, column := range saved {
		byName[column.Name] = column
	}
	for _, column := range current {
		if match, ok := byName[column.Name]; ok {
			before = append(before, match)
			now = append(now, column)
		}
	}
	return before, now
}

// Follow refuses saved state of other types or another meaning. owner names it in the error.
func (l Layout) Follow(saved Layout, owner string) error {
	for _, name := range slices.Sorted(maps.Keys(l)) {
		before, recorded := saved[name]
		if !recorded {
			continue
		}
		if was, is, same := l[name].compare(before); !same {
			advice := cells.Advice
			if name == KeyPart && l.HasTypedKeys() != saved.HasTypedKeys() {
				advice = "a key keeps its type if it is taken before a map that comes or goes; otherwise " + advice
			}
			return fmt.Errorf("it belongs to a different job: in %s of %q, its state has %s where this job has %s; %s",
				name, columns.Shorten(owner), was, is, advice)
		}
	}
	return nil
}

// HasTypedKeys reports whether any column of the key is not dynamic.
func (l Layout) HasTypedKeys() bool {
	return slices.ContainsFunc(l[KeyPart].Columns, func(key Kept) bool { return !key.Type.is(dynamic.Type) })
}
