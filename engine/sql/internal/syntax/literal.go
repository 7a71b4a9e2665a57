package syntax

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/scalar"
	"github.com/transom/transom/internal/text/timetext"
)

// Units are the units of time that have a fixed length.
var Units = map[string]time.Duration{
	"MILLISECOND": time.Millisecond, "SECOND": time.Second, "MINUTE": time.Minute, "HOUR": time.Hour, "DAY": 24 * time.Hour, "WEEK": 7 * 24 * time.Hour,
}

func (c *converter) literal(value scalar.Value, position lexer.Position) *Expr {
	return &Expr{Value: value, At: c.at(position)}
}

// parameter gives a value the digits that it needs.
func (c *converter) parameter(value scalar.Value, position lexer.Position) *Expr {
	e := c.literal(value, position)
	switch value.Kind {
	case scalar.Decimal:
		e.Digits = max(value.Decimal().Precision(), value.Decimal().Scale())
	case scalar.Time:
		e.Digits = max(3, secondDigits(value.String()))
	default:
	}
	return e
}

// number is a whole number if it can be, a double if it has an exponent, and otherwise a decimal.
func (c *converter) number(text string, position lexer.Position) *Expr {
	e := &Expr{At: c.at(position), Written: text}
	if whole, err := strconv.ParseInt(strings.TrimSuffix(text, "."), 10, 64); err == nil {
		e.Value = scalar.OfInt(whole)
		return e
	}
	digits := len(text) - strings.Count(text, "-") - strings.Count(text, ".")
	if digits <= decimal.MaxPrecision && !strings.ContainsAny(text, "eE") {
		exact, _ := decimal.Parse(text) // The lexer has checked it.
		e.Value = scalar.OfDecimal(exact)
		e.Digits = digits
		return e
	}
	if fraction, err := strconv.ParseFloat(text, 64); err == nil && strings.ContainsAny(text, ".eE") {
		e.Value = scalar.OfFloat(fraction)
		return e
	}
	return c.fail(position, "the number %.40s is too large: a decimal has %d digits, and a double such as 1e40 goes up to 1e308", text, decimal.MaxPrecision)
}

func (c *converter) time(g *timeOf, position lexer.Position) *Expr {
	written := unquote(g.Text)
	t, err := timetext.Parser{}.Parse(written)
	if err != nil {
		return c.fail(position, "write a time as '2024-01-31 12:00:00'")
	}
	isDate := strings.EqualFold(g.Type, "DATE")
	if isDate && !t.Equal(t.Truncate(Units["DAY"])) {
		return c.fail(position, "a DATE has no time of day; write TIMESTAMP for that")
	}
	return &Expr{At: c.at(position), Value: scalar.OfTime(t), Written: written, Digits: secondDigits(written), IsDate: isDate}
}

var secondFraction = regexp.MustCompile(`:\d\d[.,](\d{1,9})`)

func secondDigits(written string) int {
	if match := secondFraction.FindStringSubmatch(written); match != nil {
		return len(match[1])
	}
	return 0
}

func (c *converter) interval(g *interval, position lexer.Position) *Expr {
	length, known := Units[strings.TrimSuffix(strings.ToUpper(g.Unit), "S")]
	count, err := strconv.ParseFloat(strings.TrimSpace(unquote(g.Count)), 64)
	span := math.Round(count * float64(length))
	if !known || err != nil || !(math.Abs(span) < math.MaxInt64) {
		return c.fail(position, "write an interval as INTERVAL '10' SECOND, or in MINUTE, HOUR, DAY or WEEK, and under 290 years")
	}
	if digits, err := strconv.Atoi(g.Precision); g.Precision != "" && (err != nil || math.Abs(count) >= math.Pow10(digits)) {
		return c.fail(position, "%s has more digits than %s(%s) allows", g.Count, g.Unit, g.Precision)
	}
	return &Expr{Kind: Interval, At: c.at(position), Span: time.Duration(span)}
}
