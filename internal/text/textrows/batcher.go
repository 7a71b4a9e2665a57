package textrows

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/text/doubt"
	"github.com/transom/transom/internal/text/filemark"
	"github.com/transom/transom/internal/text/typed"
)

var errEncoding = setting.Error("these bytes are not text in the expected encoding; name the right one with %s, such as windows-1252", setting.Encoding)

// errNotText gives the way out that the source has: a topic takes no encoding.
func (r *Reader) errNotText() error {
	if r.ColumnSetting == setting.KafkaColumn {
		return fmt.Errorf("it is not UTF-8 text; read the topic with %s", setting.OfTopic("format", "bytes"))
	}
	return errEncoding
}

// A batcher collects the rows of one chunk.
type batcher struct {
	reader *Reader
	// columns has nil for each that is not needed.
	columns []*typed.Column
	initial []typed.Type
	// line is that of the row being parsed.
	line     int64
	lines    []int64
	absent   absences
	rejected []engine.Rejection
	batches  []engine.Batch
	findings []finding
	// newField is the first that the columns lack, or nil.
	newField *filemark.Field
	// ends has where in data each batch ends, and last where the latest row does.
	ends []int
	data []byte
	last int
	// suspect is set if some row of the chunk has bytes that are not text.
	suspect bool
	room    int
}

func newBatcher(r *Reader, types []typed.Type, line int64, data []byte, rows int) *batcher {
	b := &batcher{reader: r, columns: make([]*typed.Column, len(types)), initial: types, line: line, data: data}
	b.suspect = !b.isText(data)
	b.room = min(r.BatchSize, rows)
	b.lines = make([]int64, 0, b.room)
	for i, t := range types {
		if r.needed[i] {
			b.columns[i] = &typed.Column{Purpose: r.purpose(i)}
			b.columns[i].Reset(t, b.room)
		}
	}
	return b
}

func (b *batcher) isText(data []byte) bool {
	return utf8.Valid(data) && (!b.reader.Transcoded || !bytes.ContainsRune(data, utf8.RuneError))
}

// types returns the columns' types as they now are.
func (b *batcher) types() []typed.Type {
	types := append([]typed.Type{}, b.initial...)
	for i, column := range b.columns {
		if column != nil {
			types[i] = column.Type
		}
	}
	return types
}

// A cellError is a fault in one column of a row.
type cellError struct {
	column int
	err    error
}

func (e *cellError) Error() string { return e.err.Error() }

// endRow follows the appending of a row's cells, with the fault that stopped it, if any. If it
// reports again, a column has widened and the row must be appended once more.
func (b *batcher) endRow(text []byte, fault error) (again bool, err error) {
	if b.suspect && !b.isText(text) {
		fault = b.reader.errNotText()
	}
	if fault != nil {
		return b.recover(text, fault)
	}
	b.lines = append(b.lines, b.line)
	b.last = b.endOf(text)
	if len(b.lines) == b.reader.BatchSize {
		b.flush()
	}
	return false, nil
}

// endOf returns where a part of data ends.
func (b *batcher) endOf(text []byte) int { return cap(b.data) - cap(text) + len(text) }

func (b *batcher) recover(text []byte, fault error) (again bool, err error) {
	b.absent.forget(len(b.lines))
	for _, column := range b.columns {
		if column != nil {
			column.Truncate(len(b.lines))
		}
	}
	cell, isInCell := errors.AsType[*cellError](fault)
	if isInCell {
		if widening, ok := errors.AsType[*typed.Widening](cell.err); ok {
			b.flush()
			b.columns[cell.column].Reset(widening.To, b.room)
			return true, nil
		}
		name := b.reader.layout.names[cell.column]
		fault = fmt.Errorf("column %q: %w", name, cell.err)
		if errors.Is(fault, typed.ErrInferred) {
			fault = flow.Misfit(fmt.Errorf("%w; correct it, or give a type that fits, as in %s", fault, b.reader.ColumnSetting.With(name, "string")))
		}
	}
	if !b.reader.Rejects {
		return false, fmt.Errorf("%s, %s %d: %w", b.reader.Name, b.reader.positionName(), b.line, fault)
	}
	if isInCell && flow.IsMisfit(fault) {
		b.doubtType(cell)
	}
	row := string(bytes.ToValidUTF8(bytes.TrimRight(text, "\r\n"), []byte("\uFFFD")))
	b.rejected = append(b.rejected, engine.Rejection{Line: b.line, Text: row, Reason: fault})
	b.last = b.endOf(text)
	return false, nil
}

func (b *batcher) flush() {
	if len(b.lines)+len(b.rejected) == 0 {
		return
	}
	arrays := make([]arrow.Array, len(b.columns))
	for i, column := range b.columns {
		if column == nil {
			arrays[i] = columns.Nulls(arrow.Null, len(b.lines))
			continue
		}
		arrays[i] = column.Array()
		b.keepFindings(i, arrays[i])
		column.Reset(column.Type, min(b.room, 64))
	}
	batch := engine.Batch{Record: columns.Record(b.reader.layout.names, arrays, len(b.lines)), Lines: b.lines, Rejected: b.rejected}
	batch.Absent = b.absent.record(b.reader.layout.names, len(b.lines))
	b.absent = nil
	batch.Unit = b.reader.positionName()
	b.ends = append(b.ends, b.last)
	b.batches = append(b.batches, batch)
	b.lines = nil
	b.rejected = nil
}

// keepFindings takes what a column has noted of the batch that is being flushed.
func (b *batcher) keepFindings(at int, values arrow.Array) {
	column := b.columns[at]
	f := finding{column: at, lines: b.lines, doubts: column.Doubts}
	f.texts, _ = values.(*array.String)
	if keys, ok := column.Keys(); ok {
		f.keys = &keys
	}
	b.findings = append(b.findings, f)
}

// doubtType notes a row that is rejected only for the type that the rows before it suggested.
func (b *batcher) doubtType(cell *cellError) {
	if b.reader.doubts[cell.column].IsTold(doubt.Type) {
		return
	}
	text := fmt.Sprintf("%s, so the row is rejected; to keep such rows, give a type that fits, as in %s", cell.err, b.reader.declarer(cell.column)("string"))
	b.findings = append(b.findings, finding{column: cell.column, lines: []int64{b.line}, doubts: []doubt.Doubt{{Topic: doubt.Type, Text: text}}})
}

func (r *Reader) positionName() string {
	if json, ok := r.Syntax.(*JSONLines); ok && json.FromDocument {
		return "row"
	}
	return cmp.Or(r.position, "line")
}
