// Package syntax parses Flink's dialect of SQL.
package syntax

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rivo/uniseg"

	"github.com/transom/transom/internal/column/scalar"
)

// A Position is a place in the text of a query.
type Position struct {
	Text   string
	Offset int
}

// Error is a mistake in a query.
type Error struct {
	At  Position
	Err error
}

// Errorf returns an *Error at the position.
func (p Position) Errorf(format string, args ...any) error {
	return &Error{p, fmt.Errorf(format, args...)}
}

func (e *Error) Unwrap() error { return e.Err }

// shownAround is how many characters of a long line are shown on each side of the caret.
const shownAround = 70

// Error shows the line with a caret under the mistake.
func (e *Error) Error() string {
	offset := min(e.At.Offset, len(strings.TrimRight(e.At.Text, " \t\r\n")))
	head := e.At.Text[:offset]
	rest, _, _ := strings.Cut(e.At.Text[offset:], "\n")
	before := []rune(strings.ReplaceAll(head[strings.LastIndexByte(head, '\n')+1:], "\t", " "))
	after := []rune(strings.TrimRight(rest, "\r"))
	shown := string(before[max(0, len(before)-2*shownAround):])
	return fmt.Sprintf("SQL line %d, column %d: %s\n  %s%s\n  %s^", strings.Count(head, "\n")+1, len(before)+1, e.Err,
		shown, string(after[:min(len(after), shownAround)]), strings.Repeat(" ", uniseg.StringWidth(shown)))
}

// A Kind is a sort of expression.
type Kind uint8

// The kinds.
const (
	Literal  Kind = iota // Value
	Column               // Name, with dots for a nested field
	Call                 // Name and Args; an operator is a call too
	Interval             // Span
	Star                 // every column
)

// An Expr is an expression.
type Expr struct {
	Kind  Kind
	At    Position
	Name  string
	Args  []*Expr
	Value scalar.Value
	Span  time.Duration
	// These belong to a literal. Written is a number or a time as the query has it. Digits is the precision
	// of a decimal, or that of a timestamp's seconds.
	Written string
	Digits  int
	IsDate  bool
	// Qualified is set for a column that is named with its table, and so is no alias. A star's Name is its qualifier.
	Qualified bool
	// Signed is set for a column behind signs that cancel out, which does not give its name to a result.
	Signed bool
	// Operator is set if Name is built into the grammar, and is then in upper case.
	Operator bool
	// IsMean is set for the division that stands for AVG, which has the type of its sum.
	IsMean bool
	// These belong to the call of an aggregate.
	Distinct bool
	Filter   *Expr
	Over     *Frame
}

// A Frame is the window of an OVER.
type Frame struct {
	At Position
	// Name is set if the frame is that of a WINDOW clause.
	Name        string
	PartitionBy []*Expr
	OrderBy     []Order
	// Rows is set for ROWS, and unset for RANGE.
	Rows bool
	// Preceding is nil if the frame is unbounded.
	Preceding *Expr
}

// An Order is one key of an ORDER BY.
type Order struct {
	*Expr
	Descending, NullsFirst bool
}

// An Item is one entry of a select list.
type Item struct {
	*Expr
	Alias string
}

// A Select is a query.
type Select struct {
	At       Position
	Explain  bool
	With     []Source
	Distinct bool
	Items    []Item
	From     Source
	Where    *Expr
	GroupBy  []*Expr
	Having   *Expr
	Frames   []*Frame
	OrderBy  []Order
	// Limit is negative if there is none.
	Limit, Offset int64
}

// A Source is a table, a subquery, or a window function over either.
type Source struct {
	At           Position
	Table, Alias string
	Query        *Select
	Window       *Window
}

// A Window is TUMBLE, HOP, CUMULATE or SESSION.
type Window struct {
	At          Position
	Function    string
	PartitionBy []*Expr
	Time        *Expr
	Spans       []*Expr
}

// Ref returns a reference to a column.
func Ref(name string, at Position) *Expr { return &Expr{Kind: Column, Name: name, At: at} }

// Operate returns the use of an operator.
func Operate(name string, at Position, args ...*Expr) *Expr {
	return &Expr{Kind: Call, Operator: true, Name: name, At: at, Args: args}
}

// Rewrite returns a copy of e in which replace has had its say, from the top down. Where replace
// returns nil, it goes on to the arguments.
func (e *Expr) Rewrite(replace func(*Expr) *Expr) *Expr {
	if e == nil {
		return nil
	}
	if replaced := replace(e); replaced != nil {
		return replaced
	}
	return e.RewriteParts(replace)
}

// RewriteParts is Rewrite for everything but e itself.
func (e *Expr) RewriteParts(replace func(*Expr) *Expr) *Expr {
	copied := *e
	copied.Args = RewriteAll(e.Args, replace)
	copied.Filter = e.Filter.Rewrite(replace)
	if e.Over != nil {
		frame := *e.Over
		frame.PartitionBy = RewriteAll(frame.PartitionBy, replace)
		frame.OrderBy = slices.Clone(frame.OrderBy)
		copied.Over = &frame
		for i, order := range frame.OrderBy {
			frame.OrderBy[i].Expr = order.Rewrite(replace)
		}
	}
	return &copied
}

// RewriteAll rewrites each of some expressions.
func RewriteAll(all []*Expr, replace func(*Expr) *Expr) (rewritten []*Expr) {
	for _, e := range all {
		rewritten = append(rewritten, e.Rewrite(replace))
	}
	return rewritten
}

// Find returns the first part of e for which is holds, or nil.
func (e *Expr) Find(is func(*Expr) bool) (found *Expr) {
	e.Rewrite(func(part *Expr) *Expr {
		if found == nil && is(part) {
			found = part
		}
		return found
	})
	return found
}

// String gives equal expressions equal text. It names state in checkpoints, so it is part of the stored format.
func (e *Expr) String() string {
	var text strings.Builder
	e.write(&text)
	return text.String()
}

// Typed is String with what that leaves out, which tells 2.5 from 2.50 and from 2.5e0.
func (e *Expr) Typed() string {
	var text strings.Builder
	e.write(&text)
	e.Find(func(part *Expr) bool {
		if part.Kind == Literal {
			fmt.Fprint(&text, " ", part.Value, part.Value.Kind, part.Digits, part.IsDate)
		}
		return false
	})
	return text.String()
}

func (e *Expr) write(text *strings.Builder) {
	switch {
	case e.Kind == Literal && e.Value.Kind == scalar.Text:
		text.WriteString("'" + strings.ReplaceAll(e.Value.Text, "'", "''") + "'")
	case e.Kind == Literal && e.Value.Kind == scalar.Decimal:
		text.WriteString(scalar.OfFloat(e.Value.Float()).String())
	case e.Kind == Literal:
		text.WriteString(e.Value.String())
	case e.Kind == Column:
		text.WriteString(e.Name)
	case e.Kind == Interval:
		text.WriteString("INTERVAL " + e.Span.String())
	case e.Kind == Star:
		text.WriteString("*")
	case e.Operator && len(e.Args) == 2:
		text.WriteString("(")
		e.Args[0].write(text)
		text.WriteString(" " + e.Name + " ")
		e.Args[1].write(text)
		text.WriteString(")")
	default:
		e.writeCall(text)
	}
}

func (e *Expr) writeCall(text *strings.Builder) {
	text.WriteString(strings.ToUpper(e.Name) + "(")
	if e.Distinct {
		text.WriteString("DISTINCT ")
	}
	for i, arg := range e.Args {
		if i > 0 {
			text.WriteString(", ")
		}
		arg.write(text)
	}
	text.WriteString(")")
	if e.Filter != nil {
		text.WriteString(" FILTER ")
		e.Filter.write(text)
	}
	if e.Over != nil {
		text.WriteString(" OVER (" + e.Over.String() + ")")
	}
}

func (f *Frame) String() string {
	var parts []string
	if f.PartitionBy != nil {
		parts = append(parts, "PARTITION BY "+List(f.PartitionBy))
	}
	unit := "RANGE"
	extent := "UNBOUNDED"
	if f.Rows {
		unit = "ROWS"
	}
	if f.Preceding != nil {
		extent = f.Preceding.String()
	}
	return strings.Join(append(parts, "ORDER BY "+List(f.OrderBy), unit, extent, "PRECEDING"), " ")
}

func (o Order) String() string {
	if o.Descending {
		return o.Expr.String() + " DESC"
	}
	return o.Expr.String()
}

func (i Item) String() string {
	if text := i.Expr.String(); i.Alias == "" || i.Alias == text {
		return text
	}
	return i.Expr.String() + " AS " + i.Alias
}

// List writes things with commas between them.
func List[T fmt.Stringer](things []T) string {
	texts := make([]string, len(things))
	for i, thing := range things {
		texts[i] = thing.String()
	}
	return strings.Join(texts, ", ")
}
