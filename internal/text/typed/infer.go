package typed

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/column/scalar"
	"github.com/transom/transom/internal/text/timetext"
)

// Evidence gathers what a column's first rows say of its type.
type Evidence struct {
	numbers, texts, bools, missing, specials, nested int
	// codes and placeholders count the texts such as 007, and such as "-". hasLabels is set by one such as A1.
	codes, placeholders int
	// quoted counts the JSON strings that spell a number.
	quoted    int
	hasLabels bool
	// width is that of the latest number or code, and decimals the most digits that have followed a mark.
	width, decimals int
	unevenWidths    bool
	// readings has what the numbers are under a decimal point, and under a decimal comma.
	readings [2]reading
	// firstWord is neither a number, a code nor missing. The two marks read unclear differently.
	firstWord, firstCode, firstMissing, firstSpecial, unclear sample
	// hasUnclearComma is set by a number such as 1,234, and lacksOrder by a date such as 03/04/2024.
	hasUnclearComma, lacksOrder bool
	// Layout is the order of day and month, if some date has shown it.
	Layout string
}

// A sample is the first cell of some sort.
type sample struct {
	text   string
	line   int64
	exists bool
}

func (s *sample) note(cell []byte, line int64) {
	if !s.exists {
		*s = sample{string(cell), line, true}
	}
}

func (s sample) isBefore(line int64) bool { return s.exists && s.line < line }

type reading struct {
	fraction bool
	// failure is no number under the mark, and rounded is one that a float cannot hold.
	failure, rounded sample
}

func (r reading) fails() bool  { return r.failure.exists }
func (r reading) rounds() bool { return r.rounded.exists }

const marks = ".,"

func (e *Evidence) readingUnder(mark byte) reading {
	if mark == ',' {
		return e.readings[1]
	}
	return e.readings[0]
}

// See takes a cell of delimited text.
func (e *Evidence) See(cell []byte, line int64) {
	point := readNumber(cell, '.')
	comma := point
	if bytes.ContainsAny(cell, marks) {
		comma = readNumber(cell, ',')
	}
	_, isBool := boolean(cell)
	switch {
	case len(cell) == 0:
	case isBool:
		e.bools++
		e.firstWord.note(cell, line)
	case point.isCode || comma.isCode:
		e.texts++
		e.codes++
		e.firstCode.note(cell, line)
		e.seeWidth(cell)
	case point.IsNumber() || comma.IsNumber():
		e.seeNumber(cell, line, point, comma)
	default:
		e.SeeString(cell, line)
	}
}

func (e *Evidence) seeWidth(cell []byte) {
	e.unevenWidths = e.unevenWidths || e.width != 0 && e.width != len(cell)
	e.width = len(cell)
}

func (e *Evidence) seeNumber(cell []byte, line int64, point, comma number) {
	e.numbers++
	e.seeWidth(cell)
	for i, n := range [...]number{point, comma} {
		r := &e.readings[i]
		r.fraction = r.fraction || n.Kind == scalar.Float
		if !n.IsNumber() {
			r.failure.note(cell, line)
		}
		if n.rounds {
			r.rounded.note(cell, line)
		}
	}
	if point.Kind != scalar.Float && comma.Kind != scalar.Float {
		return
	}
	if mark := bytes.LastIndexAny(cell, marks); mark >= 0 {
		e.decimals = max(e.decimals, len(cell)-1-mark)
	}
	if point.Kind == scalar.Int || comma.Kind == scalar.Int {
		e.unclear.note(cell, line)
		e.hasUnclearComma = e.hasUnclearComma || point.Kind == scalar.Int
	}
}

// SeeString takes a JSON string.
func (e *Evidence) SeeString(text []byte, line int64) {
	if _, isSpecial := special(text); isSpecial {
		e.specials++
		e.firstSpecial.note(text, line)
		return
	}
	if IsMissing(text) {
		e.missing++
		e.firstMissing.note(text, line)
		return
	}
	e.texts++
	e.firstWord.note(text, line)
	if isPlaceholder(text) {
		e.placeholders++
	}
	if _, isNumber := plainFloat(text, '.'); isNumber {
		e.quoted++
		e.seeWidth(text)
	}
	e.hasLabels = e.hasLabels || bytes.ContainsAny(text, "0123456789")
	if e.Layout == "" && len(text) >= len("1/2/34") && text[0] <= '9' && bytes.ContainsAny(text[1:3], "/.-") {
		e.Layout = timetext.Order(string(text))
		e.lacksOrder = e.Layout == "" && (e.lacksOrder || timetext.LacksOrder(string(text)))
	}
}

// SeeJSON takes a JSON value that is not a string.
func (e *Evidence) SeeJSON(value []byte, line int64) {
	switch value[0] {
	case 'n':
	case 't', 'f':
		e.bools++
		e.firstWord.note(value, line)
	case '{', '[':
		e.nested++
	default:
		n := readNumber(value, '.')
		if !n.IsNumber() {
			n.Kind = scalar.Float // NaN or an infinity
		}
		e.seeNumber(value, line, n, n)
	}
}

// A Verdict is a column's type. Err is for a job that reads the column.
type Verdict struct {
	Type
	Err error
}

// DecideJSON gives the type of a JSON field. One that mixes kinds keeps each value as it is.
func (e *Evidence) DecideJSON() Verdict {
	kind := e.kind(e.readings[0])
	if e.nested > 0 || kind == Text && e.numbers+e.bools > 0 {
		kind = JSON
	}
	return Verdict{Type: Type{Shape: Shape{Kind: kind}, Mark: '.'}}
}

// Decide gives the type of a column of delimited text. given is the decimal mark if the user named
// it, and likely the one that the file's other habits suggest. Either may be 0.
func (e *Evidence) Decide(given, likely byte) (v Verdict) {
	v.Likely = likely
	point := e.readings[0]
	comma := e.readings[1]
	switch {
	case given != 0:
		v.Mark = given
	case point.fails():
		v.Mark = ','
	case comma.fails():
		v.Mark = '.'
	case point.fraction || comma.fraction:
		v.Mark = cmp.Or(likely, '.')
		if likely == 0 && e.HasCommas() {
			v.Err = fmt.Errorf("the %q in %q may mark decimals or thousands; give the decimal mark with %s or %s",
				e.unclearMark(), e.unclear.text, setting.Decimal.With(','), setting.Decimal.With('.'))
		}
	}
	v.Kind = e.kind(e.readingUnder(v.Mark))
	return v
}

// UnclearLine is that of the number that a Verdict's Err names.
func (e *Evidence) UnclearLine() int64 { return e.unclear.line }

// Unclear reports whether the column is numbers that the two marks read differently, and neither refuses.
func (e *Evidence) Unclear() bool {
	return e.unclear.exists && e.texts == 0 && !e.readings[0].fails() && !e.readings[1].fails()
}

// HasCommas reports whether the column is numbers, some of them with a comma that could mean either thing.
func (e *Evidence) HasCommas() bool { return e.hasUnclearComma && e.texts == 0 }

// LacksValue reports whether the column has had nothing but empty cells and those that stand for one.
func (e *Evidence) LacksValue() bool {
	return e.numbers+e.bools+e.nested == 0 && !e.HasWords()
}

// HasWords reports whether the column has text that is a value.
func (e *Evidence) HasWords() bool { return e.texts > e.placeholders }

// MayBeNumbers reports whether the column is text only because no number has yet joined its NA or NaN.
func (e *Evidence) MayBeNumbers() bool {
	return e.LacksValue() && e.texts == 0 && e.missing+e.specials > 0
}

// LacksOrder reports whether the column has a date that no other has shown the order of.
func (e *Evidence) LacksOrder() bool { return e.lacksOrder && e.Layout == "" }

// DecimalMark returns the mark that the column's numbers prove, or 0.
func (e *Evidence) DecimalMark() byte {
	switch {
	case e.texts > 0 || e.readings[0].fails() == e.readings[1].fails():
		return 0
	case e.readings[0].fails():
		return ','
	}
	return '.'
}

func (e *Evidence) kind(r reading) Kind {
	fraction := r.fraction || e.specials > 0
	switch {
	case e.texts > 0, e.bools > 0 && e.numbers+e.specials > 0, r.fails(), r.rounds() && fraction:
		return Text
	case e.numbers > 0 && fraction:
		return Float
	case e.numbers > 0:
		return Int
	case e.bools > 0:
		return Bool
	case e.missing+e.specials > 0: // With no number beside it, NA may well be Namibia.
		return Text
	}
	return Null
}
