package typed

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/text/doubt"
)

// A Declarer writes the setting that would give a column a type, such as "float64".
type Declarer func(typeName string) string

// A Guess is a doubt about how a column is read, and the line that shows it.
type Guess struct {
	doubt.Doubt
	Line int64
}

func guess(topic doubt.Topic, at sample, format string, args ...any) []Guess {
	return []Guess{{doubt.Doubt{Topic: topic, Text: fmt.Sprintf(format, args...)}, at.line}}
}

// isPlaceholder reports whether text is marks alone, such as "-" or "?", or a spreadsheet's error.
func isPlaceholder(text []byte) bool {
	if len(text) > len("#DIV/0!") {
		return false
	}
	isError := bytes.HasPrefix(text, []byte("#")) && bytes.ContainsAny(text[len(text)-1:], "!?")
	return isError || len(bytes.Trim(text, "-–—?.*_/ ")) == 0
}

// Guesses returns what could change the answer of a job that reads the column with a type, and has a use for it.
// The evidence may have grown since that type was decided.
func (e *Evidence) Guesses(read Type, use doubt.Use, declare Declarer) []Guess {
	if read.Declared || read.Kind != Text && read.Kind != JSON || e.nested > 0 {
		return nil
	}
	return e.whyText(read, use, declare)
}

func (e *Evidence) whyText(read Type, use doubt.Use, declare Declarer) []Guess {
	numbers := e.readingUnder(read.Mark)
	// Digits are often labels, so the weaker signs count only where the values are computed with.
	matters := use.Has(doubt.Computed) && !use.Has(doubt.Key)
	isText := "it is read as text"
	if read.Kind == JSON {
		isText = "it mixes numbers with other values"
	}
	among := "%s, because %.40q stands among its numbers; write NA for a missing number, or give the type, as in %s, where other text is a bad row, or %s"
	switch words := e.texts + e.bools; {
	case use.Has(doubt.Refused) && e.LacksValue() && e.firstNonNumber().exists:
		first := e.firstNonNumber()
		return guess(doubt.Type, first, "%s, because the first rows have no value, only such cells as %q; if it holds numbers, use %s", isText, first.text, declare("float64"))
	case e.numbers == 0:
		// Python would be told by its own errors, but a comparison of text just goes wrong.
		if matters && !use.Has(doubt.Remote) && e.quoted > 0 && e.quoted == words && (e.unevenWidths || use.Has(doubt.Refused)) {
			return guess(doubt.Type, e.firstWord, "%s, because numbers such as %q are in quotes; give the type, as in %s or %s",
				isText, e.firstWord.text, declare("float64"), declare("string"))
		}
	case e.codes > 0:
		if matters && e.numbers > words && (numbers.fraction || e.unevenWidths) {
			return guess(doubt.Type, e.firstCode, "%s, because %.40q would lose its first character as a number; give the type, as in %s or %s",
				isText, e.firstCode.text, declare("float64"), declare("string"))
		}
	case words > 0:
		plainly := e.placeholders == words || e.numbers > 4*words
		if plainly || matters && e.numbers >= words && (numbers.fraction || !e.hasLabels || read.Kind == JSON) {
			return guess(doubt.Type, e.firstWord, among, isText, e.firstWord.text, declare("float64"), declare("string"))
		}
	case numbers.fails():
		return guess(doubt.Type, numbers.failure, "%s, because %.40q is no number with the decimal mark %q; use one mark throughout, or accept text with %s",
			isText, numbers.failure.text, read.Mark, declare("string"))
	case numbers.rounds() && matters && read.Kind == Text:
		return guess(doubt.Type, numbers.rounded, "%s, because a float would round %.40q; for exact numbers, use %s, or accept text with %s",
			isText, numbers.rounded.text, declare(e.exactType()), declare("string"))
	}
	return nil
}

func (e *Evidence) firstNonNumber() sample {
	return cmp.Or(e.firstWord, e.firstMissing, e.firstSpecial)
}

// exactType is a decimal that is likely to hold the column's numbers.
func (e *Evidence) exactType() string { return fmt.Sprintf("decimal(38,%d)", min(e.decimals, 18)) }

// MarkGuess is for a column in which a number can be read under either mark, and nothing has proved one.
func (e *Evidence) MarkGuess(mark byte) []Guess {
	if !e.Unclear() {
		return nil
	}
	return guess(doubt.Mark, e.unclear, "the %q in %q may mark decimals or thousands, and the decimal mark is taken to be %q; give it with %s or %s",
		e.unclearMark(), e.unclear.text, mark, setting.Decimal.With(','), setting.Decimal.With('.'))
}

func (e *Evidence) unclearMark() byte {
	return e.unclear.text[strings.IndexAny(e.unclear.text, marks)]
}

// Revise takes the type that a stream's column has had before a line, and the verdict on its rows up to some
// later one. It returns the type to go on with, and where the earlier rows were read otherwise than a file's would be.
func (e *Evidence) Revise(read Type, before int64, v Verdict, declare Declarer) (Type, []Guess) {
	read.Likely = v.Likely
	rounded := e.readingUnder(v.Mark).rounded
	switch {
	case v.Err != nil:
	case read.Kind == Null && v.Kind == Text && e.texts == 0 && e.specials == 0: // Numbers may yet come.
	case read.Kind == Null && v.Kind == Text && e.firstMissing.isBefore(before):
		return v.Type, e.NullGuess(declare)
	case read.Kind == Null:
		return v.Type, nil
	case read.Kind == Text || read.Kind == JSON:
		read.Mark = v.Mark
	case !read.Declared && v.Kind != read.Kind && e.texts == 0 && e.readingUnder(v.Mark).fraction && rounded.isBefore(before):
		return read, guess(doubt.Digits, rounded, "%.40q is among fractions, and a float would round it; to keep every digit, use %s", rounded.text, declare(e.exactType()))
	case read.Mark == 0:
		read.Mark = v.Mark
	case v.Mark != 0 && v.Mark != read.Mark && e.unclear.isBefore(before):
		return read, guess(doubt.Mark, e.unclear, "%q was read with the decimal mark %q, but later rows have the other; give the mark with %s",
			e.unclear.text, read.Mark, setting.Decimal.With(v.Mark))
	}
	return read, nil
}

// NullGuess is for a column whose missing values were read as nulls, though it has had no number.
func (e *Evidence) NullGuess(declare Declarer) []Guess {
	if e.missing == 0 {
		return nil
	}
	return guess(doubt.Type, e.firstMissing, "%q was read as null, before the column had shown its type; to keep it as text, use %s, and for null, %s",
		e.firstMissing.text, declare("string"), declare("float64"))
}

// LateValue looks at a cell of a column that is text for want of a value. It reports whether the cell is one,
// and has a warning if that is not text.
func LateValue(cell []byte, declare Declarer) (isValue bool, warning string) {
	if IsMissing(cell) || isPlaceholder(cell) {
		return false, ""
	}
	var e Evidence
	e.See(cell, 0)
	if e.numbers+e.bools == 0 {
		return !e.LacksValue(), ""
	}
	typeName := "float64"
	if e.bools > 0 {
		typeName = "bool"
	}
	return true, fmt.Sprintf("%.40q is read as text, because the first rows had no value, only such cells as NA; give the type, as in %s or %s",
		cell, declare(typeName), declare("string"))
}
