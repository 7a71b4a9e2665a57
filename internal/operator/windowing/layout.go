package windowing

import (
	"github.com/transom/transom/internal/operator"
)

func (s *windowStage) Layout(in operator.Lineage, _ []bool) operator.Layout {
	layout := operator.ArgumentLayout(in, s.Specs)
	if len(s.Specs) == 0 {
		layout[operator.RowsPart] = operator.Arguments(in, nil)
	}
	if s.Keyed {
		layout[operator.KeyPart] = operator.StreamKey(in)
	}
	return layout
}

// Derive gives the keys their origins among the results.
func (s *windowStage) Derive(in operator.Lineage, out *operator.Lineage) {
	if s.Keyed {
		copy(out.Origins, in.KeyOrigins)
	}
}
