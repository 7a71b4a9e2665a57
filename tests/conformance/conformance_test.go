package conformance_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

type flinkCase struct {
	API     string
	Columns [][2]string
	Time    string
	Bound   int64 `json:"out_of_orderness_ms"`
	Rows    [][]any

	Key    []string
	Window struct {
		Kind        string
		Size, Slide int64
		SizeMs      int64  `json:"size_ms"`
		SlideMs     int64  `json:"slide_ms"`
		OffsetMs    int64  `json:"offset_ms"`
		GapMs       int64  `json:"gap_ms"`
		GapColumn   string `json:"gap_column"`
	}
	Trigger *struct {
		Count      int64
		IntervalMs int64 `json:"interval_ms"`
		Purging    bool
	}
	Lateness       int64 `json:"allowed_lateness_ms"`
	Aggregate      string
	WindowFunction string `json:"window_function"`
	Late           [][]any

	Functions     map[string]string
	Query         string
	OutputColumns []string `json:"output_columns"`
	Expected      []any
}

// settings lists batch sizes and parallelisms. 0 is the default.
func settings() (all [][2]int) {
	if !harness.Full {
		return [][2]int{{1, 2}, {0, 0}}
	}
	for _, batch := range []int{1, 2, 0} {
		all = append(all, [2]int{batch, 1}, [2]int{batch, 2}, [2]int{batch, 5})
	}
	return all
}

func TestFlinksAnswers(t *testing.T) {
	paths, err := filepath.Glob("cases/*.json")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		c := harness.Lines[flinkCase](t, string(text))[0]
		for _, setting := range settings() {
			t.Run(fmt.Sprintf("%s/batch%d/parallelism%d", strings.TrimSuffix(filepath.Base(path), ".json"), setting[0], setting[1]), func(t *testing.T) {
				t.Parallel()
				folder, flags := c.prepare(t, setting)
				if c.API == "sql" {
					c.checkSQL(t, folder, flags)
				} else {
					c.checkStream(t, folder, flags)
				}
			})
		}
	}
}

func asJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func (c flinkCase) prepare(t *testing.T, setting [2]int) (*harness.Folder, []string) {
	var input strings.Builder
	for _, row := range c.Rows {
		var fields []string
		for i, value := range row {
			fields = append(fields, asJSON(c.Columns[i][0])+":"+asJSON(value))
		}
		input.WriteString("{" + strings.Join(fields, ",") + "}\n")
	}
	flags := []string{"--time", c.Time, fmt.Sprintf("--out-of-order=%dms", c.Bound)}
	for _, column := range c.Columns {
		flags = append(flags, "--schema", column[0]+":"+column[1])
	}
	for i, flag := range []string{"--batch-size", "--parallelism"} {
		if setting[i] > 0 {
			flags = append(flags, flag, fmt.Sprint(setting[i]))
		}
	}
	return harness.NewFolder(t, "in.jsonl", input.String()), flags
}

func target(file, class string) string {
	return filepath.Join(harness.Root(), "tests", "conformance", file) + ":" + class
}

func (c flinkCase) streamFlags() []string {
	w := c.Window
	flags := []string{
		"--key", strings.Join(c.Key, ","), "--agg", "result=" + target("functions.py", c.Aggregate), "--late", "late.jsonl",
		fmt.Sprintf("--offset=%dms", w.OffsetMs), fmt.Sprintf("--lateness=%dms", c.Lateness),
		"--window", map[string]string{
			"tumbling": fmt.Sprintf("tumbling:%dms", w.SizeMs), "sliding": fmt.Sprintf("sliding:%dms/%dms", w.SizeMs, w.SlideMs),
			"session": fmt.Sprintf("session:%dms", w.GapMs), "dynamic_session": "session:@" + w.GapColumn, "global": "global",
			"count": fmt.Sprintf("count:%d", w.Size), "count_sliding": fmt.Sprintf("count:%d/%d", w.Size, w.Slide),
		}[w.Kind],
	}
	if c.WindowFunction != "" {
		flags = append(flags, "--window-fn", target("functions.py", c.WindowFunction))
	}
	if c.Trigger == nil {
		return flags
	}
	if c.Trigger.Count > 0 {
		flags = append(flags, fmt.Sprintf("--trigger=count:%d", c.Trigger.Count))
	} else {
		flags = append(flags, fmt.Sprintf("--trigger=every:%dms", c.Trigger.IntervalMs))
	}
	return append(flags, fmt.Sprintf("--purge=%t", c.Trigger.Purging))
}

// canonical spells timestamps as epoch milliseconds, and each float in one way.
func canonical(value any) any {
	switch v := value.(type) {
	case string:
		if t, err := time.Parse(time.RFC3339, v); err == nil {
			return t.UnixMilli()
		}
	case json.Number:
		if x, err := v.Float64(); err == nil && strings.ContainsAny(string(v), ".eE") {
			return fmt.Sprint("float ", x)
		}
	case []any:
		copied := make([]any, len(v))
		for i := range v {
			copied[i] = canonical(v[i])
		}
		return copied
	case map[string]any:
		copied := map[string]any{}
		for key := range v {
			copied[key] = canonical(v[key])
		}
		return copied
	}
	return value
}

func pick(row map[string]any, names []string) (values []any) {
	for _, name := range names {
		values = append(values, row[name])
	}
	return values
}

func byKey(items []any) map[string][]string {
	grouped := map[string][]string{}
	for _, item := range items {
		var key any
		if firing, ok := item.(map[string]any); ok {
			key = firing["key"]
		} else {
			key = item.([]any)[0]
		}
		grouped[asJSON(key)] = append(grouped[asJSON(key)], asJSON(canonical(item)))
	}
	return grouped
}

func (c flinkCase) checkStream(t *testing.T, folder *harness.Folder, flags []string, overrides ...string) {
	outcome := folder.Transom(slices.Concat([]string{"run", "in.jsonl"}, flags, c.streamFlags(), overrides)...).OK()
	var got []any
	for _, row := range harness.Lines[map[string]any](t, outcome.Stdout) {
		if c.WindowFunction != "" {
			got = append(got, row["result"])
		} else {
			got = append(got, map[string]any{"key": pick(row, c.Key), "start": row["window_start"], "end": row["window_end"], "result": row["result"]})
		}
	}
	require.Equal(t, byKey(c.Expected), byKey(got))

	var names []string
	for _, column := range c.Columns {
		names = append(names, column[0])
	}
	late := [][]any{}
	for _, row := range harness.Lines[map[string]any](t, folder.Read("late.jsonl")) {
		late = append(late, pick(row, names))
	}
	require.Equal(t, asJSON(c.Late), asJSON(late))
	require.Regexp(t, fmt.Sprintf(`^%d rows in = .* \+ %d late`, len(c.Rows), len(c.Late)), outcome.Summary())
}

func (c flinkCase) checkSQL(t *testing.T, folder *harness.Folder, flags []string) {
	flags = append([]string{"sql", c.Query, "--table", "t=in.jsonl"}, flags...)
	for name, class := range c.Functions {
		flags = append(flags, "--udf", name+"="+target("table_functions.py", class))
	}
	var want, got, replayed, final []string
	ordered := false
	for _, expected := range c.Expected {
		op, row := expected.([]any)[0], asJSON(canonical(expected.([]any)[1:]))
		want, ordered = append(want, asJSON(canonical(expected))), ordered || op != "+I"
		if op == "+I" || op == "+U" {
			replayed = append(replayed, row)
		} else {
			replayed = slices.Delete(replayed, slices.Index(replayed, row), slices.Index(replayed, row)+1)
		}
	}
	for _, row := range harness.Lines[map[string]any](t, folder.Transom(append(flags, "--changelog")...).OK().Stdout) {
		require.Len(t, row, len(c.OutputColumns)+1)
		got = append(got, asJSON(canonical(pick(row, append([]string{"op"}, c.OutputColumns...)))))
	}
	if ordered {
		require.Equal(t, want, got)
	} else {
		require.ElementsMatch(t, want, got)
	}
	for _, row := range harness.Lines[map[string]any](t, folder.Transom(flags...).OK().Stdout) {
		final = append(final, asJSON(canonical(pick(row, c.OutputColumns))))
	}
	require.ElementsMatch(t, replayed, final)
}
