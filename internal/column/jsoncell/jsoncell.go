// Package jsoncell writes the cells of Arrow columns as JSON.
package jsoncell

import (
	"encoding/base64"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/scalar"
	"github.com/transom/transom/internal/text/timetext"
)

type encoder = func(dst []byte, row int) []byte

// Encoder returns a function that appends one cell of column as JSON, on one line. The function is
// for one goroutine at a time. Binary is base64, times and durations are ISO 8601, and a struct
// whose fields are named f0, f1 and so on is an array.
func Encoder(column arrow.Array) func(dst []byte, row int) []byte {
	if column.DataType().ID() == arrow.NULL {
		return func(dst []byte, _ int) []byte { return append(dst, "null"...) }
	}
	encode := valueEncoder(column)
	if column.NullN() == 0 {
		return encode
	}
	return func(dst []byte, row int) []byte {
		if column.IsNull(row) {
			return append(dst, "null"...)
		}
		return encode(dst, row)
	}
}

func valueEncoder(column arrow.Array) encoder {
	t := column.DataType()
	kind := scalar.KindOf(t)
	if kind == scalar.Opaque || dynamic.Is(t) {
		return opaqueEncoder(column)
	}
	read := scalar.Reader(column)
	switch {
	case t.ID() == arrow.TIMESTAMP:
		return timestampEncoder(read, t.(*arrow.TimestampType))
	case kind == scalar.Time:
		return func(dst []byte, row int) []byte { return read(row).Time().AppendFormat(dst, `"2006-01-02"`) }
	case kind == scalar.Float && t.ID() != arrow.FLOAT64:
		return func(dst []byte, row int) []byte { return scalar.AppendJSONFloat(dst, read(row).Float(), 32) }
	}
	return func(dst []byte, row int) []byte { return read(row).AppendJSON(dst) }
}

// timestampEncoder keeps its last text, because the results of one window share their bounds.
func timestampEncoder(read func(row int) scalar.Value, t *arrow.TimestampType) encoder {
	zone, err := t.GetZone()
	if err != nil {
		zone = time.UTC // the instant is the same
	}
	var last scalar.Value
	var text []byte
	return func(dst []byte, row int) []byte {
		if value := read(row); value != last {
			last = value
			text = append(timetext.Append(append(text[:0], '"'), value.Time().In(zone)), '"')
		}
		return append(dst, text...)
	}
}

func opaqueEncoder(column arrow.Array) encoder {
	if encode := nestedEncoder(column); encode != nil {
		return encode
	}
	switch column := column.(type) {
	case interface{ Value(int) string }:
		return func(dst []byte, row int) []byte { return appendString(dst, column.Value(row)) }
	case interface{ Value(int) []byte }:
		return func(dst []byte, row int) []byte {
			return append(base64.StdEncoding.AppendEncode(append(dst, '"'), column.Value(row)), '"')
		}
	case *dynamic.Array:
		return func(dst []byte, row int) []byte { return append(dst, column.JSON(row)...) }
	case array.ExtensionArray:
		return Encoder(column.Storage())
	}
	// Only calendar intervals are left, and Arrow spells those as JSON objects.
	return func(dst []byte, row int) []byte { return append(dst, column.ValueStr(row)...) }
}

func appendString(dst []byte, text string) []byte { return scalar.OfText(text).AppendJSON(dst) }
