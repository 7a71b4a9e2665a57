package gomap

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/transom/transom/internal/columns"
	"github.com/transom/transom/internal/jsoncell"
)

// A Builder makes columns of T.
type Builder[T any] struct {
	builder array.Builder
	write   writer
	value   *T
	view    reflect.Value // of value
}

type writer func(reflect.Value) error

// NewBuilder fails if no column can hold a T.
func NewBuilder[T any]() (*Builder[T], error) {
	dataType, err := TypeOf[T]()
	if err != nil {
		return nil, err
	}
	b := &Builder[T]{builder: array.NewBuilder(memory.DefaultAllocator, dataType), value: new(T)}
	b.view = reflect.ValueOf(b.value).Elem()
	b.write = newWriter(b.view.Type(), b.builder)
	return b, nil
}

// Type returns the type of the columns.
func (b *Builder[T]) Type() arrow.DataType { return b.builder.Type() }

// Append copies a value. A nil pointer or interface is null. After an error, call Reset.
func (b *Builder[T]) Append(value T) error {
	*b.value = value
	return b.write(b.view)
}

// AppendNull appends a null.
func (b *Builder[T]) AppendNull() { b.builder.AppendNull() }

// Len returns the number of values since the last NewArray.
func (b *Builder[T]) Len() int { return b.builder.Len() }

// NewArray returns the values so far, and starts a new column.
func (b *Builder[T]) NewArray() arrow.Array { return b.builder.NewArray() }

// Reset drops the values so far.
func (b *Builder[T]) Reset() {
	b.builder = array.NewBuilder(memory.DefaultAllocator, b.Type())
	b.write = newWriter(b.view.Type(), b.builder)
}

// NewRecord is NewArray, spread as columns.Spread does.
func (b *Builder[T]) NewRecord() arrow.Record { return columns.Spread(b.NewArray()) }

func newWriter(t reflect.Type, builder array.Builder) writer {
	if t.Kind() == reflect.Pointer {
		element := newWriter(t.Elem(), builder)
		return orNull(builder, func(v reflect.Value) error { return element(v.Elem()) })
	}
	switch b := builder.(type) {
	case *array.BooleanBuilder:
		return plain(b.Append, reflect.Value.Bool)
	case *array.Int64Builder:
		if reflect.Zero(t).CanUint() {
			return plain(b.Append, func(v reflect.Value) int64 { return int64(v.Uint()) })
		}
		return plain(b.Append, reflect.Value.Int)
	case *array.Uint64Builder:
		return plain(b.Append, reflect.Value.Uint)
	case *array.Float32Builder:
		return plain(b.Append, func(v reflect.Value) float32 { return float32(v.Float()) })
	case *array.Float64Builder:
		return plain(b.Append, reflect.Value.Float)
	case *array.StringBuilder:
		return plain(b.Append, reflect.Value.String)
	case *array.BinaryBuilder:
		return plain(b.Append, reflect.Value.Bytes)
	case *array.TimestampBuilder:
		return plain(b.Append, func(v reflect.Value) arrow.Timestamp {
			t, _ := reflect.TypeAssert[time.Time](v)
			return arrow.Timestamp(t.UnixMicro())
		})
	case *array.DurationBuilder:
		return plain(b.Append, func(v reflect.Value) arrow.Duration { return arrow.Duration(v.Int() / 1000) })
	case *array.ListBuilder:
		return listWriter(t, b)
	case *array.MapBuilder:
		return mapWriter(t, b)
	case *array.StructBuilder:
		return structWriter(t, b)
	default:
		return orNull(builder, dynamicWriter(builder.(*array.ExtensionBuilder).Builder.(*array.BinaryBuilder)))
	}
}

func plain[V any](add func(V), get func(reflect.Value) V) writer {
	return func(v reflect.Value) error {
		add(get(v))
		return nil
	}
}

func orNull(builder array.Builder, write writer) writer {
	return func(v reflect.Value) error {
		if v.IsNil() {
			builder.AppendNull()
			return nil
		}
		return write(v)
	}
}

func listWriter(t reflect.Type, b *array.ListBuilder) writer {
	element := newWriter(t.Elem(), b.ValueBuilder())
	return func(v reflect.Value) error {
		b.Append(true)
		for i := range v.Len() {
			if err := element(v.Index(i)); err != nil {
				return err
			}
		}
		return nil
	}
}

func mapWriter(t reflect.Type, b *array.MapBuilder) writer {
	key, item := newWriter(t.Key(), b.KeyBuilder()), newWriter(t.Elem(), b.ItemBuilder())
	return func(v reflect.Value) error {
		b.Append(true)
		for _, k := range slices.SortedFunc(slices.Values(v.MapKeys()), compareKeys) {
			if err := cmp.Or(key(k), item(v.MapIndex(k))); err != nil {
				return err
			}
		}
		return nil
	}
}

// compareKeys gives a map's entries the same order in every run.
func compareKeys(a, b reflect.Value) int {
	switch {
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.Kind() == reflect.String:
		return cmp.Compare(a.String(), b.String())
	default:
		return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b))
	}
}

func structWriter(t reflect.Type, b *array.StructBuilder) writer {
	fields := fieldsOf(t)
	writers := make([]writer, len(fields))
	for i, f := range fields {
		writers[i] = newWriter(f.Type, b.FieldBuilder(i))
	}
	return func(v reflect.Value) error {
		b.Append(true)
		for i, write := range writers {
			if err := write(v.FieldByIndex(fields[i].Index)); err != nil {
				return err
			}
		}
		return nil
	}
}

var asCells = json.JoinOptions(json.Deterministic(true), json.WithMarshalers(json.JoinMarshalers(
	json.MarshalFunc(func(x float64) ([]byte, error) { return jsoncell.AppendFloat(nil, x, 64), nil }),
	json.MarshalFunc(func(d time.Duration) ([]byte, error) { return json.Marshal(d.String()) }),
	json.MarshalToFunc(refuseEndlessPointers),
)))

// mostIndirections is far more pointers and interfaces than any value needs to reach its content.
const mostIndirections = 100

// refuseEndlessPointers fails on an interface that points to itself, and leaves any other to the
// encoder. That finds only cycles that pass through a list or an object, and would overflow the stack.
func refuseEndlessPointers(_ *jsontext.Encoder, value *any) error {
	v := reflect.ValueOf(*value)
	for range mostIndirections {
		if v.Kind() != reflect.Pointer && v.Kind() != reflect.Interface {
			return errors.ErrUnsupported
		}
		v = v.Elem()
	}
	return errors.New("the value points to itself")
}

func dynamicWriter(b *array.BinaryBuilder) writer {
	return func(v reflect.Value) error {
		text, err := json.Marshal(v.Interface(), asCells)
		b.Append(text)
		return err
	}
}
