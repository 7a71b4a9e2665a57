package columnar_test

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/tests/internal/harness"
)

// cell returns a record of one value, given as JSON.
func cell(t *testing.T, kind arrow.DataType, value string) arrow.Record {
	builder := array.NewBuilder(memory.DefaultAllocator, kind)
	switch {
	case value == "null":
		builder.AppendNull()
	case dynamic.Is(kind):
		builder.(*array.ExtensionBuilder).Builder.(*array.BinaryBuilder).AppendString(value)
	default:
		require.NoError(t, builder.UnmarshalJSON([]byte("["+value+"]")))
	}
	return columns.Record([]string{"v"}, []arrow.Array{builder.NewArray()}, 1)
}

// writeParts gives each record a part, and returns the warnings. If there is a resume, the output is opened again
// before each part with what that makes of its state.
func writeParts(t *testing.T, path string, resume func([]byte) []byte, records ...arrow.Record) (_ string, err error) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	var writer engine.Writer
	var log strings.Builder
	options := engine.SinkOptions{Checkpoints: true, Logger: slog.New(slog.NewTextHandler(&log, nil))}
	for _, record := range records {
		if writer != nil && resume != nil {
			writer, options.Resume = nil, resume(options.Resume)
		}
		if writer == nil {
			writer, err = file.Sink(path).Open(t.Context(), cell(t, arrow.Null, "null").Schema(), options)
			require.NoError(t, err)
		}
		require.NoError(t, writer.Write(t.Context(), record))
		options.Resume, err = writer.(engine.Checkpointer).Checkpoint()
		if err != nil {
			return log.String(), err
		}
	}
	return log.String(), writer.Commit()
}

// asFirstReleased takes from a state what the first release did not save.
func asFirstReleased(state []byte) []byte {
	return bytes.Replace(state, []byte(`"fixed_numbers":true,`), nil, 1)
}

func TestPartsOfTheFirstReleaseGoOnInTheirTypes(t *testing.T) {
	t.Parallel()
	types := arrow.PrimitiveTypes
	f := harness.NewFolder(t)
	write := func(name string, records ...arrow.Record) (string, error) {
		return writeParts(t, filepath.Join(f.Path, name, "out.parquet"), asFirstReleased, records...)
	}
	for name, records := range map[string][]arrow.Record{
		"decimal":  {cell(t, types.Float64, "0.5"), cell(t, &arrow.Decimal128Type{Precision: 38, Scale: 2}, `"0.10"`)},
		"float":    {cell(t, types.Float64, "0.5"), cell(t, types.Float32, "0.25")},
		"unsigned": {cell(t, types.Int64, "1"), cell(t, types.Uint64, "2")},
	} {
		warnings, err := write(name, records...)
		require.NoError(t, err, name)
		require.Empty(t, warnings, name)
	}
	require.Equal(t, "double [0.1]\ndouble [0.25]\nint64 [2]\n", python(f, `
for folder in ("decimal", "float", "unsigned"):
    column = pq.read_table(f"{folder}/out-000002.parquet")["v"]
    print(column.type, column.to_pylist())
`))
	huge := array.NewUint64Builder(memory.DefaultAllocator)
	huge.Append(1 << 63)
	_, err := write("huge", cell(t, types.Int64, "1"), columns.Record([]string{"v"}, []arrow.Array{huge.NewArray()}, 1))
	require.ErrorContains(t, err, "overflow: 9223372036854775808")

	warnings, err := write("widens", cell(t, types.Int64, "1"), cell(t, types.Int64, "2"), cell(t, types.Float64, "2.5"))
	require.NoError(t, err)
	require.Contains(t, warnings, "file.Column")
	require.ElementsMatch(t, []string{"1.0", "2.0", "2.5"}, query(f, "SELECT v FROM t", "widens").Column("v"))
}

func TestPartsKeepOneTypeOrSayWhyNot(t *testing.T) {
	t.Parallel()
	whole, fraction, untyped := arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Float64, dynamic.Type
	f := harness.NewFolder(t)
	for name, c := range map[string]struct {
		first, second    arrow.Record
		warning, refusal string
	}{
		"nulls":  {cell(t, untyped, "1"), cell(t, untyped, "null"), "", ""},
		"none":   {cell(t, columns.Timestamp, "0"), cell(t, arrow.Null, "null"), "", ""},
		"wholes": {cell(t, untyped, "1.5"), cell(t, untyped, "2"), "", ""},
		"texts":  {cell(t, untyped, `"a"`), cell(t, untyped, "2"), "", ""},
		"late":   {cell(t, arrow.Null, "null"), cell(t, arrow.BinaryTypes.String, `"a"`), "", ""},
		"widens": {cell(t, whole, "1"), cell(t, fraction, "1.5"), "", "float64 here and int64 in the parts before"},
		"grows":  {cell(t, untyped, "1"), cell(t, untyped, "1.5"), "float64 here and int64 in the parts before", ""},
		"typed":  {cell(t, arrow.Null, "null"), cell(t, whole, "1"), "int64 here and only nulls in the parts before", ""},
	} {
		for output, resume := range map[string]func([]byte) []byte{"a.parquet": nil, "b.parquet": bytes.Clone, "c.arrow.gz": bytes.Clone} {
			warnings, err := writeParts(t, filepath.Join(f.Path, name, output), resume, c.first, c.second)
			require.Contains(t, warnings, c.warning)
			require.Equal(t, c.warning != "", strings.Contains(warnings, "file.Column"), name)
			if c.refusal == "" {
				require.NoError(t, err, name)
				continue
			}
			require.ErrorContains(t, err, c.refusal)
			require.ErrorContains(t, err, "file.Column")
			require.NoFileExists(t, filepath.Join(f.Path, name, strings.Replace(output, ".", "-000002.", 1)))
		}
	}
	require.ElementsMatch(t, []string{"1.0", "1.5"}, query(f, "SELECT v FROM t", "grows/a-*").Column("v"))
	require.ElementsMatch(t, []string{"null", "1"}, query(f, "SELECT v FROM t", "typed/a-*", "--schema=v:int64").Column("v"))
	require.Equal(t, "[1, None]\n[1.5, 2.0]\n['a', '2']\n[None, 'a']\n", python(f, `
for folder in ("none", "nulls", "wholes", "texts", "late"):
    parts = [f"{folder}/{name}-00000{n}.parquet" for name in "ab" for n in (1, 2)]
    assert len({pq.read_schema(part).types[0] for part in parts}) == 1, folder
    if folder != "none":
        print(pq.read_table(parts[2:])["v"].to_pylist())
`))
}
