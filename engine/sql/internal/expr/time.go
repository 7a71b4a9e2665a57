package expr

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/transom/transom/engine/sql/internal/syntax"
	"github.com/transom/transom/engine/sql/internal/wallclock"
	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/scalar"
	"github.com/transom/transom/internal/text/timetext"
)

// A timestamp is an instant, which SQL shows and takes apart in its local time zone. A date is its
// midnight in UTC, in any zone.

const day = 24 * time.Hour

// timeFields take what the clock shows.
var timeFields = map[string]func(time.Time) int{
	"YEAR": time.Time.Year, "DAY": time.Time.Day, "HOUR": time.Time.Hour, "MINUTE": time.Time.Minute, "SECOND": time.Time.Second, "DOY": time.Time.YearDay,
	"QUARTER": quarterOf, "MONTH": func(t time.Time) int { return int(t.Month()) },
	"WEEK": func(t time.Time) int { _, week := t.ISOWeek(); return week }, "DOW": func(t time.Time) int { return int(t.Weekday()) + 1 },
	"EPOCH": func(t time.Time) int { return int(t.UnixMilli() / 1000) },
}

func quarterOf(t time.Time) int { return (int(t.Month()) + 2) / 3 }

var fieldFunctions = map[string]string{
	"YEAR": "YEAR", "QUARTER": "QUARTER", "MONTH": "MONTH", "WEEK": "WEEK", "DAYOFYEAR": "DOY", "DAYOFMONTH": "DAY", "DAYOFWEEK": "DOW",
	"HOUR": "HOUR", "MINUTE": "MINUTE", "SECOND": "SECOND",
}

func times() map[string]function {
	all := map[string]function{
		"EXTRACT": {2, 2, func(call site, args []term) term {
			return extractField(call, unitOf(args[0], "extract", timeFields), args[1])
		}},
		"TIMESTAMPDIFF":    {3, 3, difference},
		"TIMESTAMPADD":     {3, 3, addUnits},
		"DATE_FORMAT":      {2, 2, formatTime},
		"TO_TIMESTAMP":     {1, 1, readTime},
		"TO_TIMESTAMP_LTZ": {2, 2, readEpoch},
	}
	for name, field := range fieldFunctions {
		all[name] = function{1, 1, func(call site, args []term) term { return extractField(call, timeFields[field], args[0]) }}
	}
	return all
}

// unitOf looks up a unit of time that the query names.
func unitOf[T any](name term, action string, units map[string]T) T {
	value, _ := name.literal()
	unit, known := units[value.Text]
	if !known {
		fail(name.of, "cannot %s %s; use one of %s", action, name.of.Expr, strings.Join(slices.Sorted(maps.Keys(units)), ", "))
	}
	return unit
}

// zone returns the local time zone, for a value that depends on it.
func (at site) zone() *time.Location {
	at.program.ReadsClock = true
	return at.program.Zone
}

type timeParser func(text string) (time.Time, error)

// parser reads the text of a site as times. A bare date is a day of the local zone, wherever it comes from.
func (at site) parser() timeParser {
	local := timetext.Parser{Zone: at.zone()}
	if at.program.InputZone == nil || !at.isInputText() {
		return local.Parse
	}
	input := timetext.Parser{Zone: at.program.InputZone}
	return func(text string) (time.Time, error) {
		if strings.Contains(text, ":") {
			return input.Parse(text)
		}
		return local.Parse(text)
	}
}

// isInputText reports whether a site is made from columns, of which none holds times.
func (at site) isInputText() bool {
	isColumn := func(e *syntax.Expr) bool { return e.Kind == syntax.Column }
	isTime := func(e *syntax.Expr) bool {
		return isColumn(e) && scalar.KindOf(at.program.fields[e].Type) == scalar.Time
	}
	return at.Find(isColumn) != nil && at.Find(isTime) == nil
}

// localClock returns a function that gives what the clock shows for a value of t.
func localClock(t term) func(scalar.Value) time.Time {
	if t.kind() != scalar.Time || t.isDate() || t.of.zone() == time.UTC {
		return scalar.Value.Time
	}
	zone := t.of.zone()
	return func(v scalar.Value) time.Time { return wallclock.At(v.Time(), zone) }
}

// instant makes a date the timestamp at which it begins, and leaves any other term as it is.
func instant(t term) term {
	if !t.isDate() {
		return t
	}
	zone := t.of.zone()
	return t.convert(t.of.timestampType(0), func(v scalar.Value) scalar.Value { return scalar.OfTime(wallclock.First(v.Time(), zone)) })
}

func dateOf(t time.Time) scalar.Value {
	return scalar.OfTime(time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC))
}

// cutSeconds keeps some digits of the fraction.
func cutSeconds(t time.Time, digits int) time.Time {
	return t.Truncate(time.Duration(math.Pow10(nanoDigits - digits)))
}

func extractField(call site, field func(time.Time) int, from term) term {
	from = as(scalar.Time, from)
	local := localClock(from)
	return apply(call, bigintType, []term{from}, func(v []scalar.Value) scalar.Value { return scalar.OfInt(int64(field(local(v[0])))) })
}

// seconds returns a time as seconds since the epoch, cut to milliseconds as Flink cuts it to take a difference.
func seconds(v scalar.Value) decimal.Value {
	t := v.Time()
	return decimal.FromInt(t.Unix()).Add(decimal.New(int64(t.Nanosecond()/1e6), milliDigits))
}

func difference(call site, args []term) term {
	unit := decimal.New(unitOf(args[0], "count in", syntax.Units).Milliseconds(), milliDigits)
	ends := each([]scalar.Kind{scalar.Time}, args[1:])
	align(ends)
	fit := fitter(call, intType)
	return apply(call, intType, ends, func(v []scalar.Value) scalar.Value {
		span := seconds(v[1]).Sub(seconds(v[0]))
		return fit(span.Sub(span.Rem(unit)).Quo(unit, 0))
	})
}

// farthestMillis keeps a sum of times within the range of microseconds.
const farthestMillis = 1e15

func addUnits(call site, args []term) term {
	unit := unitOf(args[0], "count in", syntax.Units)
	count := as(scalar.Int, args[1])
	moment := as(scalar.Time, args[2])
	result := call.timestampLike(moment.sqlType)
	switch {
	case moment.isDate() && unit >= day:
		result = dateType
	case moment.isDate():
		result = call.timestampType(microDigits)
		moment = instant(moment)
	case unit < time.Second:
		result.digits = max(result.digits, milliDigits)
	}
	return apply(call, result, []term{count, moment}, func(v []scalar.Value) scalar.Value {
		if math.Abs(v[0].Float())*float64(unit.Milliseconds()) >= farthestMillis {
			fail(call, "the time is out of range")
		}
		t := v[1].Time()
		millis := v[0].Int * unit.Milliseconds()
		return scalar.OfTime(time.Unix(t.Unix()+millis/1000, int64(t.Nanosecond())+millis%1000*1e6))
	})
}

// shiftOf takes apart a time plus or minus an interval.
func shiftOf(e *syntax.Expr) (moment *syntax.Expr, by time.Duration, ok bool) {
	if !e.Operator || e.Name != "+" && e.Name != "-" {
		return nil, 0, false
	}
	moment = e.Args[0]
	interval := e.Args[1]
	if e.Name == "-" {
		return moment, -interval.Span, interval.Kind == syntax.Interval
	}
	if moment.Kind == syntax.Interval {
		moment, interval = interval, moment
	}
	return moment, interval.Span, interval.Kind == syntax.Interval
}

// shift moves a date by whole days only, as Flink does.
func shift(call site, moment term, by time.Duration) term {
	moment = as(scalar.Time, moment)
	result := call.timestampLike(moment.sqlType)
	if moment.isDate() {
		result = dateType
		by = by.Truncate(day)
	}
	return apply(call, result, []term{moment}, func(v []scalar.Value) scalar.Value { return scalar.OfTime(v[0].Time().Add(by)) })
}

// floors give the start of the period that a clock shows.
var floors = func() map[string]func(time.Time) time.Time {
	midnight := func(year int, month time.Month, day int) time.Time {
		return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	}
	all := map[string]func(time.Time) time.Time{}
	for name, unit := range syntax.Units {
		all[name] = func(t time.Time) time.Time { return t.Truncate(unit) }
	}
	all["YEAR"] = func(t time.Time) time.Time { return midnight(t.Year(), time.January, 1) }
	all["QUARTER"] = func(t time.Time) time.Time { return midnight(t.Year(), time.Month(3*quarterOf(t)-2), 1) }
	all["MONTH"] = func(t time.Time) time.Time { return midnight(t.Year(), t.Month(), 1) }
	all["WEEK"] = func(t time.Time) time.Time { return midnight(t.Year(), t.Month(), t.Day()-int(t.Weekday())) } // Flink's starts on Sunday.
	return all
}()

func floorTime(call site, args []term) term {
	moment := as(scalar.Time, args[0])
	floor := unitOf(args[1], "round down to", floors)
	if moment.isDate() {
		return apply(call, dateType, []term{moment}, func(v []scalar.Value) scalar.Value { return scalar.OfTime(floor(v[0].Time())) })
	}
	result := call.timestampType(microDigits)
	local := localClock(moment)
	result.digits = moment.digits
	unit := syntax.Units[args[1].of.Value.Text]
	withinDay := 0 < unit && unit < day
	return apply(call, result, []term{moment}, func(v []scalar.Value) scalar.Value {
		wall := local(v[0])
		if withinDay { // The two hours that share a name when clocks go back stay apart.
			return scalar.OfTime(v[0].Time().Add(floor(wall).Sub(wall)))
		}
		return scalar.OfTime(wallclock.First(floor(wall), call.program.Zone))
	})
}

func formatTime(call site, args []term) term {
	args = each([]scalar.Kind{scalar.Time, scalar.Text}, args)
	local := localClock(args[0])
	compiled := compiling(args[1:], func(v []scalar.Value) (datePattern, error) { return compileDatePattern(v[0].Text) })
	return apply(call, textType, args, func(v []scalar.Value) scalar.Value { return scalar.OfText(compiled(v[1:]).format(local(v[0]))) })
}

// readTime keeps milliseconds, and gives null for text that is no time, as Flink does.
func readTime(call site, args []term) term {
	if args[0].kind() != scalar.Text && !args[0].isDynamic() {
		moment := instant(as(scalar.Time, args[0]))
		return apply(call, call.timestampLike(moment.sqlType), []term{moment}, func(v []scalar.Value) scalar.Value { return v[0] })
	}
	parser := args[0].of.parser()
	return apply(call, call.timestampType(milliDigits), each(text, args), func(v []scalar.Value) scalar.Value {
		parsed, err := parser(v[0].Text)
		if err != nil {
			return null
		}
		return scalar.OfTime(cutSeconds(parsed, milliDigits))
	})
}

// The epoch seconds of the years 0 to 9999. Flink gives null for any others.
const (
	earliestSecond = -62_167_219_200
	latestSecond   = 253_402_300_799
)

func readEpoch(call site, args []term) term {
	args = each([]scalar.Kind{scalar.Float, scalar.Int}, args)
	given, _ := args[1].literal()
	result := call.timestampType(int(min(max(given.Int, milliDigits), nanoDigits)))
	return apply(call, result, args, func(v []scalar.Value) scalar.Value {
		if v[1].Int < 0 || v[1].Int > nanoDigits {
			fail(call, "the precision must be from 0 for seconds to 9 for nanoseconds, and is %d", v[1].Int)
		}
		digits := int(v[1].Int)
		if epoch := v[0].Float() / math.Pow10(digits); !(earliestSecond <= epoch && epoch < latestSecond+1) {
			return null
		}
		ticks, digits := wholeTicks(v[0], digits)
		perSecond := decimal.FromInt(int64(math.Pow10(digits)))
		fraction := ticks.Rem(perSecond)
		whole, _ := ticks.Sub(fraction).Quo(perSecond, 0).Int64()
		rest, _ := fraction.Int64()
		return scalar.OfTime(time.Unix(whole, rest*int64(math.Pow10(nanoDigits-digits))))
	})
}

// wholeTicks cuts an epoch number toward zero. As in Flink, a float keeps its milliseconds and a decimal does not.
func wholeTicks(epoch scalar.Value, digits int) (decimal.Value, int) {
	if epoch.Kind != scalar.Float {
		return epoch.Decimal().Round(0, decimal.Down), digits
	}
	kept := max(digits, milliDigits)
	ticks, _ := decimal.FromFloat(math.Trunc(epoch.Float() * math.Pow10(kept-digits))) // It is in range, and so finite.
	return ticks.Round(0, decimal.Down), kept
}
