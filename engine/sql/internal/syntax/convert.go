package syntax

import (
	"cmp"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/transom/transom/internal/column/scalar"
)

// A converter turns what the grammar captured into a Select. It keeps its first error.
type converter struct {
	text       string
	parameters []scalar.Value
	// marks holds the offset of each ?.
	marks []int
	err   error
}

func (c *converter) at(position lexer.Position) Position { return Position{c.text, position.Offset} }

func (c *converter) fail(position lexer.Position, format string, args ...any) *Expr {
	c.err = cmp.Or(c.err, c.at(position).Errorf(format, args...))
	return &Expr{}
}

// unquote reads a name or a string.
func unquote(text string) string {
	if text == "" || !strings.ContainsAny(text[:1], "'`\"") {
		return text
	}
	return strings.ReplaceAll(text[1:len(text)-1], text[:1]+text[:1], text[:1])
}

func each[G, T any](all []G, convert func(G) T) (converted []T) {
	for _, one := range all {
		converted = append(converted, convert(one))
	}
	return converted
}

func (c *converter) query(q *query) *Select {
	if q == nil {
		return nil
	}
	if q.Joined != nil {
		c.fail(q.Joined.Pos, noJoins)
	}
	return &Select{
		At: c.at(q.Pos), Distinct: q.Distinct, Items: c.items(q.Items), From: c.source(q.From),
		With:  each(q.With, func(n *namedQuery) Source { return Source{Alias: unquote(n.Name), Query: c.query(n.Query)} }),
		Where: c.expression(q.Where), GroupBy: c.expressions(q.GroupBy), Having: c.expression(q.Having),
		Frames: each(q.Frames, func(n *namedFrame) *Frame {
			frame := c.frame(n.Frame)
			frame.Name = unquote(n.Name)
			return frame
		}),
		OrderBy: each(q.OrderBy, c.order), Limit: c.count(cmp.Or(q.Limit, q.Fetch), -1), Offset: c.count(q.Offset, 0),
	}
}

func (c *converter) count(p *primary, otherwise int64) int64 {
	if p == nil {
		return otherwise
	}
	e := c.primary(p)
	if e.Kind != Literal || e.Value.Kind != scalar.Int || e.Value.Int < 0 {
		c.fail(p.Pos, "this must be a number of rows")
	}
	return min(e.Value.Int, 1<<60)
}

func (c *converter) items(list *items) []Item {
	return each(list.All, func(i *item) Item {
		if i.Star {
			return Item{Expr: &Expr{Kind: Star, At: c.at(i.Pos), Name: unquote(i.Table)}}
		}
		return Item{c.expression(i.Expr), unquote(i.Alias)}
	})
}

func (c *converter) source(s *source) Source {
	f := cmp.Or(s.Wrapped, s.Window)
	if f == nil {
		return Source{At: c.at(s.Pos), Table: unquote(s.Table), Alias: unquote(s.Alias), Query: c.query(s.Query)}
	}
	return Source{At: c.at(f.Pos), Table: unquote(f.Table), Alias: unquote(s.Alias), Query: c.query(f.Query), Window: &Window{
		At: c.at(f.Pos), Function: strings.ToUpper(f.Function), PartitionBy: each(f.PartitionBy, c.primary), Time: c.primary(f.Time), Spans: c.expressions(f.Spans),
	}}
}

func (c *converter) order(o *order) Order {
	// As in Flink, null is the least value.
	return Order{c.expression(o.Expr), o.Descending, strings.EqualFold(o.Nulls, "FIRST") || o.Nulls == "" && !o.Descending}
}

func (c *converter) frame(f *frame) *Frame {
	if f == nil {
		return nil
	}
	frame := &Frame{
		At: c.at(f.Pos), Name: unquote(f.Name), PartitionBy: c.expressions(f.PartitionBy), OrderBy: each(f.OrderBy, c.order), Rows: strings.EqualFold(f.Unit, "ROWS"),
	}
	switch {
	case f.Start == nil:
	case f.Start.Following || f.End != nil && !f.End.Current:
		c.fail(cmp.Or(f.End, f.Start).Pos, "a frame must end at CURRENT ROW")
	case f.Start.Current && frame.Rows:
		frame.Preceding = &Expr{Value: scalar.OfInt(0)}
	case f.Start.Current:
		frame.Preceding = &Expr{Kind: Interval}
	case f.Start.Extent != nil:
		frame.Preceding = c.primary(f.Start.Extent)
		if extent := frame.Preceding; frame.Rows && (extent.Value.Kind != scalar.Int || extent.Value.Int < 0) || !frame.Rows && (extent.Kind != Interval || extent.Span < 0) {
			c.fail(f.Start.Pos, "write ROWS with a number, and RANGE with an interval such as INTERVAL '10' SECOND")
		}
	}
	return frame
}
