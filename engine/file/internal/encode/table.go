package encode

import (
	"io"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/rivo/uniseg"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/terminal"
)

const (
	// heldRows is how many rows a table waits for, to choose its widths.
	heldRows = 1000
	// widestPadding keeps one long value from widening every row.
	widestPadding = 60
)

type table struct {
	rowWriter
	live   bool
	header []string
	held   [][]string
	widths []int
	// numeric flags the columns that are aligned to the right.
	numeric []bool
}

// Table writes aligned columns, with control characters escaped. If live is set it holds no row back.
func Table(to io.Writer, schema *arrow.Schema, live bool) Encoder {
	t := &table{rowWriter: rowWriter{to: to}, live: live, widths: make([]int, schema.NumFields()), numeric: make([]bool, schema.NumFields())}
	for _, name := range columns.Names(schema) {
		t.header = append(t.header, terminal.Escape(name))
	}
	return t
}

func (t *table) Write(record arrow.Record) error {
	first := len(t.held)
	for range record.NumRows() {
		t.held = append(t.held, make([]string, record.NumCols()))
	}
	for i, column := range record.Columns() {
		cell := cellText(column)
		for row := range column.Len() {
			text, isString := cell(row)
			t.held[first+row][i] = terminal.Escape(string(text))
			if text == nil && !isString {
				t.held[first+row][i] = "NULL"
			} else if t.header != nil && !isString && text[0] <= '9' {
				t.numeric[i] = true
			}
		}
	}
	if t.header != nil && len(t.held) < heldRows && !t.live {
		return nil
	}
	return t.Close()
}

// Flush leaves the header until there are rows to choose its widths by.
func (t *table) Flush() error {
	if len(t.held) == 0 {
		return nil
	}
	return t.Close()
}

func (t *table) Close() error {
	rows := t.held
	if t.header != nil {
		rows = append([][]string{t.header, make([]string, len(t.header))}, rows...)
	}
	for _, row := range rows {
		for i, cell := range row {
			t.widths[i] = max(t.widths[i], min(uniseg.StringWidth(cell), widestPadding))
		}
	}
	for i := range t.header {
		rows[1][i] = strings.Repeat("-", t.widths[i])
	}
	t.header = nil
	t.held = nil
	return t.writeRows(int64(len(rows)), func(dst []byte, row int) []byte {
		cells := rows[row]
		for i, cell := range cells {
			padding := strings.Repeat(" ", max(0, t.widths[i]-uniseg.StringWidth(cell)))
			if t.numeric[i] {
				cells[i] = padding + cell
			} else if i < len(cells)-1 {
				cells[i] = cell + padding
			}
		}
		return append(append(dst, strings.Join(cells, "  ")...), '\n')
	})
}
