package union

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/operator"
)

// unite returns what holds for the rows of all the inputs. One with no columns has no rows, and no say.
func unite(inputs []operator.Shape) (out operator.Shape, err error) {
	for at, in := range inputs {
		switch {
		case in.Schema == nil:
			continue
		case in.Updating:
			return out, errors.New("a union cannot take a query's changes")
		case out.Schema == nil:
			out = in
			continue
		}
		if out.Schema, err = uniteColumns(out.Schema, in.Schema); err != nil {
			return out, fmt.Errorf("input %d of the union: %w", at+1, err)
		}
		out.Keys = uniteKeys(out.Keys, in.Keys)
		out.Timed = out.Timed && in.Timed
		if !out.Timed || columns.Fold(out.TimeColumn) != columns.Fold(in.TimeColumn) {
			out.TimeColumn = ""
		}
	}
	return out, nil
}

// match returns the place among some fields of each of an input's columns, or lacking. An exact name goes before a loose one.
func match(in *arrow.Schema, fields []arrow.Field) []int {
	among := arrow.NewSchema(fields, nil)
	places := slices.Repeat([]int{lacking}, in.NumFields())
	for i, name := range columns.Names(in) {
		exact := among.FieldIndices(name)
		if free := slices.IndexFunc(exact, func(at int) bool { return !slices.Contains(places, at) }); free >= 0 {
			places[i] = exact[free]
		}
	}
	for i, name := range columns.Names(in) {
		if at := columns.Index(among, name); places[i] == lacking && at >= 0 && !slices.Contains(places, at) {
			places[i] = at
		}
	}
	return places
}

func uniteColumns(earlier, in *arrow.Schema) (_ *arrow.Schema, err error) {
	fields := earlier.Fields()
	sharesAny := false
	for from, to := range match(in, earlier.Fields()) {
		field := in.Field(from)
		if to == lacking {
			fields = append(fields, field)
			continue
		}
		sharesAny = sharesAny || !columns.IsHidden(field)
		if fields[to], err = uniteColumn(fields[to], field); err != nil {
			return nil, err
		}
	}
	if own, others := visibleNames(in), visibleNames(earlier); !sharesAny && own != nil && others != nil {
		return nil, fmt.Errorf("its columns are %q, and those before it have %q, with none in common; map the inputs to one type first", own, others)
	}
	return arrow.NewSchema(fields, nil), nil
}

func visibleNames(schema *arrow.Schema) (names []string) {
	for _, at := range columns.Without(schema, columns.IsHidden) {
		names = append(names, schema.Field(at).Name)
	}
	return names
}

func uniteColumn(earlier, field arrow.Field) (arrow.Field, error) {
	united, agree := columns.Unite(earlier, field)
	switch {
	case agree:
		return united, nil
	case dynamic.Is(earlier.Type) || dynamic.Is(field.Type):
		return united, fmt.Errorf("the column %q holds %s here and %s before; annotate what the Python function returns, or map every input in Python",
			field.Name, field.Type, earlier.Type)
	case columns.IsHidden(earlier) && columns.IsHidden(field): // As in a source, that is an error only if it is read.
		return united, nil
	}
	return united, fmt.Errorf("the column %q holds %s here and %s before; give it one type, or leave it out with Select", field.Name, field.Type, earlier.Type)
}

// uniteKeys returns nil unless both have keys of the same types. They keep the names of the first.
func uniteKeys(first, second *arrow.Schema) *arrow.Schema {
	if first == nil || second == nil || first.NumFields() != second.NumFields() {
		return nil
	}
	fields := first.Fields()
	for i, field := range second.Fields() {
		if fields[i].Type = columns.Wider(fields[i].Type, field.Type); fields[i].Type == nil {
			return nil
		}
	}
	return arrow.NewSchema(fields, nil)
}
