// Package fold is the arithmetic of the built-in aggregates. The accumulators' fields are part of
// the stored format.
package fold

import (
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/scalar"
)

// A Fold aggregates the values of a column of one type that are not null. The zero Acc is empty.
// An accumulator outlives its fold if the column's type widens. A fold is for one goroutine.
type Fold[Acc any] interface {
	// ResultType is nil if the fold cannot take the column.
	ResultType() arrow.DataType
	Add(acc *Acc, value scalar.Value) error
	// Merge leaves from as it is.
	Merge(into, from *Acc)
	Result(acc *Acc) (scalar.Value, error)
	// Adopt brings a saved accumulator up to date, or refuses one that cannot give a result.
	Adopt(acc *Acc) error
}

// A Retractor is a Fold that can take back a value that was added, which then leaves no trace.
type Retractor[Acc any] interface {
	Retract(acc *Acc, value scalar.Value)
}

// An Upgrader is a Fold whose accumulator was once stored with other fields.
type Upgrader[Acc any] interface {
	// Upgrade reports false if the bytes are not of that form either.
	Upgrade(stored []byte) (Acc, bool)
}

func notNumber(value scalar.Value) error {
	return fmt.Errorf("it takes numbers, and got %s", value.Kind)
}

// Count counts values.
type Count struct{}

// ResultType implements Fold.
func (Count) ResultType() arrow.DataType { return arrow.PrimitiveTypes.Int64 }

// Add implements Fold.
func (Count) Add(acc *int64, _ scalar.Value) error {
	*acc++
	return nil
}

// Retract implements Retractor.
func (Count) Retract(acc *int64, _ scalar.Value) { *acc-- }

// Merge implements Fold.
func (Count) Merge(into, from *int64) { *into += *from }

// Result implements Fold.
func (Count) Result(acc *int64) (scalar.Value, error) { return scalar.OfInt(*acc), nil }

// Adopt implements Fold.
func (Count) Adopt(*int64) error { return nil }
