package columns

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strings"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/dynamic"
)

const bytesTypeKey = "transom.go_type"

// bytesTypes has the types that marks name.
var bytesTypes sync.Map

// MarkBytesType marks a column of text or JSON that is written from a Go type of bytes, such as a UUID.
// Older checkpoints have those bytes in its place.
func MarkBytesType(field arrow.Field, t reflect.Type) arrow.Field {
	name := t.PkgPath() + "." + t.Name()
	bytesTypes.Store(name, t)
	field.Metadata = arrow.NewMetadata([]string{bytesTypeKey}, []string{name})
	return field
}

// BytesType returns the type that MarkBytesType was given, or nil.
func BytesType(field arrow.Field) reflect.Type {
	name, _ := field.Metadata.GetValue(bytesTypeKey)
	known, _ := bytesTypes.Load(name)
	t, _ := known.(reflect.Type)
	return t
}

// HasOrHadType reports whether a column's type is written so, or was when an earlier release made the column from the same Go type.
func HasOrHadType(field arrow.Field, written string) bool {
	if field.Type.String() == written {
		return true
	}
	pattern := regexp.QuoteMeta(formerType(field).String())
	for _, now := range []arrow.DataType{arrow.FixedWidthTypes.Timestamp_us, arrow.FixedWidthTypes.Duration_us} {
		either := regexp.QuoteMeta(now.String())
		pattern = strings.ReplaceAll(pattern, either, "("+either+"|struct<seconds: int64, nanos: int64>)") // protobuf's
	}
	matches, _ := regexp.MatchString("^"+pattern+"$", written) // Only a name that is not UTF-8 fails, and it does not match.
	return matches
}

// RawAsBytes returns a field's type with bytes wherever it has a json.RawMessage, or nil if it has none.
func RawAsBytes(field arrow.Field) arrow.DataType {
	found := false
	t := withBytes(field, func(marked arrow.Field) bool {
		isRaw := dynamic.Is(marked.Type) && BytesType(marked) == reflect.TypeFor[json.RawMessage]()
		found = found || isRaw
		return isRaw
	})
	if !found {
		return nil
	}
	return PlainType(t)
}

func formerType(field arrow.Field) arrow.DataType {
	return withBytes(field, func(arrow.Field) bool { return true })
}

// withBytes gives the marked fields that are wanted the type of their bytes.
func withBytes(field arrow.Field, isWanted func(arrow.Field) bool) arrow.DataType {
	switch nested := field.Type.(type) {
	case *arrow.ListType:
		return arrow.ListOf(withBytes(nested.ElemField(), isWanted))
	case *arrow.MapType:
		return arrow.MapOf(withBytes(nested.KeyField(), isWanted), withBytes(nested.ItemField(), isWanted))
	case *arrow.StructType:
		children := nested.Fields()
		for i, child := range children {
			children[i].Type = withBytes(child, isWanted)
		}
		return arrow.StructOf(children...)
	}
	switch t := BytesType(field); {
	case t == nil || !isWanted(field):
		return field.Type
	case t.Kind() == reflect.Array:
		return arrow.ListOf(arrow.PrimitiveTypes.Int64)
	}
	return arrow.BinaryTypes.Binary
}
