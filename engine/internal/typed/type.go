// Package typed decides the types of text input's columns, and parses cells straight into Arrow buffers.
package typed

import (
	"fmt"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/dynamic"
	"github.com/transom/transom/internal/timetext"
)

// A Kind is the type of a column of text input.
type Kind uint8

// The kinds. Null is that of a column that has had no value yet.
const (
	Null Kind = iota
	Bool
	Int
	Float
	Text
	Timestamp
	JSON
)

// String returns the kind's name in --schema.
func (k Kind) String() string {
	return [...]string{"null", "bool", "int64", "float64", "string", "timestamp", "json"}[k]
}

// Arrow returns the type of the kind's columns.
func (k Kind) Arrow() arrow.DataType {
	return [...]arrow.DataType{
		arrow.Null, arrow.FixedWidthTypes.Boolean, arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Float64,
		arrow.BinaryTypes.String, arrow.FixedWidthTypes.Timestamp_us, dynamic.Type,
	}[k]
}

// KindNamed finds a kind by its name or a common synonym.
func KindNamed(name string) (Kind, error) {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "bool", "boolean":
		return Bool, nil
	case "int64", "int", "integer", "bigint", "long", "int32":
		return Int, nil
	case "float64", "float", "double", "float32":
		return Float, nil
	case "string", "str", "text", "varchar":
		return Text, nil
	case "timestamp", "datetime", "date":
		return Timestamp, nil
	case "json":
		return JSON, nil
	}
	return Null, fmt.Errorf("unknown type %q; use string, int64, float64, bool, timestamp or json", name)
}

// A Type says how one column's cells are read.
type Type struct {
	Kind Kind
	// Declared is set if the user gave the kind, which then never changes.
	Declared bool
	// Mark is the decimal mark, or 0 if no fraction has shown it. The other may group digits.
	Mark byte
	// Times and Unit are for the kind Timestamp.
	Times timetext.Parser
	Unit  time.Duration
}
