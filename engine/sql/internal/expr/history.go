package expr

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/transom/transom/engine/sql/internal/syntax"
	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/scalar"
)

// A Past is what a checkpoint keeps of one part of an expression.
type Past struct {
	Part string
	// Differed is set once a whole number or text was not what floats would have given.
	Differed bool
	// Exact is set once an operator has been bound to give decimals, which is alike in every process of a group. Scales
	// are then those of its operands and its result.
	Exact  bool
	Scales [3]int
	// Rounded is set once such a decimal was a quotient that lost digits.
	Rounded bool
}

// A history keeps one part of an expression from meaning two things in a run. A column of text input
// holds whole numbers until its first fraction, and 3 / 2 is 1 before that and 1.5 after.
type history struct {
	Past
	// floated is set once the numbers have been floats.
	floated bool
	// warned is set once the user has heard of rounded quotients among floats.
	warned bool
}

// A use is what a part of an expression does with numbers.
type use struct {
	of     *syntax.Expr
	asText bool
}

func (u use) String() string {
	if u.asText {
		return "text of " + u.of.Typed()
	}
	return u.of.Typed()
}

// history returns that of a use whose numbers are now floats, or are not. It fails if results have
// left that floats would not have given, unless those were only rounded.
func (at site) history(asText, floats bool) *history {
	p := at.program
	key := use{at.Expr, asText}
	if p.histories[key] == nil {
		p.histories[key] = &history{}
	}
	h := p.histories[key]
	h.floated = h.floated || floats
	if h.floated && h.Differed {
		panic(fault{at.At.Errorf("a column that this reads has begun to hold fractions, but earlier results took it for whole numbers and would now differ; "+
			"declare it with %s, and run again from the first row, with a new checkpoint folder if there is one", declaration())})
	}
	at.warnOfRounding(h)
	return h
}

func (at site) warnOfRounding(h *history) {
	if !h.floated || !h.Rounded || h.warned {
		return
	}
	h.warned = true
	at.program.Warn(fmt.Sprintf("a column has begun to hold fractions, so %s is rounded to %d places for its whole numbers and not for the others; for floats in every row, use %s",
		at.Expr, h.Scales[2], declaration()))
}

func declaration() string {
	flag := setting.FileColumn.With("COL", "float64")
	if setting.NamesFlags() {
		return flag
	}
	return fmt.Sprintf("%s or %s", flag, setting.KafkaColumn)
}

// asBefore returns two floats as the decimals that the operator once took, if they can be. It then gives
// what it gave for them, so that equal rows have equal keys and a retraction meets its row.
func (h *history) asBefore(v []scalar.Value) (x, y decimal.Value, ok bool) {
	x, xFits := atScale(v[0].Float(), h.Scales[0])
	y, yFits := atScale(v[1].Float(), h.Scales[1])
	return x, y, xFits && yFits
}

func atScale(x float64, scale int) (decimal.Value, bool) {
	const exactInFloat = 1 << 53
	if scale == 0 {
		return decimal.FromInt(int64(x)), x == math.Trunc(x) && math.Abs(x) <= exactInFloat
	}
	exact, finite := decimal.FromFloat(x)
	return exact, finite && exact.Reduced().Scale() <= scale
}

// Pasts lists the parts that have one, for a checkpoint.
func (p *Program) Pasts() (pasts []Past) {
	for key, h := range p.histories {
		if h.Differed || h.Exact {
			h.Part = key.String()
			pasts = append(pasts, h.Past)
		}
	}
	slices.SortFunc(pasts, func(a, b Past) int { return cmp.Compare(a.Part, b.Part) })
	return pasts
}

// Recall takes what Pasts gave in an earlier run.
func (p *Program) Recall(pasts map[string]Past) {
	if len(pasts) == 0 {
		return
	}
	for key, h := range p.histories {
		if past, saved := pasts[key.String()]; saved {
			h.Past = past
		}
	}
}
