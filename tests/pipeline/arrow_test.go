package pipeline_test

import (
	"context"
	"io"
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
	"github.com/transom/transom/engine/sql"
)

func TestDictionariesAndViewsOfACallersRecordsKeepTheirValues(t *testing.T) {
	words := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}
	const (
		lists  = `["unused"] ["b",null,"more-than-twelve-bytes"] null ["c","b"]`
		fields = `{"w":"unused"} {"w":"more-than-twelve-bytes"} {"w":null} {"w":"c"}`
	)
	// The first value is sliced off. The others come back as they are, unless want says otherwise.
	for name, c := range map[string]struct {
		of           arrow.DataType
		values, want string
	}{
		"a list of words":   {arrow.ListOf(words), lists, ""},
		"a list of views":   {arrow.ListOf(arrow.BinaryTypes.StringView), lists, ""},
		"a struct of words": {arrow.StructOf(arrow.Field{Name: "w", Type: words, Nullable: true}), fields, ""},
		"a struct of views": {arrow.StructOf(arrow.Field{Name: "w", Type: arrow.BinaryTypes.StringView, Nullable: true}), fields, ""},
		"a map of words":    {arrow.MapOf(arrow.BinaryTypes.String, words), `[{"key":"x","value":"unused"}] [{"key":"y","value":"b"}] [] [{"key":"z","value":"c"}]`, `{"y":"b"} {} {"z":"c"}`},
		"views of bytes":    {arrow.BinaryTypes.BinaryView, `"AA==" "bW9yZSB0aGFuIHR3ZWx2ZSBieXRlcw==" null "AQI="`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			values := strings.Fields(c.values)
			record := allButTheFirst(t, c.of, values)
			values = values[1:]
			if c.want != "" {
				values = strings.Fields(c.want)
			}
			want := `{"v":` + strings.Join(values, "}\n"+`{"v":`) + "}\n"
			require.Equal(t, want, asJSON(t, engine.From(engine.Records(record))))

			// A sort holds the rows, and joins those of different batches.
			sorted := sql.NewCatalog().Table("t", engine.From(engine.Records(record, record))).Query("SELECT v, 1 AS c FROM t ORDER BY c")
			require.Equal(t, want+want, asJSON(t, sorted.Final().Select("v")))
		})
	}
}

// oneBatch is a user's source, whose record the engine takes as it is.
type oneBatch struct {
	record arrow.Record
	given  bool
}

func (s *oneBatch) Open(context.Context, engine.SourceOptions) ([]engine.Split, error) {
	return []engine.Split{s}, nil
}

func (*oneBatch) Name() string                                    { return "one batch" }
func (*oneBatch) Close() error                                    { return nil }
func (s *oneBatch) Schema(context.Context) (*arrow.Schema, error) { return s.record.Schema(), nil }

func (s *oneBatch) Next(context.Context) (engine.Batch, error) {
	if s.given {
		return engine.Batch{}, io.EOF
	}
	s.given = true
	return engine.Batch{Record: s.record}, nil
}

func TestAUnionIsWrittenAsItsMember(t *testing.T) {
	members := []arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Int64, Nullable: true}, {Name: "s", Type: arrow.BinaryTypes.String, Nullable: true}}
	codes := []arrow.UnionTypeCode{3, 7}
	for _, of := range []arrow.DataType{arrow.DenseUnionOf(members, codes), arrow.SparseUnionOf(members, codes)} {
		record := allButTheFirst(t, of, []string{`[3,0]`, `[7,"a"]`, `[3,1]`, `[7,"b"]`})
		require.Equal(t, `{"v":"a"}`+"\n"+`{"v":1}`+"\n"+`{"v":"b"}`+"\n", asJSON(t, engine.From(&oneBatch{record: record})), of)
	}
}

// allButTheFirst returns a slice of a record that has some JSON values in the column v.
func allButTheFirst(t *testing.T, of arrow.DataType, values []string) arrow.Record {
	column, _, err := array.FromJSON(memory.DefaultAllocator, of, strings.NewReader("["+strings.Join(values, ",")+"]"))
	require.NoError(t, err)
	schema, rows := arrow.NewSchema([]arrow.Field{{Name: "v", Type: of, Nullable: true}}, nil), int64(len(values))
	return array.NewRecord(schema, []arrow.Array{column}, rows).NewSlice(1, rows)
}

func asJSON(t *testing.T, stream engine.Stream) string {
	path := filepath.Join(t.TempDir(), "out.jsonl")
	require.NoError(t, stream.To(file.Sink(path)).Run(t.Context(), engine.BatchSize(3)))
	written, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(written)
}
