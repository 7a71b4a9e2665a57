package file_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/file"
)

func read[T any](t *testing.T, name, text string, options ...file.Option) (rows []T, err error) {
	err = engine.From(file.Reader(name, strings.NewReader(text), options...)).To(engine.Collect(&rows)).Run(t.Context(), engine.BatchSize(64))
	return rows, err
}

type pair struct{ A, B string }

var asText = []file.Option{file.Column("a", "string"), file.Column("b", "string"), file.Delimiter(',')}

// requireCSVRoundTrip checks the scanner on what the standard library writes. Brackets keep each cell from
// being trimmed or empty.
func requireCSVRoundTrip(t *testing.T, cells []string) {
	var text bytes.Buffer
	records := [][]string{{"a", "b"}}
	for i := 0; i+1 < len(cells); i += 2 {
		records = append(records, []string{"[" + cells[i] + "]", "[" + cells[i+1] + "]"})
	}
	require.NoError(t, csv.NewWriter(&text).WriteAll(records))
	got, err := read[pair](t, "in.csv", text.String(), asText...)
	require.NoError(t, err)
	records, err = csv.NewReader(&text).ReadAll()
	require.NoError(t, err)
	require.Len(t, got, len(records)-1)
	for i, row := range got {
		require.Equal(t, records[i+1], []string{row.A, row.B})
	}
}

func TestCSVEqualsTheStandardLibraryAcrossChunks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{`"`, ",", "\n", "\r\n", " ", "é", "abc", ";", `\`}
	cells := make([]string, 60_000)
	for i := range cells {
		for range random.IntN(8) {
			cells[i] += pieces[random.IntN(len(pieces))]
		}
	}
	requireCSVRoundTrip(t, cells)
}

func FuzzCSV(f *testing.F) {
	f.Add("a|b\"c|d,\ne|f")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = read[map[string]any](t, "in.csv", text) // It may fail, but not panic.
		if utf8.ValidString(text) && !strings.Contains(text, "\x00") {
			requireCSVRoundTrip(t, strings.Split(text, "|"))
		}
	})
}

func FuzzJSON(f *testing.F) {
	for _, seed := range []string{`"\u00e9\ud83d\ude00\n"`, `-1.5e-7`, `{"x": [1, null, true]}`, `01`, `[1,]`, `"a`, `1.2.3`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		line := `{"a":` + value + `,"end":1}`
		if !utf8.ValidString(value) || strings.ContainsAny(value, "\r\n\x00") || strings.Contains(value, "NaN") || strings.Contains(value, "Infinity") {
			return // Python writes these two, so the scanner takes them.
		}
		var want struct{ A any }
		refused := json.Unmarshal([]byte(line), &want)
		got, err := read[struct{ A any }](t, "in.jsonl", line, file.Column("a", "json"))
		if !json.Valid([]byte(line)) {
			require.Error(t, err)
		} else if refused == nil && json.Valid([]byte(value)) {
			require.NoError(t, err)
			again, _ := json.Marshal(got[0])
			wanted, _ := json.Marshal(want)
			require.JSONEq(t, string(wanted), string(again))
		}
	})
}

func TestNumbersEqualStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var lines, objects strings.Builder
	var want []struct{ X float64 }
	for range 20_000 {
		spelt := strconv.FormatFloat(random.NormFloat64()*math.Pow10(random.IntN(30)-20), "fe"[random.IntN(2)], 1+random.IntN(20), 64)
		x, _ := strconv.ParseFloat(spelt, 64)
		want = append(want, struct{ X float64 }{x})
		lines.WriteString(spelt + "\n")
		objects.WriteString(`{"x":` + spelt + "}\n")
	}
	for name, text := range map[string]string{"in.csv": "x\n" + lines.String(), "in.jsonl": objects.String()} {
		got, err := read[struct{ X float64 }](t, name, text)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}
