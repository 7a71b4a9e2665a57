package compiled_test

import (
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/file"
)

// A reading has the fields of testdata/inputs.py, in their order.
type reading struct {
	K string   `json:"k"`
	T int64    `json:"t"`
	I *int64   `json:"i"`
	J *int64   `json:"j"`
	X *float64 `json:"x"`
	Y *float64 `json:"y"`
	S *string  `json:"s"`
	U *string  `json:"u"`
	B *bool    `json:"b"`
	O *float64 `json:"o"`
}

func (b *batch) input() engine.Source {
	switch b.source {
	case "lines":
		return engine.Slice(b.Lines)
	case "sparse":
		return file.Source(b.folder.Write("rows.jsonl", strings.Join(b.Lines, "\n")+"\n"))
	}
	return engine.Slice(b.readings())
}

func (b *batch) readings() (readings []reading) {
	integer := func(text string) (int64, error) { return strconv.ParseInt(text, 10, 64) }
	float := func(text string) (float64, error) { return strconv.ParseFloat(text, 64) }
	for _, row := range b.Rows {
		readings = append(readings, reading{
			K: *row["k"], T: *parsed(b, row["t"], integer),
			I: parsed(b, row["i"], integer), J: parsed(b, row["j"], integer),
			X: parsed(b, row["x"], float), Y: parsed(b, row["y"], float), O: parsed(b, row["o"], float),
			S: row["s"], U: row["u"], B: parsed(b, row["b"], strconv.ParseBool),
		})
	}
	return readings
}

func parsed[T any](b *batch, text *string, parse func(string) (T, error)) *T {
	if text == nil {
		return nil
	}
	value, err := parse(*text)
	require.NoError(b.folder.T, err)
	return &value
}
