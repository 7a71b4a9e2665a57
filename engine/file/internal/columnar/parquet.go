package columnar

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"

	"github.com/transom/transom/internal/columns"
)

// Arrow's reader of one column has some 32 kB of buffers, so a short record saves no memory. These
// let a small row group be read at once, and its readers dropped.
const (
	leastRecordRows     = 2048
	leastBytesPerColumn = 2 << 10
)

// A parquetReader reads one row group at a time and counts its rows, because Arrow v17 takes a
// page that it cannot read for the end of the data.
type parquetReader struct {
	file *pqarrow.FileReader
	// ahead is the same file, for measuring rows before they are read.
	ahead     *file.Reader
	schema    *arrow.Schema
	batchSize int

	// group is the next row group, and left the rows that the current one still owes.
	group   int
	left    int64
	readers []*pqarrow.ColumnReader
	sizes   *rowSizes
}

// OpenParquet reads a file's footer. The rows come from data, and unmetered has the same bytes.
func OpenParquet(data, unmetered parquet.ReaderAtSeeker, batchSize int) (_ Reader, err error) {
	properties := parquet.NewReaderProperties(memory.DefaultAllocator)
	properties.BufferedStreamEnabled = true // Otherwise each column of a row group is held whole.
	r := &parquetReader{batchSize: batchSize}
	r.ahead, err = file.NewParquetReader(unmetered, file.WithReadProps(properties))
	if err != nil {
		return nil, fmt.Errorf("it is not a whole Parquet file: %w", err)
	}
	raw, err := file.NewParquetReader(data, file.WithReadProps(properties), file.WithMetadata(r.ahead.MetaData()))
	if err != nil {
		return nil, err
	}
	r.file, err = pqarrow.NewFileReader(raw, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
	if err != nil {
		return nil, err
	}
	fields := make([]arrow.Field, len(r.file.Manifest.Fields))
	for i, field := range r.file.Manifest.Fields {
		fields[i] = *field.Field
		spellOutDictionaries(field)
	}
	r.schema = arrow.NewSchema(fields, nil)
	return r, nil
}

// spellOutDictionaries has a field read as plain values. Arrow would copy the whole dictionary for each record.
func spellOutDictionaries(field pqarrow.SchemaField) {
	if dictionary, ok := field.Field.Type.(*arrow.DictionaryType); ok {
		field.Field.Type = dictionary.ValueType
	}
	for _, child := range field.Children {
		spellOutDictionaries(child)
	}
}

// withDeclaredType gives a column back the dictionaries that are nested in its type.
func withDeclaredType(data arrow.ArrayData, declared arrow.DataType) (_ arrow.ArrayData, err error) {
	if dictionary, ok := declared.(*arrow.DictionaryType); ok {
		builder := array.NewDictionaryBuilder(memory.DefaultAllocator, dictionary)
		err := builder.AppendArray(array.MakeFromData(data))
		return builder.NewArray().Data(), err
	}
	if !columns.Holds(declared, arrow.DICTIONARY) {
		return data, nil
	}
	children := slices.Clone(data.Children())
	for i, field := range declared.(arrow.NestedType).Fields() {
		children[i], err = withDeclaredType(children[i], field.Type)
		if err != nil {
			return nil, err
		}
	}
	return array.NewData(declared, data.Len(), data.Buffers(), children, data.NullN(), data.Offset()), nil
}

func (r *parquetReader) Schema() *arrow.Schema { return r.schema }

func (r *parquetReader) Ended() bool { return r.left == 0 && r.group == r.ahead.NumRowGroups() }

func (r *parquetReader) Read(ctx context.Context, needed []bool) (arrow.Record, error) {
	if !slices.Contains(needed, true) { // Rows are counted by reading some column.
		needed = append([]bool{true}, needed[1:]...)
	}
	for r.left == 0 {
		if r.Ended() {
			return nil, io.EOF
		}
		if err := r.openGroup(needed); err != nil {
			return nil, err
		}
	}
	rows, err := r.sizes.next()
	if err != nil {
		return nil, r.damaged()
	}
	r.left -= int64(rows)
	arrays := slices.Repeat([]arrow.Array{array.NewNull(rows)}, len(needed))
	for i := range arrays {
		if !needed[i] {
			continue
		}
		arrays[i], err = r.readColumn(ctx, i, rows)
		if err != nil {
			return nil, err
		}
	}
	return columns.Record(columns.Names(r.schema), arrays, rows), nil
}

func (r *parquetReader) damaged() error {
	return fmt.Errorf("row group %d is damaged: it does not hold the rows that the footer counts", r.group)
}

func (r *parquetReader) readColumn(ctx context.Context, column, rows int) (_ arrow.Array, err error) {
	if r.readers[column] == nil {
		leaves := map[int]bool{}
		for _, leaf := range appendLeaves(nil, r.file.Manifest.Fields[column]) {
			leaves[leaf] = true
		}
		r.readers[column], err = r.file.GetFieldReader(ctx, column, leaves, []int{r.group - 1})
		if err != nil {
			return nil, err
		}
	}
	// The last read asks for one row more, to find a column that has too many.
	asked := int64(rows)
	if r.left == 0 {
		asked++
	}
	read, err := r.readers[column].NextBatch(asked)
	if err != nil || read.Len() != rows || len(read.Chunks()) != 1 {
		return nil, r.damaged()
	}
	if r.left == 0 {
		r.readers[column] = nil
	}
	declared := r.schema.Field(column).Type
	if declared.ID() == arrow.DICTIONARY {
		return read.Chunk(0), nil
	}
	data, err := withDeclaredType(read.Chunk(0).Data(), declared)
	if err != nil {
		return nil, err
	}
	return array.MakeFromData(data), nil
}

// unreadable lists the encodings that Arrow v17 reads wrongly.
var unreadable = []string{"BYTE_STREAM_SPLIT", "DELTA_BINARY_PACKED", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"}

func (r *parquetReader) openGroup(needed []bool) (err error) {
	var leaves []int
	for i, field := range r.file.Manifest.Fields {
		if needed[i] {
			leaves = appendLeaves(leaves, field)
		}
	}
	group := r.ahead.RowGroup(r.group)
	for _, leaf := range leaves {
		chunk, err := group.MetaData().ColumnChunk(leaf)
		if err != nil {
			return err
		}
		for _, encoding := range chunk.Encodings() {
			if slices.Contains(unreadable, encoding.String()) {
				return fmt.Errorf("the column %q has the encoding %s, which cannot be read; write the file again with its writer's default settings", chunk.PathInSchema(), encoding)
			}
		}
	}
	r.group++
	r.left = group.NumRows()
	if r.left < 0 {
		return r.damaged()
	}
	r.readers = make([]*pqarrow.ColumnReader, len(needed))
	rows := max(r.batchSize, leastRecordRows)
	bytes := max(columns.BatchBytes(rows, len(leaves)), int64(len(leaves))*leastBytesPerColumn)
	r.sizes, err = newRowSizes(group, leaves, rows, bytes)
	return err
}

func appendLeaves(leaves []int, field pqarrow.SchemaField) []int {
	if len(field.Children) == 0 {
		return append(leaves, field.ColIndex)
	}
	for _, child := range field.Children {
		leaves = appendLeaves(leaves, child)
	}
	return leaves
}
