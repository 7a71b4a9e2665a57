package textrows

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/transom/transom/internal/text/typed"
)

// dialectRows is how many rows show the delimiter and the header.
const dialectRows = 100

// delimiterLine is how a spreadsheet states its delimiter.
var delimiterLine = regexp.MustCompile(`^"?sep=(.)"?\r?\n`)

type sampledRow struct {
	fields [][]byte
	// filled is the number of fields up to the last that is not empty.
	filled int
	start  int
	end    int
}

// A dialect is a reading of the first rows under one delimiter.
type dialect struct {
	delimiter byte
	header    sampledRow
	// agreeing counts the rows that have the header's width.
	agreeing int
}

func (d *Delimited) sample(head []byte, config *Config) (*layout, error) {
	candidates := []byte{d.Usual, ',', ';', '\t', '|'}
	from := 0
	if stated := delimiterLine.FindSubmatch(head); stated != nil {
		candidates = stated[1][:1]
		from = len(stated[0])
	}
	if d.Given != 0 {
		candidates = []byte{d.Given}
	}
	best := readDialect(head, from, candidates[0])
	for _, delimiter := range candidates[1:] {
		if other := readDialect(head, from, delimiter); cmp.Or(other.agreeing-best.agreeing, other.header.filled-best.header.filled) > 0 {
			best = other
		}
	}
	if best.header.filled == 0 {
		return nil, nil
	}
	d.delimiter = best.delimiter
	d.width = best.header.filled
	line := countLines(head[:best.header.start]) + 1
	if !utf8.Valid(head[best.header.start:best.header.end]) {
		return nil, fmt.Errorf("line %d: %w", line, errEncoding)
	}
	l := &layout{start: best.header.end, live: config.Live}
	for i, name := range best.header.fields[:d.width] {
		l.names = append(l.names, cmp.Or(string(bytes.TrimSpace(name)), fmt.Sprintf("column%d", i+1)))
		l.evidence = append(l.evidence, &typed.Evidence{})
	}
	d.observe(head[l.start:], cmp.Or(config.Line, countLines(head[:l.start])+1), l)
	l.verdicts = d.decide(l, config)
	return l, nil
}

func readDialect(head []byte, at int, delimiter byte) dialect {
	var rows []sampledRow
	for s := (splitter{data: head, delimiter: delimiter}); at < len(head) && len(rows) < dialectRows; {
		next, err := s.split(at)
		if err == nil && s.filled() > 0 {
			rows = append(rows, sampledRow{slices.Clone(s.fields), s.filled(), at, next})
		}
		at = next
	}
	d := dialect{delimiter: delimiter}
	if len(rows) == 0 {
		return d
	}
	rows = rows[findHeader(rows):]
	d.header = rows[0]
	for _, row := range rows {
		if d.header.filled > 1 && row.filled <= d.header.filled && len(row.fields) >= d.header.filled {
			d.agreeing++
		}
	}
	return d
}

// findHeader passes over the lines of a title, which are narrower than the table or followed by names.
func findHeader(rows []sampledRow) int {
	widths := make([]int, len(rows))
	for i, row := range rows {
		widths[i] = row.filled
	}
	later := widths[len(widths)/2:]
	slices.Sort(later)
	width := later[len(later)/2]
	for i, row := range rows {
		if row.filled < width {
			continue
		}
		switch {
		case i > 0 && !row.looksLikeNames():
			return 0
		case row.looksLikeTitle() && startsTable(rows[i+1:], row.filled):
			return i + 1
		}
		return i
	}
	return 0
}

// startsTable reports whether some rows are a header of at least a width, and then values.
func startsTable(rows []sampledRow, width int) bool {
	if len(rows) < 2 || rows[0].filled < width {
		return false
	}
	return rows[0].looksLikeNames() && !slices.ContainsFunc(rows[1:], sampledRow.looksLikeNames)
}

func (r sampledRow) looksLikeNames() bool {
	return !slices.ContainsFunc(r.fields[:r.filled], func(field []byte) bool {
		return len(field) > 0 && (typed.IsMissing(field) || typed.IsNumber(field) || len(field) > 5 && typed.IsNumber(field[:2]))
	})
}

func (r sampledRow) looksLikeTitle() bool {
	return r.filled <= 3 && slices.ContainsFunc(r.fields, func(field []byte) bool { return bytes.ContainsAny(field, " :") })
}

func (d *Delimited) observe(data []byte, line int64, l *layout) {
	s := splitter{data: data, delimiter: d.delimiter}
	for at := 0; at < len(data) && l.rows < SampleRows; line += s.breaks {
		var err error
		at, err = s.split(at)
		if l.live && errors.Is(err, errOpenQuote) { // The rest of the row may be yet to come.
			return
		}
		if s.filled() == 0 || line <= l.lastLine {
			continue
		}
		l.rows++
		l.lastLine = line
		if err == nil && len(s.fields) >= d.width && s.filled() <= d.width {
			for i, evidence := range l.evidence {
				evidence.See(s.fields[i], line)
			}
		}
	}
}

func (d *Delimited) decide(l *layout, config *Config) []typed.Verdict {
	var likely byte
	for _, evidence := range l.evidence {
		likely = cmp.Or(likely, evidence.DecimalMark())
	}
	for _, name := range l.names {
		likely = cmp.Or(likely, config.Earlier[name].DecimalMark())
	}
	// Semicolons are usual where commas mark decimals.
	l.markIsGuessed = d.delimiter == ';' && likely == 0 && config.Decimal == 0
	if l.markIsGuessed && slices.ContainsFunc(l.evidence, (*typed.Evidence).HasCommas) {
		likely = ','
	}
	verdicts := make([]typed.Verdict, len(l.evidence))
	for i, evidence := range l.evidence {
		verdicts[i] = evidence.Recall(evidence.Decide(config.Decimal, likely), config.Earlier[l.names[i]], typed.Text)
	}
	return verdicts
}
