package textrows

import (
	"bytes"
	"sync"

	"github.com/transom/transom/internal/text/typed"
)

// Held is text that was taken from a stream and not used. It is part of the stored format.
type Held struct {
	// Header is all that came before the first row of delimited text.
	Header []byte `json:"header,omitempty"`
	// Rows are whole, and start on Line. That is 0 if no row has been read.
	Rows []byte `json:"rows,omitempty"`
	Line int64  `json:"line"`
	// Partial is the start of the row after them.
	Partial []byte `json:"partial,omitempty"`
	// Meanings says how each column has been read. Older checkpoints lack it.
	Meanings map[string]typed.Meaning `json:"meanings,omitempty"`
}

// A ledger knows which of a backlog's bytes belong to rows that are not yet used.
type ledger struct {
	mutex   sync.Mutex
	backlog *backlog
	// header is at the start of the backlog until started is set. line is that of the byte after it.
	header  []byte
	started bool
	line    int64
	// chunks are those that have been parsed. The rows before the position used are used.
	chunks   []parsedChunk
	used     int64
	meanings map[string]typed.Meaning
}

type parsedChunk struct {
	bytes int
	lines int64
	// last is the position of its last row, or 0.
	last int64
}

// start notes where the rows begin.
func (l *ledger) start(header []byte, line int64) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.backlog.forget(len(header))
	l.header = bytes.Clone(header)
	l.started = true
	l.line = line
}

func (l *ledger) remember(meanings map[string]typed.Meaning) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.meanings = meanings
}

func (l *ledger) add(c *chunk) {
	if c.err != nil { // Its later rows were never given.
		return
	}
	parsed := parsedChunk{bytes: len(c.data), lines: countLines(c.data)}
	for _, batch := range c.batches {
		if len(batch.Lines) > 0 {
			parsed.last = batch.Lines[len(batch.Lines)-1]
		}
		for _, rejection := range batch.Rejected {
			parsed.last = max(parsed.last, rejection.Line)
		}
	}
	parsed.lines = max(parsed.lines, parsed.last+1-c.line) // A last row may lack its line break.
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.chunks = append(l.chunks, parsed)
	l.forgetUsed()
}

func (l *ledger) forgetUsed() {
	for len(l.chunks) > 0 && l.chunks[0].last < max(l.used, 1) {
		l.backlog.forget(l.chunks[0].bytes)
		l.line += l.chunks[0].lines
		l.chunks = l.chunks[1:]
	}
}

// Release says that the rows before a position are used. Any goroutine may call it, if Config.Holds is set.
func (r *Reader) Release(next int64) {
	l := r.ledger
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.used = next
	l.forgetUsed()
}

// Held returns the text from the first chunk that is not wholly used. Any goroutine may call it once
// Schema has returned, if Config.Holds is set.
func (r *Reader) Held() Held {
	l := r.ledger
	l.mutex.Lock()
	defer l.mutex.Unlock()
	text := l.backlog.kept()
	if !l.started {
		text = text[min(len(l.header), len(text)):]
	}
	whole := r.Syntax.boundary(text)
	return Held{Header: l.header, Rows: text[:whole], Line: l.line, Partial: text[whole:], Meanings: l.meanings}
}
