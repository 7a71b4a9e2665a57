package seeded_test

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

// A sink is a file, or standard output if it has no extension.
type sink struct {
	extension, format string
	inParts           bool
}

var sinks = []sink{
	{extension: ".csv", format: "csv"},
	{extension: ".jsonl", format: "jsonl"},
	{extension: ".json", format: "json", inParts: true},
	{extension: ".parquet", format: "parquet", inParts: true},
	{extension: ".csv.gz", format: "csv", inParts: true},
	{extension: ".jsonl.gz", format: "jsonl", inParts: true},
	{format: "table"},
	{format: "jsonl"},
	{format: "csv"},
	{format: "json"},
}

func (s sink) isStdout() bool { return s.extension == "" }

func (s sink) flag() string {
	if s.isStdout() {
		return "--output-format=" + s.format
	}
	return "--output=out" + s.extension
}

// partPattern matches the names of parts, and of no bystander.
func (s sink) partPattern() string { return "out-" + strings.Repeat("[0-9]", 6) + s.extension }

// rowsOf splits an output, and leaves out a last row that a kill has cut short. A row of CSV includes its header.
func rowsOf(format, text string) (rows []string) {
	if format == "json" {
		decoder := json.NewDecoder(strings.NewReader(text))
		_, err := decoder.Token()
		for err == nil && decoder.More() {
			var row json.RawMessage
			if err = decoder.Decode(&row); err == nil {
				rows = append(rows, string(row))
			}
		}
		return rows
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines[:len(lines)-1] {
		switch {
		case format == "jsonl":
			rows = append(rows, line)
		case format == "csv" && i > 0:
			rows = append(rows, lines[0]+": "+line)
		case format == "table" && i > 1:
			rows = append(rows, strings.Join(strings.Fields(line), " "))
		}
	}
	return rows
}

// rowsIn reads the files that match a pattern as one output.
func (d *draw) rowsIn(folder *harness.Folder, pattern string) (rows []string) {
	if d.sink.format == "parquet" {
		return rowsOf("jsonl", folder.Exec(d.binary, "sql", "SELECT * FROM t", "--table=t="+pattern).OK().Stdout)
	}
	for _, name := range matches(folder, pattern) {
		text := folder.Read(name)
		if strings.HasSuffix(name, ".gz") {
			reader, err := gzip.NewReader(strings.NewReader(text))
			require.NoError(d.t, err, name)
			unpacked, err := io.ReadAll(reader)
			require.NoError(d.t, err, name)
			text = string(unpacked)
		}
		rows = append(rows, rowsOf(d.sink.format, text)...)
	}
	return rows
}

func matches(folder *harness.Folder, pattern string) (names []string) {
	paths, _ := filepath.Glob(filepath.Join(folder.Path, pattern))
	for _, path := range paths {
		names = append(names, strings.TrimPrefix(path, folder.Path+"/"))
	}
	return names
}

func (d *draw) requireRows(output string, want, got []string) {
	for i := range min(len(want), len(got)) {
		if want[i] != got[i] {
			require.Equal(d.t, want[i], got[i], "%s, row %d", output, i+1)
		}
	}
	require.Equal(d.t, len(want), len(got), "the number of rows in %s", output)
}

// A transcript follows what the runs of a job print. Each must go on exactly where a stop left off, and may
// repeat rows only after a kill.
type transcript struct {
	want []string
	// The next run starts at a row from earliest to latest.
	earliest, latest int
}

// add reports whether a run's rows fit.
func (t *transcript) add(rows []string, wasKilled bool) bool {
	var starts []int
	for start := t.earliest; start <= min(t.latest, len(t.want)-len(rows)); start++ {
		if slices.Equal(rows, t.want[start:start+len(rows)]) {
			starts = append(starts, start)
		}
	}
	if starts == nil {
		return false
	}
	t.earliest = starts[0]
	if !wasKilled {
		t.earliest += len(rows)
	}
	t.latest = slices.Max(starts) + len(rows)
	return true
}
