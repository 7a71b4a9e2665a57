package gomap

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/transom/transom/internal/column/scalar"
)

// A writer appends a value to its column.
type writer func(reflect.Value) error

func (o options) writer(t reflect.Type, builder *scalar.Builder) writer {
	if t.Kind() == reflect.Pointer {
		element := o.writer(t.Elem(), builder)
		return orNull(builder, func(v reflect.Value) error { return element(v.Elem()) })
	}
	if o.unwraps(t) {
		value := o.writer(t.Field(0).Type, builder)
		return func(v reflect.Value) error {
			if !v.Field(1).Bool() {
				builder.AppendNull()
				return nil
			}
			return value(v.Field(0))
		}
	}
	if form := o.formOf(t); form != asKind {
		return formWriter(t, form, builder)
	}
	switch builder.Type().ID() {
	case arrow.BOOL:
		return func(v reflect.Value) error { return builder.Append(scalar.OfBool(v.Bool())) }
	case arrow.INT64, arrow.UINT64:
		return integerWriter(t, builder)
	case arrow.FLOAT32, arrow.FLOAT64:
		return func(v reflect.Value) error { return builder.Append(scalar.OfFloat(v.Float())) }
	case arrow.STRING:
		return func(v reflect.Value) error { return builder.Append(scalar.OfText(v.String())) }
	case arrow.BINARY:
		return bytesWriter(builder, func(v reflect.Value) ([]byte, error) { return v.Bytes(), nil })
	case arrow.LIST:
		return o.listWriter(t, builder)
	case arrow.MAP:
		return o.mapWriter(t, builder)
	case arrow.STRUCT:
		return structWriter(t, builder)
	default:
		return orNull(builder, bytesWriter(builder, func(v reflect.Value) ([]byte, error) { return json.Marshal(v.Interface(), asCells) }))
	}
}

func integerWriter(t reflect.Type, b *scalar.Builder) writer {
	if reflect.Zero(t).CanInt() {
		return func(v reflect.Value) error { return b.Append(scalar.OfInt(v.Int())) }
	}
	return func(v reflect.Value) error {
		b.AppendWord(int64(v.Uint())) // As a scalar.Value, half of all hashes would each take an allocation.
		return nil
	}
}

// bytesWriter serves a column of text, bytes or JSON.
func bytesWriter(b *scalar.Builder, spell func(reflect.Value) ([]byte, error)) writer {
	return func(v reflect.Value) error {
		contents, err := spell(v)
		b.AppendBytes(contents)
		return err
	}
}

func orNull(builder *scalar.Builder, write writer) writer {
	return func(v reflect.Value) error {
		if v.IsNil() {
			builder.AppendNull()
			return nil
		}
		return write(v)
	}
}

func (o options) listWriter(t reflect.Type, b *scalar.Builder) writer {
	element := o.writer(t.Elem(), b.Part(0))
	return func(v reflect.Value) error {
		for i := range v.Len() {
			if err := element(v.Index(i)); err != nil {
				return err
			}
		}
		b.AppendParts()
		return nil
	}
}

func (o options) mapWriter(t reflect.Type, b *scalar.Builder) writer {
	entries := b.Part(0)
	key := options{}.writer(t.Key(), entries.Part(0))
	item := o.writer(t.Elem(), entries.Part(1))
	return func(v reflect.Value) error {
		for _, k := range slices.SortedFunc(slices.Values(v.MapKeys()), compareKeys) {
			if err := cmp.Or(key(k), item(v.MapIndex(k))); err != nil {
				return err
			}
			entries.AppendParts()
		}
		b.AppendParts()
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

func structWriter(t reflect.Type, b *scalar.Builder) writer {
	fields := fieldsOf(t)
	writers := make([]writer, len(fields))
	for i, f := range fields {
		writers[i] = f.options.writer(f.Type, b.Part(i))
	}
	return func(v reflect.Value) error {
		for i, write := range writers {
			if err := write(v.FieldByIndex(fields[i].Index)); err != nil {
				return fmt.Errorf("field %s: %w", fields[i].Name, err)
			}
		}
		b.AppendParts()
		return nil
	}
}

var asCells = json.JoinOptions(json.Deterministic(true), json.WithMarshalers(json.JoinMarshalers(
	json.MarshalFunc(func(x float64) ([]byte, error) { return scalar.OfFloat(x).AppendJSON(nil), nil }),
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
