package textrows

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"sync"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/text/filemark"
	"github.com/transom/transom/internal/text/typed"
)

// JSONLines is one JSON value on each line. An object's fields are columns. Any other value is the
// one column "value".
type JSONLines struct {
	// FromDocument is set if the lines were made by Elements, so that their numbers are not the file's.
	FromDocument bool
	// bare is set if the rows are not objects.
	bare bool

	start   sync.Once
	places  map[string]int
	warning sync.Once
}

func (*JSONLines) boundary(data []byte) int { return lastLineEnd(data) }

// eachLine calls visit for each line that is not blank, and counts lines in number.
func eachLine(data []byte, number *int64, visit func(line []byte) (stop bool)) {
	separator := byte('\n')
	if bytes.IndexByte(data, '\n') < 0 {
		separator = '\r'
	}
	for len(data) > 0 {
		end := bytes.IndexByte(data, separator)
		if end < 0 {
			end = len(data)
		}
		if line := data[:end]; len(line) > 0 && (line[0] > ' ' || len(bytes.TrimSpace(line)) > 0) && visit(line) {
			return
		}
		data = data[min(end+1, len(data)):]
		*number++
	}
}

func (j *JSONLines) sample(head []byte, config *Config) (_ *layout, err error) {
	l := &layout{open: true}
	places := map[string]int{}
	line := cmp.Or(config.Line, 1)
	var s jsonScanner
	eachLine(head, &line, func(text []byte) bool {
		if l.rows == 0 {
			j.bare = bytes.TrimSpace(text)[0] != '{'
		}
		fault := s.scan(text, j.bare)
		if fault != nil {
			if l.rows == 0 && !config.Rejects {
				err = fmt.Errorf("line %d: %w", line, fault)
			}
			return err != nil
		}
		for _, member := range s.members {
			place, known := places[string(member.name)]
			if !known {
				place = len(l.names)
				places[string(member.name)] = place
				l.names = append(l.names, string(member.name))
				l.evidence = append(l.evidence, &typed.Evidence{})
			}
			member.addTo(l.evidence[place], line)
		}
		l.rows++
		l.lastLine = line
		return l.rows == SampleRows
	})
	if l.names == nil && config.Rejects && len(bytes.TrimSpace(head)) > 0 && !config.Live {
		err = fmt.Errorf("no line holds a JSON value; for plain lines use %s", setting.Format.With("text"))
	}
	if l.names == nil || err != nil {
		return nil, err
	}
	l.verdicts = j.decide(l, config)
	return l, nil
}

func (m member) addTo(evidence *typed.Evidence, line int64) {
	if m.isString {
		evidence.SeeString(m.value, line)
	} else {
		evidence.SeeJSON(m.value, line)
	}
}

func (j *JSONLines) observe(data []byte, line int64, l *layout) {
	var s jsonScanner
	eachLine(data, &line, func(text []byte) bool {
		if line <= l.lastLine || s.scan(text, j.bare) != nil {
			return false
		}
		for _, member := range s.members {
			if place, known := j.placeOf(member.name, l.names); known {
				member.addTo(l.evidence[place], line)
			}
		}
		l.rows++
		l.lastLine = line
		return l.rows == SampleRows
	})
}

func (*JSONLines) decide(l *layout, config *Config) []typed.Verdict {
	verdicts := make([]typed.Verdict, len(l.evidence))
	for i, evidence := range l.evidence {
		verdicts[i] = evidence.Recall(evidence.DecideJSON(), config.Earlier[l.names[i]], typed.JSON)
	}
	return verdicts
}

func (j *JSONLines) parse(data []byte, to *batcher) (err error) {
	var s jsonScanner
	eachLine(data, &to.line, func(line []byte) bool {
		err = j.parseOne(&s, line, to)
		return err != nil
	})
	return err
}

func (j *JSONLines) parseOne(s *jsonScanner, text []byte, to *batcher) (err error) {
	invalid := s.scan(text, j.bare)
	for again := true; again; {
		fault := invalid
		if invalid == nil {
			fault = j.appendRow(s.members, to.reader.layout.names, to)
		}
		again, err = to.endRow(text, fault)
	}
	return err
}

func (j *JSONLines) appendRow(members []member, names []string, to *batcher) (err error) {
	row := len(to.lines)
	for place := range members {
		member := &members[place]
		known := true
		if place >= len(names) || names[place] != string(member.name) {
			place, known = j.placeOf(member.name, names)
		}
		if !known {
			to.noteNewField(member.name)
			continue
		}
		column := to.columns[place]
		switch {
		case column == nil:
		case column.Len() > row:
			err = errors.New("the row has this field twice")
		case member.isString:
			err = column.AppendString(member.value)
		default:
			err = column.AppendJSON(member.value)
		}
		if err != nil {
			return &cellError{place, err}
		}
	}
	for place, column := range to.columns {
		if column != nil && column.Len() == row {
			column.AppendNull()
			to.absent.set(place, row)
		}
	}
	return nil
}

func (j *JSONLines) placeOf(name []byte, names []string) (place int, known bool) {
	j.start.Do(func() {
		j.places = map[string]int{}
		for i, name := range names {
			j.places[name] = i
		}
	})
	place, known = j.places[string(name)]
	return place, known
}

func (b *batcher) noteNewField(name []byte) {
	if b.newField == nil {
		b.newField = &filemark.Field{Name: string(name), Position: b.line}
	}
}

// warnOfNewField tells of the first one alone.
func (r *Reader) warnOfNewField(field filemark.Field) {
	json, ok := r.Syntax.(*JSONLines)
	if !ok {
		return
	}
	json.warning.Do(func() {
		r.marker.newField = &field
		r.Logger.Warn(fmt.Sprintf("%s: the field %q is left out, because the first rows lack it; to read it, name it in %s",
			r.place(field.Position), field.Name, r.ColumnSetting))
	})
}

// Lines is plain text. Each line that is not blank is a row, with the one column "value".
type Lines struct{}

func (Lines) boundary(data []byte) int { return lastLineEnd(data) }

func (Lines) sample(head []byte, _ *Config) (*layout, error) {
	text := typed.Verdict{Type: typed.Type{Shape: typed.Shape{Kind: typed.Text}}}
	return &layout{names: []string{columns.Value}, evidence: []*typed.Evidence{{}}, verdicts: []typed.Verdict{text}, rows: int(countLines(head))}, nil
}

func (Lines) parse(data []byte, to *batcher) (err error) {
	if column := to.columns[0]; column != nil {
		column.ReserveBytes(len(data)) // A chunk is about one batch.
	}
	eachLine(data, &to.line, func(line []byte) bool {
		for again := true; again; {
			var fault error
			if column := to.columns[0]; column != nil {
				if err := column.Append(bytes.TrimSuffix(line, []byte{'\r'})); err != nil {
					fault = &cellError{0, err}
				}
			}
			again, err = to.endRow(line, fault)
		}
		return err != nil
	})
	return err
}
