package operator

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/columns"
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

// NewLineage returns that of a source.
func NewLineage(source Shape) Lineage {
	return Lineage{source, namesOf(source.Schema), namesOf(source.Keys)}
}

// Through returns the lineage of one port of a stage that reads the stream.
func (l Lineage) Through(spec Spec, stage Stage, port string) Lineage {
	out := Lineage{stage.Shape(port), l.Origins, l.KeyOrigins}
	if out.Schema != l.Schema {
		out.Origins = inherited(out.Schema, l)
	}
	if spec.SetsKey {
		out.KeyOrigins = l.OriginsOf(spec.KeyColumns)
	}
	if deriver, ok := stage.(Deriver); ok && port == Main {
		deriver.Derive(l, &out)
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
