package textrows

import (
	"fmt"

	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/internal/text/doubt"
	"github.com/transom/transom/internal/text/filemark"
	"github.com/transom/transom/internal/text/typed"
)

// Doubt takes what the job does with each column, before Project. Without it, any needed column may be computed with.
func (r *Reader) Doubt(columns []*doubt.Column) { r.doubts = columns }

// Project notes which columns to parse, and reports the doubts about those alone.
func (r *Reader) Project(needed []bool) {
	r.needed = needed
	for i, verdict := range r.layout.verdicts {
		if needed[i] && verdict.Err != nil {
			r.err = fmt.Errorf("%s: column %q: %w", r.samplePlace(r.layout.evidence[i].UnclearLine()), r.layout.names[i], verdict.Err)
			return
		}
	}
	r.warnOfTypes()
}

// startDoubts follows the sample.
func (r *Reader) startDoubts() {
	l := r.layout
	r.doubts = doubt.Unknown(len(l.names))
	r.lacksValue = make([]bool, len(l.names))
	_, isDelimited := r.Syntax.(*Delimited)
	for i, name := range l.names {
		lacksValue := l.evidence[i].LacksValue()
		if earlier := r.Earlier[name]; earlier.WasText() {
			lacksValue = earlier.LacksValue
		}
		r.lacksValue[i] = lacksValue && isDelimited && !r.types[i].Declared
	}
}

func (r *Reader) declarer(column int) typed.Declarer {
	return func(typeName string) string { return r.ColumnSetting.With(r.layout.names[column], typeName) }
}

func (r *Reader) purpose(column int) typed.Purpose {
	use := r.doubts[column].Use
	return typed.Purpose{IsKey: use.Has(doubt.Key) && !r.doubts[column].IsTold(doubt.Spelling), IsValue: use != 0, Declare: r.declarer(column)}
}

func (r *Reader) place(line int64) string {
	return fmt.Sprintf("%s, %s %d", r.Name, r.positionName(), line)
}

// samplePlace is for a line of the evidence.
func (r *Reader) samplePlace(line int64) string {
	if r.SamplePlace != nil {
		return r.SamplePlace(line)
	}
	return r.place(line)
}

// warnOfRow keeps the warning for the marks, since a resumed run does not parse the row.
func (r *Reader) warnOfRow(column int, line int64, guess doubt.Doubt) {
	if r.doubts[column].Warn(r.Logger, r.place(line), r.layout.names[column], guess) {
		warning := filemark.Warning{Column: column, Position: line, Topic: guess.Topic, Text: guess.Text}
		r.marker.warnings = append(r.marker.warnings, warning)
	}
}

func (r *Reader) warnOfEvidence(column int, guesses []typed.Guess) {
	for _, guess := range guesses {
		if r.isUsed(column) {
			r.doubts[column].Warn(r.Logger, r.samplePlace(guess.Line), r.layout.names[column], guess.Doubt)
		}
	}
}

// isUsed is false for a column that gives only the event time, or is needed only to report a bad row whole.
func (r *Reader) isUsed(column int) bool { return r.needed[column] && r.doubts[column].Use != 0 }

// warnOfTypes tells what the evidence so far leaves in doubt.
func (r *Reader) warnOfTypes() {
	for i, evidence := range r.layout.evidence {
		if !r.isUsed(i) {
			continue
		}
		r.warnOfEvidence(i, evidence.Guesses(r.types[i], r.doubts[i].Use, r.declarer(i)))
		if r.layout.markIsGuessed && r.types[i].Kind != typed.Text {
			r.warnOfEvidence(i, evidence.MarkGuess(r.types[i].Mark))
		}
	}
}

// A finding is what the parsing of a batch has left to be told or looked into, in the order of the rows.
type finding struct {
	column int
	lines  []int64
	doubts []doubt.Doubt
	// keys is nil unless the column is one of keys, and texts unless it is text.
	keys  *doubt.Run
	texts *array.String
}

func (r *Reader) report(parsed *batcher) {
	if parsed.newField != nil {
		r.warnOfNewField(*parsed.newField)
	}
	for _, f := range parsed.findings {
		if f.keys != nil {
			f.doubts = append(f.doubts, r.findClash(f)...)
		}
		if f.texts != nil && r.lacksValue[f.column] {
			f.doubts = append(f.doubts, r.findLateValue(f)...)
		}
		for _, guess := range f.doubts {
			r.warnOfRow(f.column, f.lines[guess.Row], guess)
		}
	}
}

func (r *Reader) findClash(f finding) []doubt.Doubt {
	clash, found := r.doubts[f.column].FindClash(*f.keys)
	if !found {
		return nil
	}
	declare := r.declarer(f.column)
	text := fmt.Sprintf("%.40q and the earlier %.40q are read as one value, and so are one key; to keep them apart, use %s, or accept that by declaring the type",
		clash.Later, clash.Earlier, declare("string"))
	return []doubt.Doubt{{Topic: doubt.Spelling, Row: clash.Row, Text: text}}
}

// findLateValue looks for the first value of a column that is text because it has had none.
func (r *Reader) findLateValue(f finding) []doubt.Doubt {
	for row := range f.texts.Len() {
		isValue, advice := typed.LateValue([]byte(f.texts.Value(row)), r.declarer(f.column))
		if !isValue {
			continue
		}
		r.lacksValue[f.column] = false
		if advice != "" && r.isUsed(f.column) {
			return []doubt.Doubt{{Topic: doubt.Type, Row: row, Text: advice}}
		}
		break
	}
	return nil
}
