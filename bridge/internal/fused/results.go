package fused

import (
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/transom/transom/bridge/internal/compiled"
	"github.com/transom/transom/bridge/internal/machine"
	"github.com/transom/transom/engine/transform"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/proto/workerpb"
)

// A resultColumn takes a compiled function's values. Times of no declared type stay numbers while all are whole.
type resultColumn struct {
	*compiled.Results
	areTimes bool
	// whole has the times so far, as long as Results has none.
	whole []int64
}

func newResultColumn(f *Function, described *workerpb.Result) (*resultColumn, error) {
	results, err := compiled.NewResults(described, f.Type)
	return &resultColumn{Results: results, areTimes: f.Role == transform.Time && dynamic.Is(f.Type)}, err
}

func (c *resultColumn) append(value machine.Value) bool {
	if c.areTimes && value.Kind() == machine.KindInt && c.Len() == 0 {
		c.whole = append(c.whole, value.Int())
		return true
	}
	for _, time := range c.whole {
		c.Append(machine.Int(time))
	}
	c.whole = nil
	return c.Append(value)
}

func (c *resultColumn) truncate(length int) {
	c.whole = c.whole[:min(len(c.whole), length)]
	c.Truncate(min(c.Len(), length))
}

func (c *resultColumn) take() arrow.Array {
	if !c.areTimes || c.Len() > 0 {
		return c.Take()
	}
	whole := c.whole
	c.whole = make([]int64, 0, len(whole))
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.Int64Traits.CastToBytes(whole))}
	return array.MakeFromData(array.NewData(arrow.PrimitiveTypes.Int64, len(whole), buffers, nil, 0, 0))
}
