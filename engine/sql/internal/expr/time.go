package expr

import (
	"math"
	"strings"
	"time"

	"github.com/transom/transom/engine/sql/internal/syntax"
	"github.com/transom/transom/internal/scalar"
)

var timeFields = map[string]func(time.Time) int{
	"YEAR": time.Time.Year, "DAY": time.Time.Day, "HOUR": time.Time.Hour, "MINUTE": time.Time.Minute, "SECOND": time.Time.Second, "DOY": time.Time.YearDay,
	"QUARTER": func(t time.Time) int { return (int(t.Month()) + 2) / 3 }, "MONTH": func(t time.Time) int { return int(t.Month()) },
	"WEEK": func(t time.Time) int { _, week := t.ISOWeek(); return week }, "DOW": func(t time.Time) int { return int(t.Weekday()) + 1 },
	"EPOCH": func(t time.Time) int { return int(t.Unix()) },
}

// javaLayout converts the letters of Java's date patterns that have a counterpart in Go.
var javaLayout = strings.NewReplacer("yyyy", "2006", "yy", "06", "MMMM", "January", "MMM", "Jan", "MM", "01", "dd", "02", "EEEE", "Monday", "EEE", "Mon",
	"HH", "15", "hh", "03", "mm", "04", "ss", "05", ".SSS", ".000", " a", " PM", "'", "")

func times() map[string]function {
	unitAndTimes := []scalar.Kind{scalar.Text, scalar.Time}
	all := map[string]function{
		"EXTRACT": strict(2, 2, intType, unitAndTimes, func(call *syntax.Expr, v []scalar.Value) scalar.Value {
			if timeFields[v[0].Text] == nil {
				fail(call, "cannot extract %s; use YEAR, QUARTER, MONTH, WEEK, DAY, DOY, DOW, HOUR, MINUTE, SECOND or EPOCH", v[0].Text)
			}
			return scalar.OfInt(int64(timeFields[v[0].Text](v[1].Time())))
		}),
		"TIMESTAMPDIFF": strict(3, 3, intType, unitAndTimes, func(call *syntax.Expr, v []scalar.Value) scalar.Value {
			return scalar.OfInt((v[2].Int - v[1].Int) / unitOf(call, v[0]).Microseconds())
		}),
		"TIMESTAMPADD": strict(3, 3, Timestamp, []scalar.Kind{scalar.Text, scalar.Int, scalar.Time}, func(call *syntax.Expr, v []scalar.Value) scalar.Value {
			return atMicros(call, v[2].Int, v[1].Float()*float64(unitOf(call, v[0]).Microseconds()))
		}),
		"DATE_FORMAT": strict(2, 2, textType, []scalar.Kind{scalar.Time, scalar.Text}, func(_ *syntax.Expr, v []scalar.Value) scalar.Value {
			return scalar.OfText(v[0].Time().Format(javaLayout.Replace(v[1].Text)))
		}),
		"TO_TIMESTAMP": strict(1, 1, Timestamp, []scalar.Kind{scalar.Time}, func(_ *syntax.Expr, v []scalar.Value) scalar.Value { return v[0] }),
		"TO_TIMESTAMP_LTZ": strict(2, 2, Timestamp, []scalar.Kind{scalar.Float, scalar.Int}, func(call *syntax.Expr, v []scalar.Value) scalar.Value {
			return atMicros(call, 0, v[0].Float()*math.Pow10(6-int(v[1].Int)))
		}),
	}
	for name, field := range map[string]string{
		"YEAR": "YEAR", "QUARTER": "QUARTER", "MONTH": "MONTH", "WEEK": "WEEK", "DAYOFYEAR": "DOY", "DAYOFMONTH": "DAY", "DAYOFWEEK": "DOW",
		"HOUR": "HOUR", "MINUTE": "MINUTE", "SECOND": "SECOND",
	} {
		all[name] = strict(1, 1, intType, []scalar.Kind{scalar.Time}, func(_ *syntax.Expr, v []scalar.Value) scalar.Value {
			return scalar.OfInt(int64(timeFields[field](v[0].Time())))
		})
	}
	return all
}

func unitOf(call *syntax.Expr, name scalar.Value) time.Duration {
	if syntax.Units[name.Text] == 0 {
		fail(call, "cannot count in %s; use MILLISECOND, SECOND, MINUTE, HOUR, DAY or WEEK", name.Text)
	}
	return syntax.Units[name.Text]
}

func atMicros(call *syntax.Expr, base int64, added float64) scalar.Value {
	if !(math.Abs(added) < 1e18) {
		fail(call, "the time is out of range")
	}
	return scalar.Value{Kind: scalar.Time, Int: base + int64(math.Round(added))}
}

func floorTime(call *syntax.Expr, args []term) term {
	return strict(2, 2, Timestamp, []scalar.Kind{scalar.Time, scalar.Text}, func(call *syntax.Expr, v []scalar.Value) scalar.Value {
		switch t := v[0].Time(); v[1].Text {
		case "YEAR":
			return scalar.OfTime(time.Date(t.Year(), 1, 1, 0, 0, 0, 0, time.UTC))
		case "MONTH":
			return scalar.OfTime(time.Date(t.Year(), t.Month(), 1, 0, 0, 0, 0, time.UTC))
		case "WEEK": // Flink's starts on Sunday.
			return scalar.OfTime(time.Date(t.Year(), t.Month(), t.Day()-int(t.Weekday()), 0, 0, 0, 0, time.UTC))
		default:
			return scalar.OfTime(t.Truncate(unitOf(call, v[1])))
		}
	}).bind(call, args)
}

// shift binds a timestamp plus or minus an interval.
func (b *binder) shift(e *syntax.Expr) (term, bool) {
	if !e.Operator || e.Name != "+" && e.Name != "-" {
		return term{}, false
	}
	moment, interval := e.Args[0], e.Args[1]
	if e.Name == "+" && moment.Kind == syntax.Interval {
		moment, interval = interval, moment
	}
	if interval.Kind != syntax.Interval {
		return term{}, false
	}
	by := interval.Span
	if e.Name == "-" {
		by = -by
	}
	return applyStrictly(e, Timestamp, []term{as(scalar.Time, b.bind(moment))}, func(_ *syntax.Expr, v []scalar.Value) scalar.Value {
		return scalar.OfTime(v[0].Time().Add(by))
	}), true
}
