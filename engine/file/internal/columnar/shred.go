package columnar

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/internal/column/columns"
)

// A row group ends at whichever of these comes first.
const (
	rowGroupRows  = 128 << 10
	rowGroupBytes = 128 << 20
)

// A shredder writes records as Parquet, in which each leaf of a nested column is stored apart.
type shredder struct {
	file *file.Writer
	// group is nil between row groups. It holds so many rows and bytes.
	group    file.BufferedRowGroupWriter
	rows     int64
	bytes    int64
	nextLeaf int
}

// newShredder takes columns of the types that parquetType gives.
func newShredder(to io.Writer, s *arrow.Schema) (*shredder, error) {
	encoded, err := encodeSchema(s)
	if err != nil {
		return nil, err
	}
	root := parquetGroup("schema", s.Fields(), parquet.Repetitions.Required)
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy))
	writer, err := file.NewParquetWriterWithError(to, root, file.WithWriterProps(properties))
	if err != nil {
		return nil, err
	}
	return &shredder{file: writer}, writer.AppendKeyValueMetadata(arrowSchemaKey, encoded)
}

func (s *shredder) Close() error { return s.file.Close() }

func (s *shredder) Write(record arrow.Record) (err error) {
	for from := int64(0); from < record.NumRows(); {
		if s.group == nil || s.rows == rowGroupRows || s.bytes >= rowGroupBytes {
			s.group, err = s.file.AppendBufferedRowGroupChecked() // It ends the last one.
			if err != nil {
				return err
			}
			s.rows = 0
			s.bytes = 0
		}
		to := min(record.NumRows(), from+rowGroupRows-s.rows)
		if err := s.addRows(record.NewSlice(from, to)); err != nil {
			return err
		}
		from = to
	}
	return nil
}

func (s *shredder) addRows(record arrow.Record) error {
	s.rows += record.NumRows()
	s.bytes += columns.Size(record)
	s.nextLeaf = 0
	places := make([]place, record.NumRows())
	for i, column := range record.Columns() {
		for row := range places {
			places[row] = place{row: int32(row)}
		}
		if err := s.addOptional(column, places, 0); err != nil {
			return fmt.Errorf("column %q: %w", record.ColumnName(i), err)
		}
	}
	return nil
}

// A place is one entry of a leaf, as far as it has been followed down from the top-level column.
type place struct {
	// row is in the column that has been reached, or absent if the way ended in a null or an empty list.
	row                    int32
	definition, repetition int16
}

const absent = -1

// addOptional changes the places. The depth counts the lists around the column.
func (s *shredder) addOptional(column arrow.Array, places []place, depth int16) error {
	hasNulls := column.NullN() > 0
	for i, p := range places {
		if p.row == absent || hasNulls && columns.IsNull(column, int(p.row)) {
			places[i].row = absent
		} else {
			places[i].definition++
		}
	}
	return s.add(column, places, depth)
}

func (s *shredder) add(column arrow.Array, places []place, depth int16) error {
	switch c := column.(type) {
	case *array.Struct:
		for i := range c.NumField() {
			if err := s.addOptional(c.Field(i), slices.Clone(places), depth); err != nil {
				return err
			}
		}
		return nil
	case *array.Map:
		entries := elementPlaces(c, places, depth+1)
		return errors.Join(s.add(c.Keys(), entries, depth+1), s.addOptional(c.Items(), entries, depth+1))
	case *array.List:
		return s.addOptional(c.ListValues(), elementPlaces(c, places, depth+1), depth+1)
	}
	leaf, err := s.group.Column(s.nextLeaf)
	if err != nil {
		return err
	}
	s.nextLeaf++
	return addLeaf(leaf, column, places)
}

func elementPlaces(lists array.ListLike, places []place, depth int16) (elements []place) {
	for _, p := range places {
		var start, end int64
		if p.row != absent {
			start, end = lists.ValueOffsets(int(p.row))
		}
		if start == end {
			elements = append(elements, place{absent, p.definition, p.repetition})
		}
		for row := start; row < end; row++ {
			elements = append(elements, place{int32(row), p.definition + 1, p.repetition})
			p.repetition = depth
		}
	}
	return elements
}

func addLeaf(leaf file.ColumnChunkWriter, column arrow.Array, places []place) error {
	switch w := leaf.(type) {
	case *file.BooleanColumnChunkWriter:
		return addValues(w.WriteBatch, places, column.(*array.Boolean).Value)
	case *file.Int32ColumnChunkWriter:
		return addValues(w.WriteBatch, places, int32Reader(column))
	case *file.Int64ColumnChunkWriter:
		return addValues(w.WriteBatch, places, rawReader[int64, int64](column))
	case *file.Float32ColumnChunkWriter:
		return addValues(w.WriteBatch, places, column.(*array.Float32).Value)
	case *file.Float64ColumnChunkWriter:
		return addValues(w.WriteBatch, places, column.(*array.Float64).Value)
	case *file.ByteArrayColumnChunkWriter:
		texts := array.NewBinaryData(column.Data())
		return addValues(w.WriteBatch, places, func(row int) parquet.ByteArray { return texts.Value(row) })
	}
	if err := checkIntervals(column); err != nil {
		return err
	}
	return addValues(leaf.(*file.FixedLenByteArrayColumnChunkWriter).WriteBatch, places, fixedReader(column, leaf.Descr().TypeLength()))
}

func addValues[T any](write func(values []T, definitions, repetitions []int16) (int64, error), places []place, value func(row int) T) error {
	values := make([]T, 0, len(places))
	definitions := make([]int16, len(places))
	repetitions := make([]int16, len(places))
	for i, p := range places {
		definitions[i] = p.definition
		repetitions[i] = p.repetition
		if p.row != absent {
			values = append(values, value(int(p.row)))
		}
	}
	_, err := write(values, definitions, repetitions)
	return err
}

func int32Reader(column arrow.Array) func(row int) int32 {
	switch column.DataType().ID() {
	case arrow.NULL:
		return nil
	case arrow.INT8:
		return rawReader[int8, int32](column)
	case arrow.UINT8:
		return rawReader[uint8, int32](column)
	case arrow.INT16:
		return rawReader[int16, int32](column)
	case arrow.UINT16:
		return rawReader[uint16, int32](column)
	default:
		return rawReader[int32, int32](column)
	}
}

// rawReader reads the bits of any column whose values have the width of From.
func rawReader[From int8 | uint8 | int16 | uint16 | int32 | int64, To int32 | int64](column arrow.Array) func(row int) To {
	values := arrow.GetValues[From](column.Data(), 1)
	return func(row int) To { return To(values[row]) }
}

func fixedReader(column arrow.Array, length int) func(row int) parquet.FixedLenByteArray {
	width := column.DataType().(arrow.FixedWidthDataType).Bytes()
	isDecimal := arrow.IsDecimal(column.DataType().ID())
	intervals, isInterval := column.(*array.MonthDayNanoInterval)
	return func(row int) parquet.FixedLenByteArray {
		start := (column.Data().Offset() + row) * width
		value := slices.Clone(column.Data().Buffers()[1].Bytes()[start:][:length])
		if isDecimal {
			slices.Reverse(value)
		}
		if isInterval {
			binary.LittleEndian.PutUint32(value[8:], uint32(time.Duration(intervals.Value(row).Nanoseconds).Milliseconds()))
		}
		return value
	}
}

func checkIntervals(column arrow.Array) error {
	intervals, ok := column.(*array.MonthDayNanoInterval)
	if !ok {
		return nil
	}
	for row, interval := range intervals.MonthDayNanoIntervalValues() {
		rest := time.Duration(interval.Nanoseconds)
		isNegative := interval.Months < 0 || interval.Days < 0 || rest < 0
		if intervals.IsValid(row) && (isNegative || rest%time.Millisecond != 0 || rest.Milliseconds() > math.MaxUint32) {
			return fmt.Errorf("the intervals of Parquet are whole milliseconds and not negative, unlike %s; write Arrow instead", columns.DescribeCell(column, row))
		}
	}
	return nil
}
