package columnar

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	arrow18 "github.com/apache/arrow-go/v18/arrow"
	array18 "github.com/apache/arrow-go/v18/arrow/array"
	ipc18 "github.com/apache/arrow-go/v18/arrow/ipc"
	memory18 "github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/stretchr/testify/require"
)

// The files below have parts of these lengths, whose rows count from 0.
var partRows = []int{20_000, 0, 1, 30_000, 1000}

func parquetInParts(t *testing.T) []byte {
	var content bytes.Buffer
	writer := file.NewParquetWriter(&content, group("schema", required, nil, number("v", required)).(*schema.GroupNode))
	var next int32
	for _, rows := range partRows {
		values := make([]int32, rows)
		for i := range values {
			values[i] = next
			next++
		}
		part, err := writer.AppendRowGroupChecked()
		require.NoError(t, err)
		leaf, err := part.NextColumn()
		require.NoError(t, err)
		_, err = numbers(values, nil, nil)(leaf)
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())
	return content.Bytes()
}

// arrowInParts has a column of words too, whose dictionary comes before the first record.
func arrowInParts(t *testing.T, asFile bool) []byte {
	words := &arrow18.DictionaryType{IndexType: arrow18.PrimitiveTypes.Int8, ValueType: arrow18.BinaryTypes.String}
	fields := arrow18.NewSchema([]arrow18.Field{{Name: "v", Type: arrow18.PrimitiveTypes.Int32}, {Name: "w", Type: words}}, nil)
	output, err := os.Create(filepath.Join(t.TempDir(), "in.arrow"))
	require.NoError(t, err)
	var writer interface {
		Write(arrow18.RecordBatch) error
		Close() error
	}
	if asFile {
		writer, err = ipc18.NewFileWriter(output, ipc18.WithSchema(fields))
		require.NoError(t, err)
	} else {
		writer = ipc18.NewWriter(output, ipc18.WithSchema(fields))
	}
	builder := array18.NewRecordBuilder(memory18.DefaultAllocator, fields)
	var next int32
	for _, rows := range partRows {
		for range rows {
			builder.Field(0).(*array18.Int32Builder).Append(next)
			require.NoError(t, builder.Field(1).AppendValueFromString("word"))
			next++
		}
		require.NoError(t, writer.Write(builder.NewRecordBatch()))
	}
	require.NoError(t, errors.Join(writer.Close(), output.Close()))
	content, err := os.ReadFile(output.Name())
	require.NoError(t, err)
	return content
}

type countedFile struct {
	*bytes.Reader
	read int
}

func (f *countedFile) ReadAt(to []byte, offset int64) (int, error) {
	n, err := f.Reader.ReadAt(to, offset)
	f.read += n
	return n, err
}

func TestSkipPassesWholePartsUnread(t *testing.T) {
	for form, content := range map[string][]byte{"parquet": parquetInParts(t), "file": arrowInParts(t, true), "stream": arrowInParts(t, false)} {
		for asked, want := range map[int64]int64{0: 0, 19_999: 0, 20_000: 20_000, 20_001: 20_001, 50_500: 50_001, 51_001: 51_001} {
			t.Run(fmt.Sprint(form, " ", asked), func(t *testing.T) {
				counted := &countedFile{Reader: bytes.NewReader(content)}
				data := io.NewSectionReader(counted, 0, counted.Size())
				reader, err := OpenIPC(data, nil)
				if form == "parquet" {
					reader, err = OpenParquet(data, data, 100, nil)
				}
				require.NoError(t, err)
				skipped, err := reader.Skip(asked)
				require.NoError(t, err)
				require.Equal(t, want, skipped.Rows)

				needed := []bool{true, true}[:reader.Schema().NumFields()]
				record, err := reader.Read(needed)
				for err == nil && record.NumRows() == 0 {
					record, err = reader.Read(needed)
				}
				if want > 50_000 {
					require.Less(t, counted.read, len(content)/10)
				}
				if want == 51_001 {
					require.ErrorIs(t, err, io.EOF)
					return
				}
				require.NoError(t, err)
				require.Equal(t, fmt.Sprint(want), record.Column(0).ValueStr(0))
				if form != "parquet" {
					require.Equal(t, "word", record.Column(1).ValueStr(0))
				}
			})
		}
	}
}
