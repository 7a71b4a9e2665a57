package textrows

import (
	"bytes"

	"golang.org/x/text/encoding"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/text/typed"
)

// A Form says exactly how files are read, so that nothing is found from their names or their contents but their compression.
type Form struct {
	Cutter Cutter
	// Encoding is nil for UTF-8.
	Encoding encoding.Encoding
	// KeepsMark is set if a byte-order mark is left to the encoding. Otherwise one overrides it, and is dropped.
	KeepsMark bool
}

// A FormOpener is what file.Source gives. It opens a split for each path, which is a file's own and never a pattern.
type FormOpener interface {
	OpenAs(form Form, paths []string, options engine.SourceOptions) ([]engine.Split, error)
}

// A Cutter divides text into rows of the one column "value". Several goroutines may use it at once.
type Cutter interface {
	// Header returns the length of what precedes the first row, given the text's first lines.
	Header(head []byte) (int, error)
	// Whole returns the length of the whole rows at the start of whole lines.
	Whole(lines []byte) int
	// Cut gives each of some whole rows to emit, until that fails. isUTF8 is set if all their bytes are valid.
	Cut(rows []byte, isUTF8 bool, emit Emit) error
}

// Emit takes a row: how many Breaks precede it, its part of the text, and either its value, which is copied, or its fault.
type Emit func(breaks int64, text, value []byte, fault error) error

// Breaks counts the line breaks in text, each of which is LF, CRLF or CR.
func Breaks(text []byte) int64 {
	breaks := bytes.Count(text, []byte{'\n'})
	if returns := bytes.Count(text, []byte{'\r'}); returns > 0 {
		breaks += returns - bytes.Count(text, []byte("\r\n"))
	}
	return int64(breaks)
}

// CutBy is the Syntax of a Cutter.
type CutBy struct{ Cutter Cutter }

func (c CutBy) boundary(data []byte) int { return c.Cutter.Whole(data[:lastLineEnd(data)]) }

func (c CutBy) sample(head []byte, _ *Config) (*layout, error) {
	start, err := c.Cutter.Header(head)
	lines := int(Breaks(head))
	if err != nil || start == len(head) && lines >= SampleRows { // The header may go on.
		return nil, err
	}
	text := typed.Verdict{Type: typed.Type{Shape: typed.Shape{Kind: typed.Text}}}
	return &layout{names: []string{columns.Value}, evidence: []*typed.Evidence{{}}, verdicts: []typed.Verdict{text}, start: start, rows: lines}, nil
}

func (c CutBy) parse(data []byte, to *batcher) error {
	column := to.columns[0]
	if column != nil {
		column.ReserveBytes(len(data)) // A chunk is about one batch.
	}
	first := to.line
	isUTF8 := !to.suspect
	to.suspect = false // The cutter judges such bytes.
	return c.Cutter.Cut(data, isUTF8, func(breaks int64, text, value []byte, fault error) error {
		to.line = first + breaks
		if column != nil && fault == nil {
			fault = column.AppendString(value) // Append would make a null of an empty one.
		}
		_, err := to.endRow(text, fault)
		return err
	})
}

func (r *Reader) isCut() bool {
	_, isCut := r.Syntax.(CutBy)
	return isCut
}

// linesOf counts lines as the reader's syntax does.
func (r *Reader) linesOf(data []byte) int64 {
	if r.isCut() {
		return Breaks(data)
	}
	return countLines(data)
}
