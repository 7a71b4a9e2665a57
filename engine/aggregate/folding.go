package aggregate

import (
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/column/cells"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/scalar"
	"github.com/transom/transom/internal/fold"
)

func openFold[Acc any](plan Plan, args *arrow.Schema, foldFor func(arrow.DataType) fold.Fold[Acc]) (accumulators, error) {
	k := &foldKernel[Acc]{foldFor: foldFor}
	k.retype(columns.Field("", arrow.Null))
	_, counts := any(k.fold).(fold.Count)
	switch {
	case args.NumFields() == 1:
		k.retype(args.Field(0))
		k.marked = args.Field(0)
	case args.NumFields() > 1 || !counts:
		return nil, fmt.Errorf("it takes one column, and was given %d: %q", args.NumFields(), columns.Names(args))
	}
	if k.refusal != nil {
		return nil, k.refusal
	}
	return newTable(plan, k)
}

// A foldKernel runs a fold on the values of a column that are not null.
type foldKernel[Acc any] struct {
	foldFor func(arg arrow.DataType) fold.Fold[Acc]
	arg     arrow.DataType
	// marked is the argument as the plan has it.
	marked arrow.Field
	fold   fold.Fold[Acc]
	// retractor is the fold, or nil.
	retractor fold.Retractor[Acc]
	read      func(row int) scalar.Value
	results   *scalar.Builder
	whole     wholeResults
	// refusal is set if the argument, null so far, has turned out to have the wrong type.
	refusal error
}

func (k *foldKernel[Acc]) retype(arg arrow.Field) {
	// A column of only nulls says nothing against the type that it had.
	if k.arg != nil && (arg.Type.ID() == arrow.NULL || arrow.TypeEqual(arg.Type, k.arg)) {
		return
	}
	next := k.foldFor(arg.Type)
	if next.ResultType() == nil {
		refusal := fmt.Errorf("it cannot take the column %q, which holds %s", arg.Name, arg.Type)
		k.refusal = setting.WantsType(refusal, arg.Name, "float64", "if that should be numbers, %s shows the first value that is not")
		return
	}
	k.arg = arg.Type
	k.fold = next
	k.retractor, _ = next.(fold.Retractor[Acc])
	k.results = scalar.NewBuilder(next.ResultType())
}

func (k *foldKernel[Acc]) begin(args arrow.Record) {
	if k.results.Len() > 0 { // the last step failed
		k.results.NewArray()
	}
	k.whole = nil
	switch {
	case args == nil:
	case args.NumCols() == 0:
		k.read = func(int) scalar.Value { return scalar.OfBool(true) }
	default:
		k.retype(args.Schema().Field(0))
		k.read = wholeReader(args)
	}
}

func (k *foldKernel[Acc]) resultType() arrow.DataType { return k.results.Type() }
func (k *foldKernel[Acc]) omitsNulls() bool           { return false }
func (k *foldKernel[Acc]) create() (empty Acc)        { return empty }
func (k *foldKernel[Acc]) reset(acc *Acc)             { *acc = k.create() }
func (k *foldKernel[Acc]) end() arrow.Array           { return k.whole.back(k.results.NewArray()) }

func (k *foldKernel[Acc]) upgrade(stored []byte) (acc Acc, ok bool) {
	if upgrader, can := k.fold.(fold.Upgrader[Acc]); can {
		return upgrader.Upgrade(stored)
	}
	return acc, false
}

func (k *foldKernel[Acc]) check(acc *Acc) error {
	switch picked := any(acc).(type) {
	case *scalar.Value:
		respell(picked, k.marked)
	case *[]scalar.Value:
		for i := range *picked {
			respell(&(*picked)[i], k.marked)
		}
	}
	if err := k.fold.Adopt(acc); err != nil {
		return fmt.Errorf("its saved state is not of the type %s that it now has (%w); give the column the type that it had, or start afresh", k.results.Type(), err)
	}
	return nil
}

// respell is cells.Respell for a saved value.
func respell(value *scalar.Value, field arrow.Field) {
	if value.Kind != scalar.Opaque {
		return
	}
	fields := []arrow.Field{field}
	cell := cells.Respell(fields, value.Text)
	if (cell != value.Text || columns.BytesType(field) != nil) && cells.Fits(cell, field.Type) {
		column := cells.NewBuilder(arrow.NewSchema(fields, nil))
		column.Append(cell)
		*value = scalar.Reader(column.NewRecord().Column(0))(0).Owned()
	}
}

func (k *foldKernel[Acc]) add(acc *Acc, row int) error {
	if value := k.read(row); value.Kind != scalar.Null && k.refusal == nil {
		return k.fold.Add(acc, value)
	}
	return k.refusal
}

func (k *foldKernel[Acc]) retract(acc *Acc, row int) error {
	if k.retractor == nil {
		return ErrNoRetract
	}
	if value := k.read(row); value.Kind != scalar.Null {
		k.retractor.Retract(acc, value)
	}
	return nil
}

func (k *foldKernel[Acc]) merge(into, from *Acc, _ bool) error {
	k.fold.Merge(into, from)
	return nil
}

func (k *foldKernel[Acc]) emit(acc *Acc) error {
	if acc == nil {
		acc = new(Acc)
	}
	result, err := k.fold.Result(acc)
	if err != nil {
		return err
	}
	if err := k.results.Append(result); err != nil {
		return err
	}
	k.whole.add(result, k.results.Type())
	return nil
}

func (k *foldKernel[Acc]) emitNothing() {
	k.results.AppendNull()
	k.whole.add(scalar.Value{}, k.results.Type())
}
