package columns

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/transom/transom/internal/advice/spelling"
	"github.com/transom/transom/internal/column/dynamic"
)

// A Ref is a column, or a field nested in one, that a user has named.
type Ref struct {
	// Field has the name that results show, and the type that the schema promised.
	Field arrow.Field
	// Column is the position of the top-level column.
	Column int

	// The path is followed in this order: the fields of structs, then whatever starts with a map or a time, then JSON.
	structPath []int
	lookups    []lookup
	jsonPath   []string
	// required makes an absent JSON field an error. It is set when the name was only assumed to be
	// a field, so that a misspelt one does not read as nulls.
	required bool
}

// RowError is a fault in one row of a batch. The stage that knows the batch adds where it came from.
type RowError struct {
	Row int
	Err error
}

func (e *RowError) Error() string { return e.Err.Error() }
func (e *RowError) Unwrap() error { return e.Err }

// Find resolves a name: a column, a dotted path into one, or a field of the only column.
// Where nothing matches exactly, letter case and surrounding spaces are ignored.
func Find(schema *arrow.Schema, name string) (Ref, error) {
	for cut := len(name); cut > 0; cut = strings.LastIndexByte(name[:cut], '.') {
		column, err := index(schema, name[:cut])
		if err != nil {
			return Ref{}, err
		}
		if column < 0 {
			continue
		}
		field := schema.Field(column)
		if cut == len(name) {
			return whole(field, column), nil
		}
		if hasFields(field.Type) || hasParts(field.Type, name[cut+1:]) {
			return descend(Ref{Field: Field(name, field.Type), Column: column}, name[cut+1:])
		}
	}
	fields := schema.Fields()
	if len(fields) > 0 && hasFields(fields[0].Type) && !slices.ContainsFunc(fields[1:], func(f arrow.Field) bool { return !IsHidden(f) }) {
		return descend(Ref{Field: Field(name, fields[0].Type), required: true}, name)
	}
	return Ref{}, unknown(name, fields)
}

// whole refers to a top-level column. Of its marks, only those of its values go with it.
func whole(field arrow.Field, column int) Ref {
	return Ref{Field: Picked(Field(field.Name, field.Type), field), Column: column}
}

// Index returns the position of the top-level column that Find would give for name, or -1.
func Index(schema *arrow.Schema, name string) int {
	at, _ := index(schema, name) // it is -1 on an error too
	return at
}

func hasFields(dataType arrow.DataType) bool {
	return dynamic.Is(dataType) || dataType.ID() == arrow.STRUCT || dataType.ID() == arrow.MAP
}

func descend(ref Ref, path string) (Ref, error) {
	for more := true; more; {
		if dynamic.Is(ref.Field.Type) {
			ref.jsonPath = strings.Split(path, ".")
			break
		}
		part, rest, deeper := strings.Cut(path, ".")
		if entries, ok := ref.Field.Type.(*arrow.MapType); ok && !hasFields(entries.ItemType()) {
			// The dots belong to the key.
			part = path
			deeper = false
		}
		inner, err := ref.enter(part)
		if err != nil {
			return Ref{}, err
		}
		ref.Field = Picked(Field(ref.Field.Name, inner.Type), inner)
		path = rest
		more = deeper
	}
	return ref, nil
}

// enter adds a part to the path, and describes what it leads to.
func (r *Ref) enter(part string) (arrow.Field, error) {
	switch parent := r.Field.Type.(type) {
	case *arrow.MapType:
		r.lookups = append(r.lookups, entryLookup(part, r.required && r.structPath == nil && r.lookups == nil))
		return parent.ItemField(), nil
	case *arrow.StructType:
		child, err := index(parent, part)
		switch {
		case err != nil:
			return arrow.Field{}, err
		case child < 0:
			return arrow.Field{}, unknown(r.Field.Name, parent.Fields())
		case r.lookups == nil:
			r.structPath = append(r.structPath, child)
		default:
			r.lookups = append(r.lookups, fieldLookup(child))
		}
		return parent.Field(child), nil
	}
	if !hasParts(r.Field.Type, part) {
		return arrow.Field{}, fmt.Errorf("unknown column %q: a value of type %s has no field %q", r.Field.Name, r.Field.Type, part)
	}
	r.lookups = append(r.lookups, partLookup(part))
	return Field(part, arrow.PrimitiveTypes.Int64), nil
}

func unknown(name string, fields []arrow.Field) error {
	names := make([]string, len(fields))
	quoted := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
		quoted[i] = strconv.Quote(Shorten(field.Name))
	}
	return UnknownError{name, fmt.Errorf("unknown column %q%s: the columns are %s", name, spelling.Suggest(name, names), strings.Join(quoted, ", "))}
}

// An UnknownError says that no column has a name.
type UnknownError struct {
	Name string
	error
}

// Get returns the column from a record. A fault in a row is a *RowError.
func (r Ref) Get(record arrow.Record) (arrow.Array, error) {
	column := record.Column(r.Column)
	if column.DataType().ID() == arrow.NULL {
		return column, nil
	}
	if (r.structPath != nil || r.lookups != nil) && dynamic.Is(column.DataType()) {
		return nil, fmt.Errorf("cannot read %q, since a result does not fit its function's return annotation; correct that, or remove it", r.Field.Name)
	}
	for _, child := range r.structPath {
		column = StructField(column.(*array.Struct), child)
	}
	for _, next := range r.lookups {
		var err error
		if column, err = next(column); err != nil {
			return nil, err
		}
	}
	if r.jsonPath != nil {
		return extract(column.(*dynamic.Array), r.jsonPath, r.required)
	}
	return column, nil
}

// original says what the column was made from.
func (r Ref) original(record arrow.Record) Original {
	originals := Originals(record)
	if originals == nil || r.lookups != nil || r.jsonPath != nil {
		return Original{}
	}
	original := originals[r.Column]
	for _, child := range r.structPath {
		original = original.field(child)
	}
	return original
}

// StructField returns a field of a struct column, null wherever the struct is.
func StructField(parent *array.Struct, child int) arrow.Array {
	field := parent.Field(child)
	if parent.NullN() == 0 || field.DataType().ID() == arrow.NULL {
		return field
	}
	data := field.Data()
	valid := make([]byte, bitutil.BytesForBits(int64(data.Offset()+data.Len())))
	for row := range data.Len() {
		bitutil.SetBitTo(valid, data.Offset()+row, parent.IsValid(row) && field.IsValid(row))
	}
	buffers := append([]*memory.Buffer{memory.NewBufferBytes(valid)}, data.Buffers()[1:]...)
	return array.MakeFromData(array.NewData(data.DataType(), data.Len(), buffers, data.Children(), array.UnknownNullCount, data.Offset()))
}

// Refs are several named columns.
type Refs []Ref

// FindAll resolves names. If names is nil, it gives every column that is not hidden.
func FindAll(schema *arrow.Schema, names []string) (Refs, error) {
	var refs Refs
	if names == nil {
		for i, field := range schema.Fields() {
			if !IsHidden(field) {
				refs = append(refs, whole(field, i))
			}
		}
	}
	for _, name := range names {
		ref, err := Find(schema, name)
		if err != nil {
			return nil, err
		}
		refs = append(refs, ref)
	}
	return refs, nil
}

// Schema describes the columns.
func (r Refs) Schema() *arrow.Schema {
	fields := make([]arrow.Field, len(r))
	for i, ref := range r {
		fields[i] = ref.Field
	}
	return arrow.NewSchema(fields, nil)
}

// Get returns the columns from a record. A fault in a row is a *RowError.
func (r Refs) Get(record arrow.Record) (arrow.Record, error) {
	names := make([]string, len(r))
	arrays := make([]arrow.Array, len(r))
	for i, ref := range r {
		var err error
		if arrays[i], err = ref.Get(record); err != nil {
			return nil, err
		}
		arrays[i] = back(arrays[i], ref.original(record))
		names[i] = ref.Field.Name
	}
	return Record(names, arrays, int(record.NumRows())), nil
}

// Mark sets the flag of each top-level column that the refs read.
func (r Refs) Mark(needed []bool) {
	for _, ref := range r {
		needed[ref.Column] = true
	}
}
