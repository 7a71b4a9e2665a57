package graph

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/columns"
)

// A Lineage says how a stream's columns and keys follow from the source, in words such as "(v + 1)".
// They are part of the stored format.
type Lineage struct {
	Shape
	// Origins has those of the columns, and KeyOrigins those of the keys.
	Origins, KeyOrigins []string
}

// A Deriver is a Stage that computes columns or keys. Of any other stage, a column comes from the
// input's of the same name, or else is known by its name alone.
type Deriver interface {
	// Derive corrects the origins of the main output, which were filled in by that rule.
	Derive(in Lineage, out *Lineage)
}

// Origin returns that of a column, or of a field in one.
func (l Lineage) Origin(ref columns.Ref) string {
	column := l.Schema.Field(ref.Column).Name
	switch origin := l.Origins[ref.Column]; {
	case origin == column:
		return ref.Field.Name
	case ref.Field.Name == column:
		return origin
	default:
		return fmt.Sprintf("%s of %s", ref.Field.Name, origin)
	}
}

// OriginOf is Origin for a name.
func (l Lineage) OriginOf(name string) string {
	ref, err := columns.Find(l.Schema, name)
	if err != nil {
		return name
	}
	return l.Origin(ref)
}

// OriginsOf is OriginOf for each of some names.
func (l Lineage) OriginsOf(names []string) []string {
	origins := make([]string, len(names))
	for i, name := range names {
		origins[i] = l.OriginOf(name)
	}
	return origins
}

// longestOrigin keeps an origin from doubling with each subquery that uses a column twice.
const longestOrigin = 200

func abridge(origin string) string {
	if len(origin) <= longestOrigin {
		return origin
	}
	digest := sha256.Sum256([]byte(origin))
	return fmt.Sprintf("%s… (%x)", strings.ToValidUTF8(origin[:longestOrigin/2], ""), digest[:8])
}

// inputLineages returns the lineage of each open task's input.
func inputLineages(tasks []*task, source Shape) map[*task]Lineage {
	inputs := map[*task]Lineage{}
	for _, t := range tasks[1:] {
		if t.parent.stage == nil {
			inputs[t] = Lineage{source, namesOf(source.Schema), namesOf(source.Keys)}
		} else {
			inputs[t] = t.parent.lineage(inputs[t.parent], t.input.port)
		}
	}
	return inputs
}

func (t *task) lineage(in Lineage, port string) Lineage {
	out := Lineage{t.stage.Shape(port), in.Origins, in.KeyOrigins}
	if out.Schema != in.Schema {
		out.Origins = inherited(out.Schema, in)
	}
	if t.operator.SetsKey {
		out.KeyOrigins = in.OriginsOf(t.operator.KeyColumns)
	}
	if deriver, ok := t.stage.(Deriver); ok && port == Main {
		deriver.Derive(in, &out)
		out.Origins = abridgeAll(out.Origins)
	}
	return out
}

func inherited(schema *arrow.Schema, in Lineage) []string {
	origins := namesOf(schema)
	for i, name := range origins {
		if at := in.Schema.FieldIndices(name); len(at) > 0 {
			origins[i] = in.Origins[at[0]]
		}
	}
	return origins
}

func abridgeAll(origins []string) []string {
	abridged := make([]string, len(origins))
	for i, origin := range origins {
		abridged[i] = abridge(origin)
	}
	return abridged
}

func namesOf(schema *arrow.Schema) []string {
	if schema == nil {
		return nil
	}
	return columns.Names(schema)
}
