// Package typed decides the types of text input's columns, and parses cells straight into Arrow buffers.
package typed

import (
	"fmt"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/text/timetext"
)

// A Kind is the type of a column of text input.
type Kind uint8

// The kinds. Null is that of a column that has had no value yet. Timestamp, Uint and Decimal are never inferred.
const (
	Null Kind = iota
	Bool
	Int
	Float
	Text
	Timestamp
	JSON
	Uint
	Decimal
)

// String returns the name that declares the kind.
func (k Kind) String() string {
	return [...]string{"null", "bool", "int64", "float64", "string", "timestamp", "json", "uint64", "decimal"}[k]
}

// A Shape is a kind with its digits.
type Shape struct {
	Kind Kind
	// Precision counts a Decimal's digits. Scale counts those after the point, or those of a Timestamp's seconds.
	Precision, Scale int
	// Sized is set if the user gave the digits, and so expects finer ones to be dropped.
	Sized bool
}

// String returns the name that declares the shape.
func (s Shape) String() string {
	switch {
	case s.Kind == Decimal:
		return fmt.Sprintf("decimal(%d,%d)", s.Precision, s.Scale)
	case s.Sized:
		return fmt.Sprintf("timestamp(%d)", s.Scale)
	}
	return s.Kind.String()
}

// Arrow returns the type of the shape's columns.
func (s Shape) Arrow() arrow.DataType {
	switch s.Kind {
	case Bool:
		return arrow.FixedWidthTypes.Boolean
	case Int:
		return arrow.PrimitiveTypes.Int64
	case Uint:
		return arrow.PrimitiveTypes.Uint64
	case Float:
		return arrow.PrimitiveTypes.Float64
	case Decimal:
		return decimal.Type(s.Precision, s.Scale)
	case Text:
		return arrow.BinaryTypes.String
	case Timestamp:
		return &arrow.TimestampType{Unit: s.timeUnit(), TimeZone: "UTC"}
	case JSON:
		return dynamic.Type
	default:
		return arrow.Null
	}
}

// Field describes a column of the shape.
func (s Shape) Field(name string) arrow.Field {
	field := columns.Field(name, s.Arrow())
	if s.Kind == Decimal {
		return columns.DeclareDecimal(field)
	}
	return field
}

func (s Shape) timeUnit() arrow.TimeUnit {
	switch {
	case s.Scale <= 3:
		return arrow.Millisecond
	case s.Scale <= 6:
		return arrow.Microsecond
	}
	return arrow.Nanosecond
}

// A Type says how one column's cells are read.
type Type struct {
	Shape
	// Declared is set if the user gave the shape, which then never changes.
	Declared bool
	// Mark is the decimal mark, or 0 if no fraction has shown it. The other may group digits.
	Mark byte
	// Likely is the mark that the other columns suggest, or 0.
	Likely byte
	// Times, Unit and Memory are for the kind Timestamp.
	Times timetext.Parser
	Unit  time.Duration
	timetext.Memory
}
