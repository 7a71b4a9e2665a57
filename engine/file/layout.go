package file

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/columns"
)

// A layout is how an output is written. The oldest checkpoints do not record it.
type layout struct {
	Stream      bool     `json:"stream,omitempty"`
	Format      string   `json:"format,omitempty"`
	Compression string   `json:"compression,omitempty"`
	Delimiter   byte     `json:"delimiter,omitempty"`
	RawText     bool     `json:"raw_text,omitempty"`
	Columns     []string `json:"columns,omitempty"`
}

func (l layout) recorded() bool { return l.Format != "" }
func (l layout) grows() bool    { return l.Delimiter != 0 || l.Format == "jsonl" }
func (l layout) columnar() bool { return l.Format == "parquet" || l.Format == "arrow" }

// namesEachValue reports whether a row can be understood whatever the columns of the others.
func (l layout) namesEachValue() bool { return l.Format == "jsonl" || l.Format == "json" }

// spelling describes all but the columns.
func (l layout) spelling() string {
	text := l.Format
	if l.Format == "csv" && l.Delimiter != ',' {
		text += fmt.Sprintf(" delimited by %q", l.Delimiter)
	}
	if l.RawText {
		text += " with raw text"
	}
	return text + map[string]string{".gz": " in gzip", ".zs": " in zstd"}[l.Compression]
}

// positions finds each wanted name among others, or gives -1. A name that repeats is found in turn.
func positions(wanted, among []string) []int {
	unused := map[string][]int{}
	for i, name := range among {
		unused[name] = append(unused[name], i)
	}
	found := slices.Repeat([]int{-1}, len(wanted))
	for i, name := range wanted {
		if left := unused[name]; len(left) > 0 {
			found[i] = left[0]
			unused[name] = left[1:]
		}
	}
	return found
}

func allAmong(names, among []string) bool { return !slices.Contains(positions(names, among), -1) }

func sameNames(a, b []string) bool { return len(a) == len(b) && allAmong(a, b) }

func listNames(names []string) string { return "(" + strings.Join(names, ", ") + ")" }

// A columnOrder gives rows the columns that an output has had from its start. One that they lack is null.
type columnOrder struct {
	names []string
	// from is nil if the rows have just those columns.
	from []int
}

func newColumnOrder(given *arrow.Schema, written []string) columnOrder {
	names := columns.Names(given)
	if slices.Equal(names, written) {
		return columnOrder{}
	}
	return columnOrder{written, positions(written, names)}
}

func (c columnOrder) schema(given *arrow.Schema) *arrow.Schema {
	if c.from == nil {
		return given
	}
	fields := make([]arrow.Field, len(c.from))
	for i, from := range c.from {
		fields[i] = columns.Field(c.names[i], arrow.Null)
		if from >= 0 {
			fields[i] = given.Field(from)
		}
	}
	return arrow.NewSchema(fields, nil)
}

func (c columnOrder) record(given arrow.Record) arrow.Record {
	if c.from == nil {
		return given
	}
	rows := int(given.NumRows())
	arrays := make([]arrow.Array, len(c.from))
	for i, from := range c.from {
		if from >= 0 {
			arrays[i] = given.Column(from)
		} else {
			arrays[i] = columns.Nulls(arrow.Null, rows)
		}
	}
	return columns.Record(c.names, arrays, rows)
}
