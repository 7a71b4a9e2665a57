package syntax

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/transom/transom/internal/scalar"
	"github.com/transom/transom/internal/timetext"
)

// Units are the units of time that have a fixed length.
var Units = map[string]time.Duration{
	"MILLISECOND": time.Millisecond, "SECOND": time.Second, "MINUTE": time.Minute, "HOUR": time.Hour, "DAY": 24 * time.Hour, "WEEK": 7 * 24 * time.Hour,
}

func (c *converter) expressions(list *expressions) []*Expr {
	if list == nil {
		return nil
	}
	return each(list.All, c.expression)
}

func (c *converter) expression(e *expression) *Expr {
	if e == nil {
		return nil
	}
	return c.connect("OR", e.Pos, each(e.Any, func(all *conjunction) *Expr { return c.connect("AND", all.Pos, each(all.All, c.predicate)) }))
}

func (c *converter) connect(operator string, position lexer.Position, operands []*Expr) *Expr {
	if len(operands) == 1 {
		return operands[0]
	}
	return Operate(operator, c.at(position), operands...)
}

func (c *converter) tooLong(position lexer.Position) *Expr {
	return c.fail(position, "more than %d operators follow each other, which is the limit", maxChain)
}

func (c *converter) predicate(p *predicate) *Expr {
	if len(p.Nots)+len(p.Tests) > maxChain {
		return c.tooLong(p.Pos)
	}
	e := c.sum(p.Value)
	for _, t := range p.Tests {
		if e = c.test(e, t); t.Not || t.IsNot {
			e = Operate("NOT", e.At, e)
		}
	}
	for range p.Nots {
		e = Operate("NOT", c.at(p.Pos), e)
	}
	return e
}

func (c *converter) test(value *Expr, t *test) *Expr {
	at := c.at(t.Pos)
	switch {
	case t.With != nil:
		return Operate(strings.Replace(t.Compare, "!=", "<>", 1), at, value, c.sum(t.With))
	case t.Is != "":
		return Operate("IS "+strings.Replace(strings.ToUpper(t.Is), "UNKNOWN", "NULL", 1), at, value)
	case t.Distinct != nil:
		return Operate("IS DISTINCT FROM", at, value, c.sum(t.Distinct))
	case t.In != nil:
		return Operate("IN", at, append([]*Expr{value}, c.expressions(t.In)...)...)
	case t.Between != nil:
		return Operate("BETWEEN", at, append([]*Expr{value}, each(t.Between, c.sum)...)...)
	}
	return Operate("LIKE", at, append([]*Expr{value}, each(t.Like, c.sum)...)...)
}

func (c *converter) sum(s *sum) *Expr {
	if len(s.Rest) > maxChain {
		return c.tooLong(s.Rest[maxChain].Pos)
	}
	// last is where the latest operand of a + or - stands, for a * to take.
	total := c.signed(s.First)
	last := &total
	for _, t := range s.Rest {
		if strings.Contains("*/%", t.Operator) {
			*last = Operate(t.Operator, c.at(t.Pos), *last, c.signed(t.Operand))
		} else {
			total = Operate(t.Operator, c.at(t.Pos), total, c.signed(t.Operand))
			last = &total.Args[1]
		}
	}
	return total
}

func (c *converter) signed(s *signed) *Expr {
	switch negative := strings.Count(strings.Join(s.Signs, ""), "-")%2 == 1; {
	case !negative:
		return c.primary(s.Value)
	case s.Value.Number != "":
		return c.number("-"+s.Value.Number, s.Pos)
	}
	e := c.primary(s.Value)
	if e.Kind == Interval {
		e.Span = -e.Span
		return e
	}
	return Operate("NEGATE", c.at(s.Pos), e)
}

func (c *converter) literal(value scalar.Value, position lexer.Position) *Expr {
	return &Expr{Value: value, At: c.at(position)}
}

func (c *converter) number(text string, position lexer.Position) *Expr {
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return c.literal(scalar.OfInt(whole), position)
	}
	if fraction, err := strconv.ParseFloat(text, 64); err == nil && strings.ContainsAny(text, ".eE") {
		return c.literal(scalar.OfFloat(fraction), position)
	}
	return c.fail(position, "the number %.40s does not fit 64 bits", text)
}

func (c *converter) primary(p *primary) *Expr {
	switch at := c.at(p.Pos); {
	case p.Number != "":
		return c.number(p.Number, p.Pos)
	case p.Text != "":
		return c.literal(scalar.OfText(unquote(p.Text)), p.Pos)
	case strings.EqualFold(p.Word, "NULL"):
		return c.literal(scalar.Value{}, p.Pos)
	case p.Word != "":
		return c.literal(scalar.OfBool(strings.EqualFold(p.Word, "TRUE")), p.Pos)
	case p.Parameter:
		number, _ := slices.BinarySearch(c.marks, p.Pos.Offset)
		return c.literal(c.parameters[number], p.Pos)
	case p.Nested != nil:
		return c.expression(p.Nested)
	case p.Case != nil:
		return c.caseOf(p.Case, at)
	case p.Time != "":
		t, err := timetext.Parser{}.Parse(unquote(p.Time))
		if err != nil {
			return c.fail(p.Pos, "write a time as '2024-01-31 12:00:00'")
		}
		return c.literal(scalar.OfTime(t), p.Pos)
	case p.Interval != nil:
		return c.interval(unquote(p.Interval[0]), p.Interval[1], p.Pos)
	case p.Cast != nil:
		e := Operate(strings.ToUpper(p.Cast.Function), at, c.expression(p.Cast.Value), c.literal(scalar.OfText(strings.ToUpper(p.Cast.Type)), p.Pos))
		e.Args = append(e.Args, each(p.Cast.Sizes, func(size string) *Expr { return c.number(size, p.Pos) })...)
		return e
	case p.Position != nil:
		return &Expr{Kind: Call, At: at, Name: "LOCATE", Args: each(p.Position, c.sum)}
	case p.Call != nil:
		return c.call(p.Call, at)
	default:
		return Ref(strings.Join(each(p.Path, unquote), "."), at)
	}
}

func (c *converter) interval(count, unit string, position lexer.Position) *Expr {
	length, known := Units[strings.TrimSuffix(strings.ToUpper(unit), "S")]
	number, err := strconv.ParseFloat(strings.TrimSpace(count), 64)
	if span := math.Round(number * float64(length)); known && err == nil && math.Abs(span) < math.MaxInt64 {
		return &Expr{Kind: Interval, At: c.at(position), Span: time.Duration(span)}
	}
	return c.fail(position, "write an interval as INTERVAL '10' SECOND, or in MINUTE, HOUR, DAY or WEEK, and under 290 years")
}

// caseOf gives the operator CASE, whose arguments are the tests and values in turn and then the
// last resort, or CASE OF, which has its subject before those.
func (c *converter) caseOf(g *caseOf, at Position) *Expr {
	arms := append(each(g.Arms, c.expression), &Expr{At: at})
	if g.Else != nil {
		arms[len(arms)-1] = c.expression(g.Else)
	}
	if g.Subject != nil {
		return Operate("CASE OF", at, append([]*Expr{c.expression(g.Subject)}, arms...)...)
	}
	return Operate("CASE", at, arms...)
}

// unitArgument says which argument of a function is a unit of time, written as a bare word.
var unitArgument = map[string]int{"EXTRACT": 0, "TIMESTAMPDIFF": 0, "TIMESTAMPADD": 0, "FLOOR": 1}

func (c *converter) call(g *call, at Position) *Expr {
	e := &Expr{Kind: Call, At: at, Name: unquote(g.Name), Args: each(g.Args, c.expression), Distinct: g.Distinct, Filter: c.expression(g.Filter), Over: c.frame(g.Over)}
	if i, ok := unitArgument[strings.ToUpper(e.Name)]; ok && i < len(e.Args) && e.Args[i].Kind == Column {
		e.Args[i] = &Expr{At: e.Args[i].At, Value: scalar.OfText(strings.ToUpper(e.Args[i].Name))}
	}
	return e
}
