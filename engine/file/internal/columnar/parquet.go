package columnar

import (
	"fmt"
	"io"
	"slices"

	memory18 "github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/internal/column/columns"
)

// Arrow's reader of one column has some 32 kB of buffers, so a short record saves no memory. These
// let a small row group be read at once, and its readers dropped.
const (
	leastRecordRows     = 2048
	leastBytesPerColumn = 2 << 10
)

// A parquetReader reads one row group at a time, and holds each column to the rows that the footer counts.
type parquetReader struct {
	file *file.Reader
	// ahead is the same file, for measuring rows before they are read.
	ahead     *file.Reader
	columns   []*node
	schema    *arrow.Schema
	batchSize int

	// group is the next row group, and left the rows that the current one still owes.
	group int
	left  int64
	// leaves has the readers that are open, by their positions.
	leaves map[int]*leafReader
	sizes  *rowSizes
}

// OpenParquet reads a file's footer. The rows come from data, and unmetered has the same bytes.
func OpenParquet(data, unmetered *io.SectionReader, batchSize int, known Known) (Reader, error) {
	footer, err := readFooter(unmetered)
	if err != nil {
		return nil, err
	}
	properties := parquet.NewReaderProperties(memory18.DefaultAllocator)
	properties.BufferedStreamEnabled = true // Otherwise each column of a row group is held whole.
	properties.MaxCompressedPageSize = data.Size()
	properties.MaxUncompressedPageSize = largestBuffer
	r := &parquetReader{batchSize: batchSize, leaves: map[int]*leafReader{}}
	// With the footer given, these read nothing and cannot fail.
	r.file, _ = file.NewParquetReader(data, file.WithReadProps(properties), file.WithMetadata(footer))
	r.ahead, _ = file.NewParquetReader(unmetered, file.WithReadProps(properties), file.WithMetadata(footer))
	var fields []arrow.Field
	firstLeaf := 0
	for i, hint := range writersTypes(footer) {
		column, field := r.plant(i, firstLeaf, hint, known)
		if field.Type.ID() == arrow.STRING && footer.Schema.Column(firstLeaf).PhysicalType() == parquet.Types.FixedLenByteArray {
			field = markUUIDs(field)
		}
		firstLeaf += len(column.appendLeaves(nil))
		r.columns = append(r.columns, column)
		fields = append(fields, field)
	}
	r.schema = arrow.NewSchema(fields, nil)
	return r, nil
}

// plant chooses how a column is read.
func (r *parquetReader) plant(position, firstLeaf int, hint arrow.DataType, known Known) (*node, arrow.Field) {
	stored := r.file.MetaData().Schema
	top := stored.Root().Field(position)
	as := func(how reading) (*node, arrow.Field) {
		column := (&planter{how: how, nextLeaf: firstLeaf}).field(top, file.LevelInfo{NullSlotUsage: 1}, hint)
		return column, columns.Field(top.Name(), column.dataType)
	}
	column, field := as(usual)
	if known.has(field.Name, field.Type) {
		return column, field
	}
	if _, isKnown := known[field.Name]; isKnown {
		for _, how := range []reading{former, far} {
			if column, field := as(how); known.has(field.Name, field.Type) {
				return column, field
			}
		}
	}
	for _, leaf := range column.appendLeaves(nil) {
		if stored.Column(leaf.leaf).PhysicalType() == parquet.Types.Int96 && hasFarTimes(r.ahead, leaf.leaf) {
			column, field = as(far)
			return column, columns.Far(field)
		}
	}
	return column, field
}

func (r *parquetReader) Schema() *arrow.Schema { return r.schema }

func (r *parquetReader) Ended() bool { return r.left == 0 && r.group == r.file.NumRowGroups() }

func (r *parquetReader) Skip(rows int64) (skipped Skipped, _ error) {
	for _, group := range r.file.MetaData().RowGroups {
		if group.NumRows < 0 || group.NumRows > rows-skipped.Rows {
			break
		}
		r.group++
		skipped.Rows += group.NumRows
		for _, chunk := range group.Columns {
			if chunk.IsSetMetaData() {
				skipped.Bytes += chunk.MetaData.TotalCompressedSize
			}
		}
	}
	return skipped, nil
}

func (r *parquetReader) Read(needed []bool) (arrow.Record, error) {
	if len(needed) > 0 && !slices.Contains(needed, true) { // Rows are counted by reading some column.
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
		return nil, r.damaged(err)
	}
	r.left -= int64(rows)
	arrays := slices.Repeat([]arrow.Array{array.NewNull(rows)}, len(needed))
	for i := range arrays {
		if !needed[i] {
			continue
		}
		arrays[i], err = r.readColumn(r.columns[i], rows)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", r.schema.Field(i).Name, err)
		}
	}
	return columns.Record(columns.Names(r.schema), arrays, rows), nil
}

func (r *parquetReader) damaged(err error) error {
	return fmt.Errorf("row group %d is damaged: %s", r.group, err.Error()) // It may be io.EOF, which would end the file.
}

func (r *parquetReader) readColumn(column *node, rows int) (_ arrow.Array, err error) {
	for _, leaf := range column.appendLeaves(nil) {
		if r.leaves[leaf.leaf] == nil {
			r.leaves[leaf.leaf], err = openLeaf(r.file.RowGroup(r.group-1), leaf, r.file.BufferPool())
			if err != nil {
				return nil, err
			}
		}
		if err := r.leaves[leaf.leaf].load(rows, r.left == 0); err != nil {
			return nil, r.damaged(err)
		}
	}
	data, err := assemble(column, r.leaves)
	if err != nil {
		return nil, err
	}
	if r.left == 0 {
		for _, leaf := range column.appendLeaves(nil) {
			delete(r.leaves, leaf.leaf)
		}
	}
	return array.MakeFromData(data), nil
}

func (r *parquetReader) openGroup(needed []bool) (err error) {
	chunks := r.file.MetaData().RowGroups[r.group].Columns
	var leaves []int
	for i, column := range r.columns {
		if !needed[i] {
			continue
		}
		for _, leaf := range column.appendLeaves(nil) {
			if chunks[leaf.leaf].IsSetCryptoMetadata() {
				return fmt.Errorf("the column %q is encrypted; %s", r.schema.Field(i).Name, decryptAdvice)
			}
			leaves = append(leaves, leaf.leaf)
		}
	}
	group := r.ahead.RowGroup(r.group)
	r.group++
	r.left = group.NumRows()
	if r.left < 0 {
		return r.damaged(errRowCount)
	}
	rows := max(r.batchSize, leastRecordRows)
	bytes := max(columns.BatchBytes(rows, len(leaves)), int64(len(leaves))*leastBytesPerColumn)
	r.sizes, err = newRowSizes(group, leaves, rows, bytes)
	return err
}
