package syntax

import (
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/transom/transom/internal/column/scalar"
)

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
	// last is where the latest operand of a comparison stands, for an IN, a BETWEEN or a LIKE to take.
	last := &e
	for _, t := range p.Tests {
		if t.With != nil || t.Is != "" || t.Distinct != nil {
			last = &e
		}
		tested := c.test(*last, t)
		*last = tested
		if t.Not || t.IsNot {
			*last = Operate("NOT", tested.At, tested)
		}
		if t.With != nil || t.Distinct != nil {
			last = &tested.Args[1]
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
		e := c.primary(s.Value)
		e.Signed = e.Signed || e.Kind == Column && len(s.Signs) > 0
		return e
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

func (c *converter) primary(p *primary) *Expr {
	at := c.at(p.Pos)
	switch {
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
		return c.parameter(c.parameters[number], p.Pos)
	case p.Nested != nil:
		return c.expression(p.Nested)
	case p.Case != nil:
		return c.caseOf(p.Case, at)
	case p.Time != nil:
		return c.time(p.Time, p.Pos)
	case p.Interval != nil:
		return c.interval(p.Interval, p.Pos)
	case p.Cast != nil:
		return c.cast(p.Cast, p.Pos)
	case p.Position != nil:
		return &Expr{Kind: Call, At: at, Name: "LOCATE", Args: each(p.Position, c.sum)}
	case p.Call != nil:
		return c.call(p.Call, at)
	default:
		return Ref(strings.Join(each(p.Path, unquote), "."), at)
	}
}

// caseOf gives the operator CASE, whose arguments are all the tests, then the value of each, and then
// the last resort, or CASE OF, which has its subject before those.
func (c *converter) caseOf(g *caseOf, at Position) *Expr {
	tests := each(g.Arms, func(a *arm) *Expr { return c.expression(a.When) })
	values := each(g.Arms, func(a *arm) *Expr { return c.expression(a.Then) })
	otherwise := &Expr{At: at}
	if g.Else != nil {
		otherwise = c.expression(g.Else)
	}
	args := slices.Concat(tests, values, []*Expr{otherwise})
	if g.Subject != nil {
		return Operate("CASE OF", at, append([]*Expr{c.expression(g.Subject)}, args...)...)
	}
	return Operate("CASE", at, args...)
}

func (c *converter) cast(g *cast, position lexer.Position) *Expr {
	typeName := c.literal(scalar.OfText(strings.ToUpper(g.Type)), position)
	e := Operate(strings.ToUpper(g.Function), c.at(position), c.expression(g.Value), typeName)
	for _, written := range g.Sizes {
		size := c.number(written, position)
		if size.Value.Kind != scalar.Int {
			return c.fail(position, "a length or a precision is a whole number, and not %.40s", written)
		}
		e.Args = append(e.Args, size)
	}
	return e
}

// unitArgument says which argument of a function is a unit of time, written as a bare word.
var unitArgument = map[string]int{"EXTRACT": 0, "TIMESTAMPDIFF": 0, "TIMESTAMPADD": 0, "FLOOR": 1, "CEIL": 1, "CEILING": 1}

// separators has the words that may take the place of each comma in a call.
var separators = map[string][]string{
	"EXTRACT": {"FROM"}, "SUBSTRING": {"FROM", "FOR"}, "SUBSTR": {"FROM", "FOR"}, "FLOOR": {"TO"}, "CEIL": {"TO"}, "CEILING": {"TO"},
}

func (c *converter) call(g *call, at Position) *Expr {
	e := &Expr{Kind: Call, At: at, Name: unquote(g.Name), Distinct: g.Distinct, Filter: c.expression(g.Filter), Over: c.frame(g.Over)}
	name := strings.ToUpper(e.Name)
	if g.First != nil {
		e.Args = append(e.Args, c.expression(g.First))
	}
	for i, arg := range g.Rest {
		word := strings.ToUpper(arg.Separator)
		if word != "," && slices.Index(separators[name], word) != i {
			c.fail(arg.Pos, "%s takes no %s here", name, word)
		}
		e.Args = append(e.Args, c.expression(arg.Value))
	}
	if i, ok := unitArgument[name]; ok && i < len(e.Args) && e.Args[i].Kind == Column {
		e.Args[i] = &Expr{At: e.Args[i].At, Value: scalar.OfText(strings.ToUpper(e.Args[i].Name))}
	}
	return e
}
