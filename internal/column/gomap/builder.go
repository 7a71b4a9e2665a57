package gomap

import (
	"reflect"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/scalar"
)

// A Builder makes columns of T. If they cannot give a T back as it was, it keeps the values too.
type Builder[T any] struct {
	field   arrow.Field
	builder *scalar.Builder
	write   writer
	value   *T
	view    reflect.Value // of value
	keeps   bool
	kept    []T
	// lastLength is the likely length of the next column.
	lastLength int
	detach     detacher
}

// NewBuilder fails if no column can hold a T.
func NewBuilder[T any]() (*Builder[T], error) {
	t := reflect.TypeFor[T]()
	field, err := options{}.column(columns.Value, t, nil)
	if err != nil {
		return nil, err
	}
	b := &Builder[T]{field: field, value: new(T), keeps: !isPlain(t), detach: options{}.detacher(t)}
	b.view = reflect.ValueOf(b.value).Elem()
	b.builder = scalar.NewBuilder(field.Type)
	b.write = options{}.writer(t, b.builder)
	return b, nil
}

// Type returns the type of the columns.
func (b *Builder[T]) Type() arrow.DataType { return b.field.Type }

// Schema describes what NewRecord gives.
func (b *Builder[T]) Schema() *arrow.Schema { return columns.SpreadField(b.field) }

// Append copies a value. A nil pointer or interface is null. After an error nothing was added.
func (b *Builder[T]) Append(value T) error {
	if b.Len() == 0 {
		b.builder.Reserve(b.lastLength)
	}
	if err := b.writeRow(value); err != nil || !b.keeps {
		return err
	}
	if b.detach != nil {
		b.detach(b.view)
	}
	b.keep(*b.value)
	return nil
}

// writeRow leaves no part of a row behind, even if a value's own method panics.
func (b *Builder[T]) writeRow(value T) error {
	rows := b.Len()
	written := false
	defer func() {
		if !written {
			b.builder.Truncate(rows)
		}
	}()
	*b.value = value
	err := b.write(b.view)
	written = err == nil
	return err
}

func (b *Builder[T]) keep(value T) {
	if b.kept == nil {
		b.kept = make([]T, 0, b.lastLength)
	}
	b.kept = append(b.kept, value)
}

// Borrow is Append for values that never change. They are the whole of the next column.
func (b *Builder[T]) Borrow(values []T) (appended int, err error) {
	b.builder.Reserve(len(values))
	for i, value := range values {
		if err := b.writeRow(value); err != nil {
			return i, err
		}
	}
	if b.keeps {
		b.kept = values
	}
	return len(values), nil
}

// AppendNull appends a null.
func (b *Builder[T]) AppendNull() {
	b.builder.AppendNull()
	if b.keeps {
		b.keep(*new(T))
	}
}

// Len returns the number of values since the last column.
func (b *Builder[T]) Len() int { return b.builder.Len() }

// NewArray returns the column so far, and starts a new one.
func (b *Builder[T]) NewArray() arrow.Array {
	b.lastLength = b.Len()
	b.kept = nil
	return b.builder.NewArray()
}

// NewBacked is NewArray, with the values as columns.Back adds them.
func (b *Builder[T]) NewBacked() arrow.Array {
	if b.kept == nil {
		return b.NewArray()
	}
	values := columns.NewGoValues(reflect.ValueOf(b.kept))
	return columns.Back(b.NewArray(), values)
}

// NewElements is NewBacked for a T that is a list. It gives the elements of all lists, and the list of each.
func (b *Builder[T]) NewElements() (elements arrow.Array, parents []uint32) {
	kept := reflect.ValueOf(b.kept)
	lists := b.NewArray().(*array.List)
	elements = lists.ListValues()
	parents = make([]uint32, elements.Len())
	for row := range lists.Len() {
		for element, end := lists.ValueOffsets(row); element < end; element++ {
			parents[element] = uint32(row)
		}
	}
	element := pointee(b.view.Type()).Elem()
	if isPlain(element) {
		return elements, parents
	}
	values := reflect.MakeSlice(reflect.SliceOf(element), len(parents), len(parents))
	for row := range lists.Len() {
		if start, end := lists.ValueOffsets(row); start < end {
			reflect.Copy(values.Slice(int(start), int(end)), indirect(kept.Index(row)))
		}
	}
	return columns.Back(elements, columns.NewGoValues(values)), parents
}

// Reset drops the values so far.
func (b *Builder[T]) Reset() {
	b.builder.Reset()
	b.kept = nil
}

// NewRecord is NewBacked, spread as columns.Spread does.
func (b *Builder[T]) NewRecord() arrow.Record { return columns.Spread(b.NewBacked()) }
