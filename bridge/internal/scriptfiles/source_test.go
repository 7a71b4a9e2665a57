package scriptfiles

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
)

var quiet = engine.Logger(slog.New(slog.DiscardHandler))

const watching = `,"watch_millis":1`

func put(t *testing.T, folder, name, content string) string {
	path := filepath.Join(folder, name)
	hidden := filepath.Join(folder, ".new")
	require.NoError(t, errors.Join(os.WriteFile(hidden, []byte(content), 0o600), os.Rename(hidden, path)))
	return path
}

// from takes further settings, each after a comma.
func from(t *testing.T, path, settings string) engine.Stream {
	source, err := Source(fmt.Appendf(nil, `{"paths":[%q]%s}`, path, settings))
	require.NoError(t, err)
	return engine.From(source)
}

// csvOf describes a text column and one more.
func csvOf(second, settings string) string {
	return `,"csv":{"separator":44,"quote":34,"escape":92,"columns":[{"name":"a","kind":"string"},{"name":"b",` + second + `}]` + settings + `}`
}

const (
	texts    = `"kind":"string"`
	tinyInts = `"kind":"int","bits":8`
	doubles  = `"kind":"float","bits":64`
	decimals = `"kind":"decimal","precision":5,"scale":2`
)

// Flink 2.1.0 fails on such rows too, but for the last two.
func TestABadRowNamesItsFileAndLine(t *testing.T) {
	for _, c := range []struct{ settings, text, message string }{
		{csvOf(texts, ""), "\"x\ny\",1\r\nx\n", "line 3: the row has 1 fields and the schema has 2"},
		{csvOf(texts, ""), "x,y\rx,y,,\n", "line 2: the row has 4 fields"},
		{csvOf(texts, ""), "\"x\"z,y\n", "line 1: text follows a closing quote"},
		{csvOf(texts, ""), "x,y\n\"x,y\nz,w\n", "line 2: a quote is never closed"},
		{csvOf(texts, ""), "x,y\n\xe9,y\n", "line 2: these bytes are not UTF-8"},
		{csvOf(texts, ""), "x\x00,\x00y\x00", "line 1: these bytes are not UTF-8"},
		{csvOf(texts, `,"header":true,"strict_header":true,"comments":true`), "#\nb,a\n", `line 2: the header has ["b" "a"]`},
		{csvOf(tinyInts, `,"header":true`), "a,b\nx,128\n", `line 2: column "b": "128" is not a whole number of 8 bits`},
		{csvOf(tinyInts, ""), "x,\n", `line 1: column "b": it has no number`},
		{csvOf(tinyInts+`,"element_separator":";"`, ""), "x,1;1.0\n", `line 1: column "b": "1.0" is not a whole`},
		{csvOf(doubles, ""), "x,nan\n", `line 1: column "b": "nan" is not a number`},
		{csvOf(doubles, ""), "x,1-2\n", `line 1: column "b": "1-2" is not a number`},
		{csvOf(decimals, ""), "x,NaN\n", `line 1: column "b": "NaN" is not a number`},
		{csvOf(decimals, ""), "x,1e999999999\n", `line 1: column "b": "1e999999999" is not a number`},
		{"", "\xff\xfea\x00b\x00", "line 1: this is not text in the expected charset"},
	} {
		for _, mode := range []string{"", watching} {
			path := put(t, t.TempDir(), "in", c.text)
			err := from(t, path, c.settings+mode).To(engine.Collect(new([]string))).Run(t.Context(), quiet)
			assert.ErrorContains(t, err, path+", "+c.message)
		}
	}
}

func TestMistakesInPathsAndCharsetsAreNamed(t *testing.T) {
	folder := t.TempDir()
	put(t, folder, "a.bz2", "BZh")
	for path, message := range map[string]string{"absent": "absent: no such file", "*.bz2": "takes no pattern", "": ".bz2 is not supported"} {
		err := from(t, filepath.Join(folder, path), "").To(engine.Collect(new([]string))).Run(t.Context(), quiet)
		assert.ErrorContains(t, err, message)
	}
	_, err := Source([]byte(`{"charset":"runes"}`))
	assert.ErrorContains(t, err, `unknown charset "runes"`)
}

func TestLinksAreFollowedButNotInCircles(t *testing.T) {
	folder, other := t.TempDir(), t.TempDir()
	put(t, other, "a", "1")
	for name, target := range map[string]string{"back": folder, "broken": "nowhere", "file": other + "/a", "other": other} {
		require.NoError(t, os.Symlink(target, filepath.Join(folder, name)))
	}
	var lines []string
	require.NoError(t, from(t, folder, "").To(engine.Collect(&lines)).Run(t.Context(), quiet))
	assert.Equal(t, []string{"1", "1"}, lines)
}

func TestBlankRowsAndExtremeDecimalsAreNoFaults(t *testing.T) {
	path := put(t, t.TempDir(), "in", "x,1e999\n\n \ny,1e-999\n\n")
	var records []string
	require.NoError(t, from(t, path, csvOf(decimals, "")).To(engine.Collect(&records)).Run(t.Context(), quiet))
	assert.Equal(t, []string{`["x",null]`, `["y","0.00"]`}, records)
}

// manyRows returns text that has every kind of line break, and the values that it holds.
func manyRows(isCSV bool, first, count int) (text string, values []string) {
	var written strings.Builder
	if isCSV {
		written.WriteString("\uFEFFa,b\n")
	}
	for i := first; i < first+count; i++ {
		ending := []string{"\n", "\r\n", "\r"}[i%3]
		if isCSV {
			fmt.Fprintf(&written, "\"%d\n,\"\"\",x\\\ny%s", i, ending)
			values = append(values, fmt.Sprintf(`["%d\n,\"","x\ny"]`, i))
		} else {
			fmt.Fprintf(&written, "\uFEFFline %d%s", i, ending)
			values = append(values, fmt.Sprint("\uFEFFline ", i))
		}
	}
	return strings.TrimRight(written.String(), "\r\n"), values
}

func gzipped(t *testing.T, text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write([]byte(text))
	require.NoError(t, errors.Join(err, writer.Close()))
	return packed.String()
}

// runUntil stops a job once it has given so many rows, and returns all that it gave.
func runUntil(t *testing.T, stream engine.Stream, state string, rows int) (values []string) {
	stop := make(chan struct{})
	sink := engine.Each(func(value string) error {
		values = append(values, value)
		if len(values) == rows {
			close(stop)
		}
		return nil
	})
	require.NoError(t, stream.To(sink).Run(t.Context(), quiet, engine.Checkpoint(state), engine.StopOn(stop), engine.BatchSize(300)))
	return values
}

func TestAStoppedJobGoesOnWithNoLossOrRepeat(t *testing.T) {
	for name, settings := range map[string]string{
		"lines": "", "watched lines": watching,
		"csv": csvOf(texts, `,"header":true`), "watched csv": csvOf(texts, `,"header":true`) + watching,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder, state := t.TempDir(), t.TempDir()
			first, want := manyRows(strings.HasSuffix(name, "csv"), 0, 25_000)
			second, more := manyRows(strings.HasSuffix(name, "csv"), 25_000, 25_000)
			put(t, folder, "a", first)
			put(t, folder, "b.gz", gzipped(t, second))
			want = append(want, more...)
			var got []string
			for len(got) < len(want) {
				got = append(got, runUntil(t, from(t, folder, settings), state, min(9000, len(want)-len(got)))...)
			}
			require.Len(t, got, len(want))
			seen := map[string]bool{}
			for _, value := range got {
				seen[value] = true
			}
			for _, value := range want {
				require.True(t, seen[value], value)
			}
		})
	}
}

func TestAWatchNeedsOnlyTheFileThatItWasReading(t *testing.T) {
	folder, state := t.TempDir(), t.TempDir()
	text, want := manyRows(false, 0, 50_000)
	done := put(t, folder, "a", "first")
	put(t, folder, "b", text)
	put(t, folder, "c", "")
	got := runUntil(t, from(t, folder, watching), state, 2)
	require.NoError(t, os.Remove(done))

	put(t, folder, "b", "X"+text)
	err := from(t, folder, watching).To(engine.Collect(new([]string))).Run(t.Context(), quiet, engine.Checkpoint(state))
	require.ErrorContains(t, err, "still reading "+folder+"/b, which has changed")

	put(t, folder, "b", text)
	put(t, folder, "a", "again")
	put(t, folder, "c", "last")
	got = append(got, runUntil(t, from(t, folder, watching), state, len(want)+2-len(got))...)
	assert.Equal(t, append(append([]string{"first"}, want...), "last"), got)
}

func TestAWatchRejectsARowUnderItsFilesName(t *testing.T) {
	folder := t.TempDir()
	put(t, folder, "a", "x,1\n")
	path := put(t, folder, "b", "x,2\nx,y\n")
	var reason string
	stop := make(chan struct{})
	rejects := engine.Each(func(row map[string]any) error {
		reason = fmt.Sprint(row)
		close(stop)
		return nil
	})
	timer := time.AfterFunc(time.Minute, func() { close(stop) })
	defer timer.Stop()
	job := from(t, folder, csvOf(tinyInts, "")+watching).To(engine.Collect(new([]string)))
	require.NoError(t, job.Run(t.Context(), quiet, engine.RejectTo(rejects), engine.StopOn(stop)))
	assert.Contains(t, reason, path+`, line 2: column "b"`)
}
