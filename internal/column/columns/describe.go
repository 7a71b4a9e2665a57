package columns

import (
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/jsoncell"
)

const longestValueShown = 200

// Describe writes one row for a message, as in `sensor="a", temp=1.5`.
func Describe(record arrow.Record, row int) string {
	cells := make([]string, record.NumCols())
	for i, column := range record.Columns() {
		cells[i] = record.ColumnName(i) + "=" + DescribeCell(column, row)
	}
	return strings.Join(cells, ", ")
}

// DescribeCell writes one value for a message, as JSON.
func DescribeCell(column arrow.Array, row int) string {
	return Shorten(string(jsoncell.Encoder(column)(nil, row)))
}

// Shorten cuts a value that is too long for a message.
func Shorten(text string) string {
	if len(text) <= longestValueShown {
		return text
	}
	return strings.ToValidUTF8(text[:longestValueShown], "") + "…"
}
