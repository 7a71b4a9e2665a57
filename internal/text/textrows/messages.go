package textrows

import (
	"bytes"
	"context"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/text/doubt"
)

// Messages reads JSON values that come one at a time, each at an offset, by the rules of JSON Lines.
type Messages struct {
	reader Reader
	schema *arrow.Schema
}

// NewMessages finds the columns in some values, of which at least one is JSON.
func NewMessages(ctx context.Context, sample [][]byte, config Config) (*Messages, error) {
	var lines []byte
	for _, value := range sample {
		lines = append(append(lines, oneLine(value)...), '\n')
	}
	rejects := config.Rejects
	config.Syntax = &JSONLines{}
	config.Rejects = true // A bad value is reported when it is read.
	reader := NewReader(ctx, bytes.NewReader(lines), config)
	schema, err := reader.Schema(ctx)
	reader.Rejects = rejects
	reader.position = "offset"
	reader.in = nil
	return &Messages{*reader, schema}, err
}

// Schema returns the columns.
func (m *Messages) Schema() *arrow.Schema { return m.schema }

// For returns a reader of its own for one series of messages, which parses only the needed columns.
// doubts is nil, or as for Reader.Doubt.
func (m Messages) For(name string, needed []bool, doubts []*doubt.Column) *Messages {
	m.reader.Name = name
	if doubts != nil {
		m.reader.Doubt(doubts)
	}
	m.reader.Project(needed)
	return &m
}

// Decode gives the batches of count messages.
func (m *Messages) Decode(count int, message func(i int) (value []byte, offset int64)) ([]engine.Batch, error) {
	r := &m.reader
	syntax := m.reader.Syntax.(*JSONLines)
	if r.err != nil {
		return nil, r.err
	}
	to := newBatcher(r, r.types, 0, nil, count)
	to.suspect = true
	var scanner jsonScanner
	for i := range count {
		var value []byte
		value, to.line = message(i)
		if err := syntax.parseOne(&scanner, oneLine(value), to); err != nil {
			return nil, err
		}
	}
	to.flush()
	r.types = to.types()
	r.report(to)
	return to.batches, nil
}

func oneLine(value []byte) []byte {
	if bytes.IndexByte(value, '\n') < 0 {
		return value
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(value, []byte("\r"), nil), []byte("\n"), []byte(" "))
}
