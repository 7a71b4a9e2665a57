package textrows

import (
	"context"
	"io"
	"slices"

	"github.com/transom/transom/internal/text/filemark"
	"github.com/transom/transom/internal/text/typed"
)

// restartBytes is the least text between two restarts. More would be parsed again by a resume, and less
// would cost a small batch time, and a small file room in each checkpoint.
const restartBytes = 64 << 10

// A marker has what the marks of a reader's next batches need.
type marker struct {
	read filemark.Sum
	// restart is the latest one, encoded, and restartOffset is the length of the text before it.
	restart       []byte
	restartOffset int64
	// warnings and newField are what the rows so far have drawn.
	warnings []filemark.Warning
	newField *filemark.Field
}

// leastSkipped is the fewest bytes that are worth a restart, among rows that a resume samples anyway.
// A folder's checkpoint would otherwise hold one for each of its small files.
const leastSkipped = 4 << 20

// markBatches comes before the reader takes on the chunk's types and findings.
func (r *Reader) markBatches(c *chunk) {
	m := &r.marker
	isPastSample := c.line > SampleRows || m.read.Length >= leastSkipped
	if isPastSample && m.read.Length-m.restartOffset >= restartBytes {
		m.setRestart(r.restartAt(c.line))
	}
	from := 0
	for i, end := range c.ends {
		m.read.Add(c.data[from:end])
		c.batches[i].Mark = filemark.Encode(m.read, m.restart)
		from = end
	}
	m.read.Add(c.data[from:])
}

func (m *marker) setRestart(restart filemark.Restart) {
	m.restart = restart.Encode()
	m.restartOffset = restart.Before.Length
}

func (r *Reader) restartAt(line int64) filemark.Restart {
	restart := filemark.Restart{
		Position: line,
		Before:   r.marker.read,
		Decimal:  r.Decimal,
		Warnings: r.marker.warnings,
		NewField: r.marker.newField,
	}
	for i, name := range r.layout.names {
		if !r.needed[i] {
			continue
		}
		column := filemark.ColumnOf(i, name, r.types[i])
		column.LacksValue = r.lacksValue[i]
		column.Keys = r.doubts[i].First()
		restart.Columns = append(restart.Columns, column)
	}
	return restart
}

// A Rereading says where the rows come from, once the sample has been read from a stream of its own.
type Rereading struct {
	// Open returns the same text from an offset on. It must not wait.
	Open func(offset int64) io.Reader
	// Restart is where the rows may start. They start after the header if it lacks something that they need.
	Restart filemark.Restart
	// Live is nil unless the text is live, and is then as the context of NewReader.
	Live context.Context
}

// Reread frees the sample, after Schema. The text is opened by the first Next.
func (r *Reader) Reread(how Rereading) {
	r.rereading = &how
	r.in = &input{}
}

// startRereading follows Project, which says what a restart must know.
func (r *Reader) startRereading() {
	how := r.rereading
	r.rereading = nil
	offset := int64(r.layout.start)
	if types, ok := r.typesAt(how.Restart); ok {
		r.restore(how.Restart, types)
		offset = how.Restart.Before.Length
	}
	r.in.reader = how.Open(offset)
	if how.Live != nil {
		r.Live = true
		r.in.live = newBacklog(how.Live, r.in.reader, r.Config)
		r.auditing = r.needsAudit()
	}
}

// typesAt reports false if only the rows before the restart can tell how to read those after it.
func (r *Reader) typesAt(restart filemark.Restart) ([]typed.Type, bool) {
	if restart.Position == 0 || restart.Decimal != r.Decimal || restart.Before.Length < int64(r.layout.start) {
		return nil, false
	}
	types := slices.Clone(r.types)
	for i, name := range r.layout.names {
		if !r.needed[i] {
			continue
		}
		column, ok := restart.Column(i, name)
		if ok {
			types[i], ok = column.Advance(types[i])
		} else {
			ok = isFinal(types[i])
		}
		if !ok {
			return nil, false
		}
	}
	return types, true
}

// isFinal reports whether no row can change a type.
func isFinal(t typed.Type) bool {
	return t.Kind == typed.Text || t.Kind == typed.JSON || t.Kind == typed.Bool
}

// restore leaves the reader, and its log, as the rows before the restart would.
func (r *Reader) restore(restart filemark.Restart, types []typed.Type) {
	r.types = types
	r.line = restart.Position
	r.marker.read = restart.Before
	for i, name := range r.layout.names {
		column, ok := restart.Column(i, name)
		if ok && r.needed[i] {
			r.lacksValue[i] = column.LacksValue
			r.doubts[i].Recall(column.Keys)
		}
	}
	for _, warning := range restart.Warnings {
		if warning.Column < len(r.layout.names) && r.needed[warning.Column] {
			r.warnOfRow(warning.Column, warning.Position, warning.Doubt())
		}
	}
	if field := restart.NewField; field != nil && !slices.Contains(r.layout.names, field.Name) {
		r.warnOfNewField(*field)
	}
	r.marker.setRestart(r.restartAt(r.line))
}
