// Package encode writes records as text: JSON, delimited values, or a table for people.
package encode

import (
	"bytes"
	"io"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/jsoncell"
)

// flushBytes is how much text is gathered for one write. Every write is whole rows.
const flushBytes = 256 << 10

// An Encoder writes one file.
type Encoder interface {
	Write(record arrow.Record) error
	// Flush writes the rows that are held back.
	Flush() error
	// Close writes what is left. It does not close the destination.
	Close() error
}

type rowWriter struct {
	to     io.Writer
	buffer []byte
}

func (w *rowWriter) writeRows(rows int64, appendRow func(dst []byte, row int) []byte) error {
	for row := range int(rows) {
		w.buffer = appendRow(w.buffer, row)
		if len(w.buffer) >= flushBytes {
			if err := w.Flush(); err != nil {
				return err
			}
		}
	}
	return w.Flush()
}

func (w *rowWriter) Close() error { return w.Flush() }

func (w *rowWriter) Flush() (err error) {
	if len(w.buffer) > 0 {
		_, err = w.to.Write(w.buffer)
		w.buffer = w.buffer[:0]
	}
	return err
}

type jsonLines struct{ rowWriter }

// JSONLines writes an object on each line.
func JSONLines(to io.Writer) Encoder { return &jsonLines{rowWriter{to: to}} }

func (j *jsonLines) Write(record arrow.Record) error {
	object := jsoncell.Object(record.Schema().Fields(), record.Columns())
	return j.writeRows(record.NumRows(), func(dst []byte, row int) []byte { return append(object(dst, row), '\n') })
}

type jsonArray struct {
	rowWriter
	separator string
}

// JSONArray writes one array of objects.
func JSONArray(to io.Writer) Encoder { return &jsonArray{rowWriter{to, []byte("[")}, "\n"} }

func (j *jsonArray) Write(record arrow.Record) error {
	object := jsoncell.Object(record.Schema().Fields(), record.Columns())
	return j.writeRows(record.NumRows(), func(dst []byte, row int) []byte {
		dst = append(dst, j.separator...)
		j.separator = ",\n"
		return object(dst, row)
	})
}

func (j *jsonArray) Close() error {
	j.buffer = append(j.buffer, "\n]\n"...)
	return j.rowWriter.Close()
}

// cellText returns a function that gives a cell as text, valid until the next call: nothing for a
// null, a string without its quotes, and anything else as JSON.
func cellText(column arrow.Array) func(row int) (text []byte, isString bool) {
	encode := jsoncell.Encoder(column)
	var spelt, unquoted []byte
	return func(row int) ([]byte, bool) {
		if columns.IsNull(column, row) {
			return nil, false
		}
		spelt = encode(spelt[:0], row)
		if spelt[0] != '"' {
			return spelt, false
		}
		unquoted, _ = jsontext.AppendUnquote(unquoted[:0], spelt) // It has just been quoted.
		return unquoted, true
	}
}

type delimited struct {
	rowWriter
	delimiter byte
	guard     bool
	// special has the characters that a field is quoted for.
	special string
}

// Delimited writes CSV or TSV, with a header unless names is nil. With guard, text that a
// spreadsheet would run as a formula gets an apostrophe before it.
func Delimited(to io.Writer, names []string, delimiter byte, guard bool) Encoder {
	// A semicolon or a tab is always among them, since some spreadsheets would split there.
	d := &delimited{rowWriter{to: to}, delimiter, guard, "\",;\t\r\n"}
	if strings.IndexByte(d.special, delimiter) < 0 {
		d.special += string(rune(delimiter))
	}
	for i, name := range names {
		d.buffer = d.appendField(d.buffer, []byte(name), true, i, len(names))
	}
	return d
}

func (d *delimited) Write(record arrow.Record) error {
	cells := make([]func(int) ([]byte, bool), record.NumCols())
	for i, column := range record.Columns() {
		cells[i] = cellText(column)
	}
	return d.writeRows(record.NumRows(), func(dst []byte, row int) []byte {
		for i, cell := range cells {
			text, isString := cell(row)
			dst = d.appendField(dst, text, isString, i, len(cells))
		}
		return dst
	})
}

func (d *delimited) appendField(dst, text []byte, isString bool, column, width int) []byte {
	if d.guard && isString && looksLikeFormula(text) {
		text = append([]byte{'\''}, text...)
	}
	if bytes.ContainsAny(text, d.special) || len(bytes.TrimSpace(text)) != len(text) || len(text) == 0 && (isString || width == 1) {
		dst = append(append(append(dst, '"'), bytes.ReplaceAll(text, []byte(`"`), []byte(`""`))...), '"')
	} else {
		dst = append(dst, text...)
	}
	if column == width-1 {
		return append(dst, '\n')
	}
	return append(dst, d.delimiter)
}

func looksLikeFormula(text []byte) bool {
	start := bytes.TrimLeft(text, " \t\r\n")
	if len(text) == 0 || text[0] != '\t' && text[0] != '\r' && (len(start) == 0 || bytes.IndexByte([]byte("=+-@"), start[0]) < 0) {
		return false
	}
	_, notNumber := strconv.ParseFloat(string(text), 64)
	return notNumber != nil
}
