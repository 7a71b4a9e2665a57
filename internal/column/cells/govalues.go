package cells

import (
	"bytes"
	"encoding"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/tagged"
)

// Respell returns a stored row with text or JSON where an earlier release wrote the bytes of a Go value,
// as it did for a UUID. It goes by the fields' marks, and leaves what it cannot read for a Checker to refuse.
func Respell(fields []arrow.Field, row string) string {
	if !slices.ContainsFunc(fields, hasBytesType) {
		return row
	}
	parts, ok := Split(row)
	if !ok {
		return row
	}
	var current []byte
	for i, cell := range parts {
		current = respell(current, fields[i%len(fields)], cell)
	}
	return string(current)
}

func hasBytesType(field arrow.Field) bool {
	nested, ok := field.Type.(arrow.NestedType)
	return field.HasMetadata() && columns.BytesType(field) != nil || ok && slices.ContainsFunc(nested.Fields(), hasBytesType)
}

func respell(dst []byte, field arrow.Field, cell string) []byte {
	if nested, ok := field.Type.(arrow.NestedType); ok && nested.NumFields() > 0 && cell[0] == tagged.Sequence {
		_, elements, _ := tagged.CutSequence(cell)
		dst = append(dst, cell[:len(cell)-len(elements)]...)
		return append(dst, Respell(nested.Fields(), elements)...)
	}
	t := columns.BytesType(field)
	if t == nil {
		return append(dst, cell...)
	}
	raw, ok := formerBytes(cell, t)
	if !ok {
		return append(dst, cell...)
	}
	spell := spellText
	if dynamic.Is(field.Type) {
		spell = spellJSON
	}
	value := reflect.New(t)
	if t.Kind() == reflect.Slice {
		value.Elem().SetBytes(raw)
	} else {
		copy(value.Elem().Bytes(), raw)
	}
	switch text, ok := spell(value, raw); {
	case len(raw) == 0, ok && text == nil:
		return append(dst, tagged.Null)
	case ok:
		return tagged.AppendBytes(dst, text)
	}
	return append(dst, cell...)
}

// formerBytes reads a cell as a slice or an array of bytes was written.
func formerBytes(cell string, t reflect.Type) (raw []byte, ok bool) {
	if t.Kind() == reflect.Array {
		raw, _, ok = tagged.CutListedBytes(cell, t.Len())
		return raw, ok
	}
	contents, _, ok := tagged.CutBytes(cell)
	return []byte(contents), ok
}

// spellText reports false for bytes that are the type's text already.
func spellText(value reflect.Value, raw []byte) (text []byte, ok bool) {
	if t := value.Type().Elem(); t.Kind() == reflect.Slice && reflect.New(t).Interface().(encoding.TextUnmarshaler).UnmarshalText(raw) == nil {
		return nil, false
	}
	text, err := value.Interface().(encoding.TextMarshaler).MarshalText()
	return text, err == nil
}

// spellJSON gives nil for null. Bytes that are JSON are taken as it.
func spellJSON(value reflect.Value, raw []byte) (text []byte, ok bool) {
	if value.Elem().Kind() == reflect.Array || !json.Valid(raw) {
		var err error
		if raw, err = json.Marshal(value.Interface()); err != nil {
			return nil, false
		}
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, raw) // It is valid.
	if compact.String() == "null" {
		return nil, true
	}
	return compact.Bytes(), true
}
