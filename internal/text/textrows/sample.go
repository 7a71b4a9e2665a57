package textrows

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/text/typed"
)

// A layout is what a stream's first rows show.
type layout struct {
	names    []string
	evidence []*typed.Evidence
	verdicts []typed.Verdict
	// start is where the rows begin, and rows how many were sampled.
	start int
	rows  int
	// lastLine is that of the last of them. live is set if more text may follow what has come.
	lastLine int64
	live     bool
	// markIsGuessed is set if the delimiter suggests decimal commas, and no number has proved a mark.
	markIsGuessed bool
	// open is set if rows may have fields that the sample lacked.
	open bool
}

// A settling is the one wait of a stream's first rows for others that say what they mean.
type settling struct {
	// over is nil until the wait begins, and closed at its end.
	over  chan struct{}
	timer *time.Timer
}

// goesOn begins the wait, or reports whether it still lasts.
func (s *settling) goesOn() bool {
	if s.over == nil {
		s.over = make(chan struct{})
		s.timer = time.AfterFunc(settleLinger, func() { close(s.over) })
	}
	select {
	case <-s.over:
		return false
	default:
		return true
	}
}

func (s *settling) stop() {
	if s.timer != nil {
		s.timer.Stop()
	}
}

func (r *Reader) findLayout(ctx context.Context) (err error) {
	var settling settling
	defer settling.stop()
	for size := smallestChunk; ; size = max(size, 2*len(r.in.buffer)) {
		paused := r.in.fill(size, sampleLinger, settling.over)
		// The rows that came before a stop are still used.
		stopped := r.Live && ctx.Err() != nil && r.in.err != nil && !r.in.atEnd()
		if r.in.err != nil && !r.in.atEnd() && !stopped {
			return r.readError()
		}
		paused = paused || stopped
		head := r.in.buffer
		if !r.in.atEnd() {
			head = head[:lastLineEnd(head)]
		}
		enough := r.in.atEnd() || len(head) > r.MaxRow
		if !enough && !paused && countLines(head) < SampleRows && len(head) > 0 {
			continue
		}
		if err := r.checkText(head[:min(len(head), 1<<10)]); err != nil {
			return err
		}
		r.layout, err = r.Syntax.sample(head, &r.Config)
		switch {
		case err != nil:
			return fmt.Errorf("%s, %w", r.Name, err)
		case r.layout == nil && r.in.atEnd():
			return io.EOF
		case r.layout != nil && (enough || r.layout.rows >= SampleRows):
			return nil
		case r.layout != nil && paused && r.layout.rows > 0:
			if stopped || !r.isUnsettled() || !settling.goesOn() {
				return nil
			}
		case stopped:
			if r.layout != nil {
				r.passHeader()
			}
			return r.readError()
		case len(r.in.buffer) > 2*r.MaxRow:
			return r.rowTooLong()
		}
	}
}

// checkText catches UTF-16 with no byte-order mark, and files that are not text at all. A Cutter does that for itself.
func (r *Reader) checkText(start []byte) error {
	if !r.isCut() && bytes.Count(start, []byte{0}) > len(start)/16 {
		return fmt.Errorf("%s is not UTF-8 text; give its encoding with %s, such as utf-16le, or its format with %s", r.Name, setting.Encoding, setting.Format)
	}
	return nil
}

func (r *Reader) declare() error {
	l := r.layout
	if len(r.Declared) == 0 {
		return nil
	}
	fields := make([]arrow.Field, len(l.names))
	for i, name := range l.names {
		fields[i] = columns.Field(name, arrow.Null)
	}
	schema := arrow.NewSchema(fields, nil)
	for _, declared := range r.Declared {
		ref, err := columns.Find(schema, declared.Column)
		if err != nil {
			canAppear := l.open && !strings.Contains(declared.Column, ".")
			isSupplied := slices.ContainsFunc(r.Supplied, func(name string) bool { return strings.EqualFold(name, declared.Column) })
			if isSupplied || r.HasPeers && !canAppear {
				continue
			}
			if !canAppear {
				return err
			}
			ref.Column = len(l.names)
			l.names = append(l.names, declared.Column)
			l.evidence = append(l.evidence, &typed.Evidence{})
			l.verdicts = append(l.verdicts, typed.Verdict{Type: typed.Type{Mark: '.'}})
			schema = arrow.NewSchema(append(schema.Fields(), columns.Field(declared.Column, arrow.Null)), nil)
		}
		v := &l.verdicts[ref.Column]
		v.Shape = declared.Shape
		v.Declared = true
		if declared.Kind == typed.Text {
			v.Err = nil
		}
	}
	return nil
}
