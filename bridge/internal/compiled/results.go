package compiled

import (
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/bridge/internal/machine"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/wire"
	"github.com/transom/transom/proto/workerpb"
)

// maxColumnBytes keeps a column's offsets within 32 bits.
const maxColumnBytes = 1 << 30

// Results makes of a function's values the column that the worker would. One goroutine at a time may use it.
type Results struct {
	capture   workerpb.Result_Capture
	annotated bool
	// keyHint is the annotation of a key function, or nil.
	keyHint arrow.DataType
	column  *buffer
	cells   cellWriter
}

// NewResults takes the type of the instance's column. An error says why only the worker can make it.
func NewResults(described *workerpb.Result, t arrow.DataType) (r *Results, err error) {
	r = &Results{capture: described.GetCapture(), annotated: described.GetAnnotated(), column: newBuffer(t)}
	isFitted := r.capture == workerpb.Result_FIT
	if r.column == nil || isFitted && (dynamic.Is(t) || !isCarried(t)) {
		return nil, fmt.Errorf("its results have the type %s, which only Python writes", t)
	}
	if len(described.GetKeyHint()) > 0 {
		r.keyHint, err = wire.DecodeType(described.KeyHint)
	}
	return r, err
}

// Append adds a value, and keeps no reference to it. If the worker would fail on it, warn of it or take it for a
// misfit, or if its cell is not certain, the column stays as it was and the row must leave.
func (r *Results) Append(v machine.Value) bool {
	length := r.column.length
	ok := r.append(v)
	if !ok {
		r.column.truncate(length)
	}
	return ok
}

func (r *Results) append(v machine.Value) (ok bool) {
	column := r.column
	switch {
	case r.capture == workerpb.Result_TRUTH:
		truth, isCertain := v.Truth()
		return isCertain && column.fit(machine.Bool(truth))
	case r.capture == workerpb.Result_FIT:
		// Beside a misfit, the worker gives such a float a pickle.
		return (!r.annotated || !isNonFinite(v)) && column.fit(v)
	case v.Kind() == machine.KindNone:
		column.appendNull()
		return true
	case r.capture == workerpb.Result_TEXT:
		column.data, ok = machine.AppendJSON(column.data, v)
	case r.capture == workerpb.Result_EXACT:
		column.data, ok = r.cells.exactCell(column.data, v)
	default:
		if r.keyHint != nil {
			v, ok = fitScalar(v, r.keyHint.ID())
			if !ok {
				return false
			}
		}
		column.data, ok = r.cells.keyCell(column.data, v)
	}
	column.endRow()
	return ok && len(column.data) <= maxColumnBytes
}

// Len returns the number of values so far.
func (r *Results) Len() int { return r.column.length }

// Truncate takes back all but the first values.
func (r *Results) Truncate(length int) { r.column.truncate(length) }

// Take returns the column, and starts another.
func (r *Results) Take() arrow.Array { return array.MakeFromData(r.column.take()) }
