package row

import (
	"fmt"
	"strings"

	"github.com/transom/transom/engine/transform"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/operator"
)

// Layout keeps a key function's annotation, whose change says that the stored keys mean something else.
func (s *functionStage) Layout(operator.Lineage, []bool) operator.Layout {
	if s.chain.Hint() == nil {
		return nil
	}
	return operator.Layout{operator.AnnotationPart: {Columns: []operator.Kept{operator.Keep("", "key", s.chain.Hint())}}}
}

// Derive knows a key or an added column by its function's name and columns, as an aggregate is known.
func (s *functionStage) Derive(in operator.Lineage, out *operator.Lineage) {
	call := fmt.Sprintf("%s(%s)", operator.FunctionName(s.spec.Function()), strings.Join(in.OriginsOf(s.spec.Columns()), ", "))
	switch {
	case s.role == transform.Key:
		out.KeyOrigins = nil
		for _, name := range columns.Names(out.Keys) {
			out.KeyOrigins = append(out.KeyOrigins, fmt.Sprintf("%s of %s", name, call))
		}
	case s.role == transform.Map && s.Passes > 0:
		out.Origins[s.Passes] = call
	}
}
