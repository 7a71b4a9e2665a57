package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/scalar"
	"github.com/transom/transom/internal/terminal"
)

const plotKeys, plotWidth = 20, 60

// A plot draws a line of bars for each key, from the first result column that holds a number.
type plot struct {
	// keyColumns is how many columns, from the first, name a line. If it is negative, those of text do.
	keyColumns int
	column     string
	lines      []*series
	omitted    bool
}

// A series keeps at most plotWidth points, each the mean of stride results.
type series struct {
	key           string
	points        []float64
	stride, count int
}

func (p *plot) add(record arrow.Record) {
	readers := make([]func(int) scalar.Value, record.NumCols())
	for i, column := range record.Columns() {
		readers[i] = scalar.Reader(column)
	}
	for row := range int(record.NumRows()) {
		var key []string
		for i, read := range readers {
			value := read(row)
			name := record.ColumnName(i)
			if i < p.keyColumns || p.keyColumns < 0 && value.Kind == scalar.Text {
				key = append(key, value.String())
			} else if x := value.Float(); value.IsNumber() && !math.IsNaN(x-x) && (p.column == "" || p.column == name) {
				p.column = name
				p.note(strings.Join(key, ", "), x)
				break
			}
		}
	}
}

func (p *plot) note(key string, value float64) {
	at := slices.IndexFunc(p.lines, func(s *series) bool { return s.key == key })
	if at < 0 && len(p.lines) == plotKeys {
		p.omitted = true
		return
	}
	if at < 0 {
		at = len(p.lines)
		p.lines = append(p.lines, &series{key: strings.Clone(key), stride: 1})
	}
	s := p.lines[at]
	if s.count == plotWidth*s.stride {
		for i := range plotWidth / 2 {
			s.points[i] = s.points[2*i]/2 + s.points[2*i+1]/2
		}
		s.points = s.points[:plotWidth/2]
		s.stride *= 2
	}
	if s.count%s.stride == 0 {
		s.points = append(s.points, 0)
	}
	last := &s.points[len(s.points)-1]
	*last += (value - *last) / float64(s.count%s.stride+1)
	s.count++
}

func (p *plot) draw(to io.Writer) {
	if p.lines == nil {
		return
	}
	bars := []rune("▁▂▃▄▅▆▇█")
	aligned := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintf(to, "\n%s over time\n", terminal.Escape(p.column))
	for _, s := range p.lines {
		low, high := slices.Min(s.points), slices.Max(s.points)
		var line []rune
		for _, point := range s.points {
			line = append(line, bars[min(max(int((point-low)/max(high-low, math.SmallestNonzeroFloat64)*7.999), 0), 7)])
		}
		fmt.Fprintf(aligned, "%s\t%s\t%.4g to %.4g\n", terminal.Escape(columns.Shorten(s.key)), string(line), low, high)
	}
	if p.omitted {
		fmt.Fprintf(aligned, "(the first %d keys)\n", plotKeys)
	}
	_ = aligned.Flush() // It writes to the terminal, which has nowhere to report to.
}

// plotted shows a chart what a sink gets. As a second output, it would change the job's identity.
type plotted struct {
	engine.Sink
	chart *plot
}

// DeliversOnlyAtEnd answers for the sink.
func (p plotted) DeliversOnlyAtEnd() bool {
	holder, ok := p.Sink.(interface{ DeliversOnlyAtEnd() bool })
	return ok && holder.DeliversOnlyAtEnd()
}

// WritesText answers for the sink.
func (p plotted) WritesText() bool {
	textual, ok := p.Sink.(interface{ WritesText() bool })
	return ok && textual.WritesText()
}

func (p plotted) Open(ctx context.Context, schema *arrow.Schema, options engine.SinkOptions) (engine.Writer, error) {
	writer, err := p.Sink.Open(ctx, schema, options)
	return plottedWriter{writer, p.chart}, err
}

type plottedWriter struct {
	engine.Writer
	chart *plot
}

func (w plottedWriter) Write(ctx context.Context, record arrow.Record) error {
	w.chart.add(record)
	return w.Writer.Write(ctx, record)
}
