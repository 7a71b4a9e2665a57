package compiled

import (
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/bridge/internal/machine"
	"github.com/transom/transom/bridge/internal/pickle"
	"github.com/transom/transom/internal/column/dynamic"
)

// Valued is a column that has its values as Python would read them, frozen. A row whose value it lacks leaves.
type Valued interface {
	Value(row int) (machine.Value, bool)
	// IsMadeInPython reports whether Value fails for every row, here and in every later column.
	IsMadeInPython() bool
}

// lent returns the argument of a step, if it has its own values. They need not outlast the call that it was given to.
func lent(args arrow.Record) (column Valued, isLent bool) {
	if args == nil || args.NumCols() == 0 {
		return nil, false
	}
	column, isLent = args.Column(0).(Valued)
	return column, isLent
}

// A columnReader gives a row's value as the worker's column_values would, or leaves.
type columnReader func(heap *machine.Heap, row int) (machine.Value, bool)

// isCarried reports whether the machine has values for a type.
func isCarried(t arrow.DataType) bool {
	switch t := t.(type) {
	case *arrow.StructType:
		isLost := func(field arrow.Field) bool { return !isCarried(field.Type) }
		return t.NumFields() > 0 && !slices.ContainsFunc(t.Fields(), isLost) && !pickle.HasRepeats(fieldNames(t.Fields()))
	case *arrow.ListType:
		return isCarried(t.Elem())
	case *arrow.MapType:
		return t.KeyType().ID() == arrow.STRING && !dynamic.Is(t.ItemType()) && isCarried(t.ItemType())
	case *arrow.DictionaryType:
		return t.ValueType.ID() == arrow.STRING
	}
	plain := []arrow.Type{arrow.NULL, arrow.BOOL, arrow.FLOAT32, arrow.FLOAT64, arrow.STRING, arrow.LARGE_STRING}
	return dynamic.Is(t) || arrow.IsInteger(t.ID()) || slices.Contains(plain, t.ID())
}

func fieldNames(fields []arrow.Field) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return names
}

func leave(*machine.Heap, int) (machine.Value, bool) { return machine.Value{}, false }

func (c *cellReader) column(column arrow.Array) columnReader {
	valued, isValued := column.(Valued)
	switch {
	case isValued:
		return func(_ *machine.Heap, row int) (machine.Value, bool) { return valued.Value(row) }
	case column.DataType().ID() == arrow.NULL:
		return func(*machine.Heap, int) (machine.Value, bool) { return machine.None(), true }
	case !isCarried(column.DataType()):
		return leave
	}
	present := c.presentValues(column)
	if column.NullN() == 0 {
		return present
	}
	return func(heap *machine.Heap, row int) (machine.Value, bool) {
		if column.IsNull(row) {
			return machine.None(), true
		}
		return present(heap, row)
	}
}

func (c *cellReader) presentValues(column arrow.Array) columnReader {
	switch column := column.(type) {
	case *array.Boolean:
		return func(_ *machine.Heap, row int) (machine.Value, bool) { return machine.Bool(column.Value(row)), true }
	case *array.Float64:
		values := column.Float64Values()
		return func(_ *machine.Heap, row int) (machine.Value, bool) { return machine.Float(values[row]), true }
	case *array.Float32:
		return func(_ *machine.Heap, row int) (machine.Value, bool) {
			x := float64(column.Value(row))
			return machine.Float(x), !math.IsNaN(x) // A NaN's wider bits are not certain.
		}
	case *array.String:
		return texts(column.Value)
	case *array.LargeString:
		return texts(column.Value)
	case *array.Dictionary:
		// Its method Dictionary writes to the column, which others may be reading.
		entries := c.column(array.MakeFromData(column.Data().Dictionary()))
		return func(heap *machine.Heap, row int) (machine.Value, bool) {
			return entries(heap, column.GetValueIndex(row))
		}
	case *dynamic.Array:
		cells := column.Storage().(*array.Binary)
		return func(heap *machine.Heap, row int) (machine.Value, bool) { return c.cell(heap, cells.Value(row)) }
	case *array.Struct:
		return c.structs(column)
	case *array.Map:
		return c.maps(column)
	case *array.List:
		return c.lists(column)
	}
	return integerValues(column)
}

func integerValues(column arrow.Array) columnReader {
	switch column := column.(type) {
	case *array.Int8:
		return integers(column.Int8Values())
	case *array.Int16:
		return integers(column.Int16Values())
	case *array.Int32:
		return integers(column.Int32Values())
	case *array.Int64:
		return integers(column.Int64Values())
	case *array.Uint8:
		return integers(column.Uint8Values())
	case *array.Uint16:
		return integers(column.Uint16Values())
	case *array.Uint32:
		return integers(column.Uint32Values())
	case *array.Uint64:
		return func(_ *machine.Heap, row int) (machine.Value, bool) {
			return machine.Int(int64(column.Value(row))), column.Value(row) <= math.MaxInt64
		}
	}
	return leave
}

func integers[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32](values []T) columnReader {
	return func(_ *machine.Heap, row int) (machine.Value, bool) { return machine.Int(int64(values[row])), true }
}

func texts(value func(row int) string) columnReader {
	return func(_ *machine.Heap, row int) (machine.Value, bool) {
		text := value(row)
		return machine.Str(text), utf8.ValidString(text)
	}
}

// structs gives tuples if the fields are f0, f1 and so on, and otherwise dicts.
func (c *cellReader) structs(column *array.Struct) columnReader {
	names := fieldNames(column.DataType().(*arrow.StructType).Fields())
	fields := make([]columnReader, len(names))
	isTuple := true
	for i, name := range names {
		fields[i] = c.column(column.Field(i))
		isTuple = isTuple && name == "f"+strconv.Itoa(i)
	}
	items := make([]machine.Value, len(fields))
	return func(heap *machine.Heap, row int) (machine.Value, bool) {
		if !readRow(heap, fields, row, items) {
			return machine.Value{}, false
		}
		if isTuple {
			return heap.Tuple(items...), true
		}
		return heap.Dict(names, items...), true
	}
}

func readRow(heap *machine.Heap, columns []columnReader, row int, to []machine.Value) (ok bool) {
	for i, read := range columns {
		to[i], ok = read(heap, row)
		if !ok {
			return false
		}
	}
	return true
}

func (c *cellReader) lists(column *array.List) columnReader {
	members := c.members(column, column.ListValues())
	return func(heap *machine.Heap, row int) (machine.Value, bool) {
		items, ok := members(heap, row)
		return heap.List(items...), ok
	}
}

func (c *cellReader) maps(column *array.Map) columnReader {
	readKeys, readItems := c.members(column, column.Keys()), c.members(column, column.Items())
	return func(heap *machine.Heap, row int) (machine.Value, bool) {
		keys, ok := readKeys(heap, row)
		names := make([]string, len(keys))
		for i, key := range keys {
			if key.Kind() != machine.KindStr {
				return machine.Value{}, false
			}
			names[i] = key.Str()
		}
		items, hasItems := readItems(heap, row)
		return heap.Dict(names, items...), ok && hasItems && !pickle.HasRepeats(names)
	}
}

// members returns a function that reads a row's part of values. Its result is valid until it is next called.
func (c *cellReader) members(column array.ListLike, values arrow.Array) func(*machine.Heap, int) ([]machine.Value, bool) {
	read := c.column(values)
	var items []machine.Value
	return func(heap *machine.Heap, row int) ([]machine.Value, bool) {
		items = items[:0]
		start, end := column.ValueOffsets(row)
		for place := start; place < end; place++ {
			item, ok := read(heap, int(place))
			if !ok {
				return nil, false
			}
			items = append(items, item)
		}
		return items, true
	}
}
