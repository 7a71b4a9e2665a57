package engine

import (
	"github.com/transom/transom/internal/operator/union"
	"github.com/transom/transom/internal/plan"
)

// Union gives the rows of the stream and of the others. One that is named twice gives its rows twice.
//
// Columns are matched by name, as in [Merge], and are null in the rows of an input that lacks them. The rows keep
// their keys if all the inputs have keys of the same types, and their times if all have times. The watermark is the
// least of the inputs that are not idle and have not ended, so call [Stream.EventTime] on each input, before the union.
func (s Stream) Union(others ...Stream) Stream {
	if len(others) == 0 {
		return s
	}
	inputs := []plan.Handle{plan.Handle(s)}
	for _, other := range others {
		inputs = append(inputs, plan.Handle(other))
	}
	return Stream(plan.Join(union.Spec(), inputs...))
}
