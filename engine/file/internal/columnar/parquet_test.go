package columnar

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	memory18 "github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/jsoncell"
)

var (
	required = parquet.Repetitions.Required
	optional = parquet.Repetitions.Optional
	many     = parquet.Repetitions.Repeated
)

func group(name string, repetition parquet.Repetition, logical schema.LogicalType, fields ...schema.Node) schema.Node {
	return schema.Must(schema.NewGroupNodeLogical(name, repetition, fields, logical, noID))
}

func list(inner schema.Node) schema.Node {
	return group("v", optional, schema.ListLogicalType{}, inner)
}

func number(name string, repetition parquet.Repetition) schema.Node {
	return schema.NewInt32Node(name, repetition, noID)
}

func binaryNode(logical schema.LogicalType, physical parquet.Type, length int) schema.Node {
	return schema.Must(schema.NewPrimitiveNodeLogical("v", required, logical, physical, length, noID))
}

// handMade returns a file of one column, each of whose leaves is filled alike.
func handMade(t *testing.T, column schema.Node, fill func(file.ColumnChunkWriter) (int64, error), options ...parquet.WriterProperty) []byte {
	var content bytes.Buffer
	root := group("schema", required, nil, column).(*schema.GroupNode)
	writer := file.NewParquetWriter(&content, root, file.WithWriterProps(parquet.NewWriterProperties(options...)))
	rows, err := writer.AppendRowGroupChecked()
	require.NoError(t, err)
	for range writer.NumColumns() {
		leaf, err := rows.NextColumn()
		require.NoError(t, err)
		_, err = fill(leaf)
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())
	return content.Bytes()
}

func numbers(values []int32, definitions, repetitions []int16) func(file.ColumnChunkWriter) (int64, error) {
	return func(leaf file.ColumnChunkWriter) (int64, error) {
		return leaf.(*file.Int32ColumnChunkWriter).WriteBatch(values, definitions, repetitions)
	}
}

func oneValue(value string) func(file.ColumnChunkWriter) (int64, error) {
	return func(leaf file.ColumnChunkWriter) (int64, error) {
		if fixed, ok := leaf.(*file.FixedLenByteArrayColumnChunkWriter); ok {
			return fixed.WriteBatch([]parquet.FixedLenByteArray{[]byte(value)}, nil, nil)
		}
		return leaf.(*file.ByteArrayColumnChunkWriter).WriteBatch([]parquet.ByteArray{[]byte(value)}, nil, nil)
	}
}

// readAll returns the values of a file's one column as JSON.
func readAll(content []byte, known Known) (string, error) {
	var cells []string
	err := Guard(func() error {
		data := io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
		reader, err := OpenParquet(data, data, 1, known)
		for err == nil {
			var record arrow.Record
			record, err = reader.Read([]bool{true})
			for row := 0; err == nil && row < int(record.NumRows()); row++ {
				cells = append(cells, string(jsoncell.Encoder(record.Column(0))(nil, row)))
			}
		}
		return err
	})
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return strings.Join(cells, " "), err
}

func requireValues(t *testing.T, want string, content []byte, known Known) {
	t.Helper()
	got, err := readAll(content, known)
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func TestListsOfOldWriters(t *testing.T) {
	oneLevel := numbers([]int32{1, 2}, []int16{2, 2, 1, 0}, []int16{0, 1, 0, 0})
	bare := numbers([]int32{1, 2}, []int16{1, 1, 0}, []int16{0, 1, 0})
	twoLevels := numbers([]int32{1, 2, 3}, []int16{3, 3, 3, 2, 1, 0}, []int16{0, 2, 1, 1, 0, 0})
	listOfLists := list(group("array", many, schema.ListLogicalType{}, number("array", many)))
	for _, c := range []struct {
		column schema.Node
		fill   func(file.ColumnChunkWriter) (int64, error)
		want   string
	}{
		{list(number("element", many)), oneLevel, "[1,2] [] null"},
		{list(group("bag", many, nil, number("item", required))), oneLevel, "[1,2] [] null"},
		{list(group("array", many, nil, number("n", required))), oneLevel, `[{"n":1},{"n":2}] [] null`},
		{list(group("v_tuple", many, nil, number("n", required))), oneLevel, `[{"n":1},{"n":2}] [] null`},
		{list(group("pair", many, nil, number("a", required), number("b", required))), oneLevel, `[{"a":1,"b":1},{"a":2,"b":2}] [] null`},
		{listOfLists, twoLevels, "[[1,2],[3],[]] [] null"},
		{list(group("array", many, nil, number("n", many))), twoLevels, `[{"n":[1,2]},{"n":[3]},{"n":[]}] [] null`},
		{number("v", many), bare, "[1,2] []"},
		{group("v", many, nil, number("n", required)), bare, `[{"n":1},{"n":2}] []`},
		{group("v", required, nil, number("n", required)), numbers([]int32{1}, nil, nil), `{"n":1}`},
		{group("v", optional, schema.MapLogicalType{}, group("map", many, nil, number("key", required))), oneLevel, "[1,2] [] null"},
	} {
		requireValues(t, c.want, handMade(t, c.column, c.fill), nil)
	}
	saved := Known{"v": "list<array: struct<array: list<item: int32, nullable>>, nullable>"}
	requireValues(t, `[{"array":[1,2]},{"array":[3]},{"array":[]}] [] null`, handMade(t, listOfLists, twoLevels), saved)
}

func TestLogicalTypesOfBytes(t *testing.T) {
	enum := handMade(t, binaryNode(schema.EnumLogicalType{}, parquet.Types.ByteArray, noLength), oneValue("red"))
	requireValues(t, `"red"`, enum, nil)
	requireValues(t, `"cmVk"`, enum, Known{"v": "binary"})

	decimal := binaryNode(schema.NewDecimalLogicalType(5, 2), parquet.Types.ByteArray, noLength)
	requireValues(t, "-0.02", handMade(t, decimal, oneValue("\xFE")), nil)
	requireValues(t, "-0.02", handMade(t, decimal, oneValue(strings.Repeat("\xFF", 20)+"\xFE")), nil)
	for value, want := range map[string]string{"": "no digits", strings.Repeat("\x01", 20): "more digits than its type"} {
		_, err := readAll(handMade(t, decimal, oneValue(value)), nil)
		require.ErrorContains(t, err, want)
	}
}

func TestAnUnknownLogicalTypeIsReadAsThePhysicalOne(t *testing.T) {
	content := handMade(t, binaryNode(schema.Float16LogicalType{}, parquet.Types.FixedLenByteArray, 2), oneValue("\x00\x3C"))
	requireValues(t, "1.0", content, nil)
	// In Thrift's compact form, these are an empty struct as the union's field 15, and as the unassigned 9.
	const float16 = "\xFC\x00\x00"
	const unassigned = "\x9C\x00\x00"
	require.Equal(t, 1, bytes.Count(content, []byte(float16)))
	requireValues(t, `"ADw="`, bytes.Replace(content, []byte(float16), []byte(unassigned), 1), nil)
}

func TestEncryptedFilesSaySo(t *testing.T) {
	const key = "0123456789abcdef"
	for _, options := range [][]parquet.EncryptOption{nil, {parquet.WithPlaintextFooter()}} {
		encryption := parquet.WithEncryptionProperties(parquet.NewFileEncryptionProperties(key, options...))
		_, err := readAll(handMade(t, number("v", required), numbers([]int32{1}, nil, nil), encryption), nil)
		require.ErrorContains(t, err, "is encrypted")
	}
}

func TestOlderCodecs(t *testing.T) {
	bare := handMade(t, number("v", required), numbers([]int32{1, 2}, nil, nil), parquet.WithCompression(compress.Codecs.Lz4))
	requireValues(t, "1 2", bare, nil)

	lz4, err := compress.GetCodec(compress.Codecs.Lz4)
	require.NoError(t, err)
	part := []byte(strings.Repeat("abc", 100))
	block := lz4.Encode(nil, part)
	framed := binary.BigEndian.AppendUint32(nil, uint32(len(part)))
	framed = append(binary.BigEndian.AppendUint32(framed, uint32(len(block))), block...)
	got, err := compress.Decode(lz4, make([]byte, 2*len(part)), slices.Repeat(framed, 2))
	require.NoError(t, err)
	require.Equal(t, slices.Repeat(part, 2), got)

	snappy, err := compress.GetCodec(compress.Codecs.Snappy)
	require.NoError(t, err)
	got, err = compress.Decode(snappy, nil, nil)
	require.NoError(t, err)
	require.Empty(t, got)
	_, err = compress.Decode(snappy, make([]byte, 1), nil)
	require.Error(t, err, "a page that should have bytes")
	require.Equal(t, []byte("\x03\x08abc"), snappy.Encode(nil, []byte("abc")))
	require.Implements(t, (*compress.StreamingCodec)(nil), snappy)
}

func TestADamagedPageNeverLosesRows(t *testing.T) {
	const rows = 40
	definitions := slices.Repeat([]int16{2, 2, 1}, rows/2)
	repetitions := slices.Repeat([]int16{0, 1, 0}, rows/2)
	column := list(group("pair", many, nil, number("a", required), number("b", required)))
	content := handMade(t, column, numbers(make([]int32, rows), definitions, repetitions),
		parquet.WithDataPageSize(1), parquet.WithBatchSize(15), parquet.WithDictionaryDefault(false), parquet.WithStats(false))
	footer := len(content) - 8 - int(binary.LittleEndian.Uint32(content[len(content)-8:]))
	refused := 0
	for at := range footer {
		damaged := slices.Clone(content)
		damaged[at] ^= 0x06
		got, err := readAll(damaged, nil)
		if err != nil {
			refused++
		} else {
			require.Len(t, strings.Fields(got), rows, "byte %d", at)
		}
	}
	require.Positive(t, refused)
	_, err := readAll(content[:len(content)-1], nil)
	require.ErrorContains(t, err, "not a whole Parquet file")
	_, err = readAll(slices.Concat(content[:footer], make([]byte, len(content)-8-footer), content[len(content)-8:]), nil)
	require.ErrorContains(t, err, "its footer is damaged")
}

func TestNullListsOfAFixedSize(t *testing.T) {
	var content bytes.Buffer
	root := group("schema", required, nil, list(number("element", many))).(*schema.GroupNode)
	writer := file.NewParquetWriter(&content, root)
	pairs := columns.Field("v", arrow.FixedSizeListOf(2, arrow.PrimitiveTypes.Int32))
	hint, err := encodeSchema(arrow.NewSchema([]arrow.Field{pairs}, nil))
	require.NoError(t, err)
	require.NoError(t, writer.AppendKeyValueMetadata(arrowSchemaKey, hint))
	rows, err := writer.AppendRowGroupChecked()
	require.NoError(t, err)
	leaf, err := rows.NextColumn()
	require.NoError(t, err)
	_, err = numbers([]int32{1, 2, 3, 4}, []int16{2, 2, 0, 2, 2}, []int16{0, 1, 0, 0, 1})(leaf)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	requireValues(t, "[1,2] null [3,4]", content.Bytes(), nil)
}

// pagesOf stands in for a chunk that starts with a dictionary.
type pagesOf struct {
	file.PageReader
	dictionary *file.DictionaryPage
}

func (p pagesOf) Page() file.Page { return p.dictionary }

func (p pagesOf) GetDictionaryPage() (*file.DictionaryPage, error) { return p.dictionary, nil }

func TestADictionaryBeforeDeltaPagesOfAFixedLengthGainsLengths(t *testing.T) {
	stored := file.NewDictionaryPage(memory18.NewBufferBytes([]byte("abcd")), 2, parquet.Encodings.Plain)
	pages := measuredPages{pagesOf{dictionary: stored}, 2}
	dictionary, err := pages.GetDictionaryPage()
	require.NoError(t, err)
	const want = "\x02\x00\x00\x00ab\x02\x00\x00\x00cd"
	require.Equal(t, want, string(dictionary.Data()))
	require.Equal(t, want, string(pages.Page().Data()))
	require.Error(t, decodeFixed(make([]byte, 2), []byte("abc")))
}
