// Package textrows reads delimited text, JSON Lines and plain lines into Arrow records.
package textrows

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime"
	"slices"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/text/doubt"
	"github.com/transom/transom/internal/text/timetext"
	"github.com/transom/transom/internal/text/typed"
)

const (
	// SampleRows is how many rows decide the types.
	SampleRows = 10_000
	// DefaultMaxRow is the default limit on the bytes of one row.
	DefaultMaxRow = 128 << 20

	smallestChunk = 16 << 10
	largestChunk  = 2 << 20
)

// Config describes a stream of text.
type Config struct {
	Name   string
	Syntax Syntax
	Live   bool
	// Declared holds the types that the user gave, in order.
	Declared []Declaration
	// HasPeers is set if a declared column may be in other inputs only. Supplied names columns that the
	// caller adds if the text lacks them.
	HasPeers bool
	Supplied []string
	// ColumnSetting is how the user declares a type for this source.
	ColumnSetting setting.Setting
	// Decimal is the decimal mark, or 0 to find it.
	Decimal byte
	// Times and Unit are for columns declared as timestamps.
	Times timetext.Parser
	Unit  time.Duration
	// Transcoded is set if a decoder has put U+FFFD in place of bytes that it could not read.
	Transcoded bool
	// Marks is set if each batch needs a mark, as package filemark describes.
	Marks bool
	// Holds is set if a live stream's text is kept until it is released. If the text goes on from
	// an earlier run's, it starts with Header, its first row is on Line, and Restored of its bytes are that run's.
	Holds    bool
	Header   []byte
	Line     int64
	Restored int
	// Earlier says how that run read each column.
	Earlier map[string]typed.Meaning
	// SamplePlace is nil unless the sample was gathered from several places. It then names that of a line.
	SamplePlace func(line int64) string
	MaxRow      int
	BatchSize   int
	Rejects     bool
	Logger      *slog.Logger
}

// A Declaration gives a column's type.
type Declaration struct {
	Column string
	typed.Shape
}

// A Syntax is one way of writing rows as text. It belongs to one stream.
type Syntax interface {
	// boundary returns the length of the whole rows at the start of data.
	boundary(data []byte) int
	// sample finds the columns in the stream's first lines. It returns nil if they show none.
	sample(head []byte, config *Config) (*layout, error)
	// parse reads whole rows. It may run in several goroutines at once.
	parse(data []byte, to *batcher) error
}

// A Reader is the part of an engine.Split that reads.
type Reader struct {
	Config
	in     *input
	ledger *ledger
	layout *layout
	types  []typed.Type
	needed []bool
	doubts []*doubt.Column
	// lacksValue flags the columns that have had no value, and so may be text for want of one.
	lacksValue []bool
	// auditing is set while a stream has given fewer rows than a file's sample.
	auditing bool
	// position names what rows are counted in, if not lines.
	position string

	// rereading is nil unless the text is yet to be opened.
	rereading *Rereading

	chunkBytes int
	// line is that of the buffer's first byte.
	line    int64
	marker  marker
	parsing []*chunk
	spares  [][]byte
	ready   []engine.Batch
	err     error
}

// NewReader reads UTF-8. A live stream is read by a goroutine, to which the stream must give an error
// soon after ctx has ended.
func NewReader(ctx context.Context, text io.Reader, config Config) *Reader {
	config.MaxRow = cmp.Or(config.MaxRow, DefaultMaxRow)
	r := &Reader{Config: config, in: &input{reader: text}, line: 1}
	if config.Live {
		r.in.live = newBacklog(ctx, text, config)
	}
	if config.Holds {
		r.ledger = &ledger{backlog: r.in.live, header: config.Header, line: config.Line, meanings: config.Earlier}
	}
	return r
}

// Schema returns io.EOF for a stream with no columns.
func (r *Reader) Schema(ctx context.Context) (*arrow.Schema, error) {
	if err := r.findLayout(ctx); err != nil {
		return nil, err
	}
	if err := r.declare(); err != nil {
		return nil, fmt.Errorf("%s: %s: %w", r.Name, r.ColumnSetting, err)
	}
	fields := make([]arrow.Field, len(r.layout.names))
	for i, name := range r.layout.names {
		r.types = append(r.types, r.layout.verdicts[i].Type)
		fields[i] = r.types[i].Field(name)
		if r.layout.evidence[i].Layout != "" {
			fields[i] = timetext.WithLayout(fields[i], r.layout.evidence[i].Layout)
		}
		r.types[i].Times = r.Times.For(fields[i])
		r.types[i].Unit = r.Unit
	}
	r.startDoubts()
	r.auditing = r.needsAudit()
	r.passHeader()
	rowBytes := max(1, len(r.in.buffer)/max(1, int(countLines(r.in.buffer))))
	r.chunkBytes = min(max(rowBytes*r.BatchSize/16*15, smallestChunk), largestChunk, r.MaxRow+1)
	r.needed = slices.Repeat([]bool{true}, len(fields))
	return arrow.NewSchema(fields, nil), nil
}

func (r *Reader) passHeader() {
	header := r.in.buffer[:r.layout.start]
	r.line = cmp.Or(r.Line, r.line+r.linesOf(header))
	r.marker.read.Add(header)
	if r.Holds {
		r.ledger.start(header, r.line)
	}
	r.in.buffer = r.in.buffer[len(header):]
}

// A chunk is whole rows, which a goroutine of its own parses.
type chunk struct {
	data []byte
	line int64
	// types are those that the chunk is parsed with.
	types []typed.Type
	done  chan struct{}
	*batcher
	err error
}

// Next returns io.EOF after the last batch.
func (r *Reader) Next() (engine.Batch, error) {
	if r.rereading != nil && r.err == nil {
		r.startRereading()
	}
	for len(r.ready) == 0 {
		if r.err != nil {
			if r.auditing {
				r.endAudit()
			}
			// A finished file holds no memory.
			r.in.reader = nil
			r.in.buffer = bytes.Clone(r.in.buffer)
			r.spares = nil
			return engine.Batch{}, r.err
		}
		r.err = r.startChunks()
		if r.err == nil {
			r.finishChunk()
		}
	}
	batch := r.ready[0]
	r.ready = slices.Delete(r.ready, 0, 1)
	return batch, nil
}

// startChunks returns an error only if no chunk is left to finish.
func (r *Reader) startChunks() error {
	ahead := min(runtime.GOMAXPROCS(0), 8, r.chunkBytes/smallestChunk)
	for len(r.parsing) == 0 || len(r.parsing) < ahead && !r.Live {
		data, err := r.nextRows()
		if err != nil {
			if len(r.parsing) > 0 {
				break
			}
			return err
		}
		if r.auditing {
			r.audit(data)
		}
		c := &chunk{data: data, line: r.line, types: r.types, done: make(chan struct{})}
		r.line += r.linesOf(data)
		r.parsing = append(r.parsing, c)
		go func() {
			defer close(c.done)
			r.parseChunk(c)
		}()
	}
	return nil
}

func (r *Reader) finishChunk() {
	c := r.parsing[0]
	<-c.done
	if !slices.Equal(c.types, r.types) { // An earlier chunk has widened a column.
		c.types = r.types
		r.parseChunk(c)
	}
	if r.Marks {
		r.markBatches(c)
	}
	r.ready = c.batches
	r.types = c.batcher.types()
	r.err = c.err
	r.report(c.batcher)
	if r.Holds {
		r.ledger.remember(r.meanings())
		r.ledger.add(c)
	}
	r.parsing = slices.Delete(r.parsing, 0, 1)
	r.spares = append(r.spares, c.data)
}

func (r *Reader) parseChunk(c *chunk) {
	c.batcher = newBatcher(r, c.types, c.line, c.data, int(countLines(c.data))+1)
	c.err = r.Syntax.parse(c.data, c.batcher)
	c.flush()
}

func (r *Reader) nextRows() ([]byte, error) {
	var spare []byte
	if last := len(r.spares) - 1; last >= 0 {
		spare = r.spares[last]
		r.spares = r.spares[:last]
	}
	size := r.chunkBytes
	for first := true; ; first = false {
		if !first || !r.Live {
			r.in.fill(size, linger, nil)
		}
		data := r.in.buffer[:min(size, len(r.in.buffer))]
		end := r.Syntax.boundary(data)
		whole := len(data) == len(r.in.buffer)
		switch {
		case end > 0:
			return r.in.take(end, spare), nil
		case len(data) > r.MaxRow:
			return nil, r.rowTooLong()
		case whole && r.in.atEnd() && len(data) > 0:
			return r.in.take(len(data), spare), nil
		case whole && r.in.err != nil:
			return nil, r.readError()
		case len(data) == size:
			size = min(2*size, r.MaxRow+1)
		}
	}
}

func (r *Reader) readError() error {
	if r.in.atEnd() || errors.Is(r.in.err, context.Canceled) {
		return r.in.err
	}
	return fmt.Errorf("cannot read %s: %w", r.Name, r.in.err)
}

func (r *Reader) rowTooLong() error {
	return fmt.Errorf("%s, line %d: a row is longer than %d bytes; close its quote, or raise the limit with %s", r.Name, r.line, r.MaxRow, setting.MaxRowBytes)
}

// Unfinished returns the start of a row that had no end when Next gave an error.
func (r *Reader) Unfinished() []byte { return r.in.buffer }

// AwaitStream waits until a live stream has given its error.
func (r *Reader) AwaitStream() {
	if r.in.live != nil {
		<-r.in.live.done
	}
}

// Close waits for the stream, and for the chunks that are being parsed.
func (r *Reader) Close() {
	r.AwaitStream()
	for _, c := range r.parsing {
		<-c.done
	}
}

// lastLineEnd returns the length of the whole lines at the start of data.
func lastLineEnd(data []byte) int {
	if end := bytes.LastIndexByte(data, '\n'); end >= 0 {
		return end + 1
	}
	// A final CR may be half of a CRLF.
	return bytes.LastIndexByte(data[:max(0, len(data)-1)], '\r') + 1
}

func countLines(data []byte) int64 {
	if lines := bytes.Count(data, []byte{'\n'}); lines > 0 {
		return int64(lines)
	}
	return int64(bytes.Count(data, []byte{'\r'}))
}
