package stage

import (
	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/operator"
)

// Layout keeps a key function's annotation, whose change says that the stored keys mean something else.
func (s *functionStage) Layout(operator.Lineage, []bool) operator.Layout {
	hinted, ok := s.shards[0].(interface{ Hint() arrow.DataType })
	if !ok || hinted.Hint() == nil {
		return nil
	}
	return operator.Layout{operator.AnnotationPart: {Columns: []operator.Kept{operator.Keep("", "key", hinted.Hint())}}}
}
