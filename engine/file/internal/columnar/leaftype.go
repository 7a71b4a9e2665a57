package columnar

import (
	"fmt"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/columns"
)

var timeUnits = map[schema.TimeUnitType]arrow.TimeUnit{
	schema.TimeUnitMillis: arrow.Millisecond,
	schema.TimeUnitMicros: arrow.Microsecond,
	schema.TimeUnitNanos:  arrow.Nanosecond,
}

// integerTypes has the signed type of each width, and the unsigned.
var integerTypes = map[int8][2]arrow.DataType{
	8:  {arrow.PrimitiveTypes.Int8, arrow.PrimitiveTypes.Uint8},
	16: {arrow.PrimitiveTypes.Int16, arrow.PrimitiveTypes.Uint16},
	32: {arrow.PrimitiveTypes.Int32, arrow.PrimitiveTypes.Uint32},
	64: {arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Uint64},
}

// leafType returns the type in which a leaf is read. The hint is the one that its writer had, or nil.
func leafType(leaf *schema.PrimitiveNode, hint arrow.DataType, how reading) arrow.DataType {
	t := logicalType(leaf.LogicalType(), how)
	if t == nil {
		t = physicalType(leaf, how)
	}
	switch hint := hint.(type) {
	case *arrow.TimestampType:
		stored, ok := t.(*arrow.TimestampType)
		if ok && stored.Unit == hint.Unit && stored.TimeZone != "" && hint.TimeZone != "" {
			return hint
		}
	case *arrow.Decimal256Type:
		if stored, ok := t.(*arrow.Decimal128Type); ok {
			return &arrow.Decimal256Type{Precision: stored.Precision, Scale: stored.Scale}
		}
	case *arrow.DurationType:
		if t.ID() == arrow.INT64 && how != former {
			return hint
		}
	case *arrow.LargeStringType:
		if t.ID() == arrow.BINARY {
			return arrow.BinaryTypes.String
		}
	case *arrow.StringType: // It may stand for the extension type of UUIDs.
		if t.ID() == arrow.FIXED_SIZE_BINARY && leaf.TypeLength() == uuidBytes && how != former {
			return hint
		}
	}
	return t
}

// logicalType returns nil if the physical type says all that is known.
func logicalType(logical schema.LogicalType, how reading) arrow.DataType {
	switch logical := logical.(type) {
	case schema.NullLogicalType:
		return arrow.Null
	case schema.StringLogicalType:
		return arrow.BinaryTypes.String
	case schema.EnumLogicalType, schema.JSONLogicalType, schema.UUIDLogicalType:
		if how != former {
			return arrow.BinaryTypes.String
		}
	case schema.IntervalLogicalType:
		if how != former {
			return arrow.FixedWidthTypes.MonthDayNanoInterval
		}
	case schema.Float16LogicalType:
		return arrow.FixedWidthTypes.Float16
	case schema.DateLogicalType:
		return arrow.FixedWidthTypes.Date32
	case schema.IntLogicalType:
		if logical.IsSigned() {
			return integerTypes[logical.BitWidth()][0]
		}
		return integerTypes[logical.BitWidth()][1]
	case schema.DecimalLogicalType:
		t := columns.DecimalType(logical.Precision(), logical.Scale())
		if t == nil {
			panic(fmt.Sprintf("a decimal of %d digits", logical.Precision()))
		}
		return t
	case schema.TimeLogicalType:
		if logical.TimeUnit() == schema.TimeUnitMillis {
			return arrow.FixedWidthTypes.Time32ms
		}
		return &arrow.Time64Type{Unit: timeUnits[logical.TimeUnit()]}
	case schema.TimestampLogicalType:
		t := &arrow.TimestampType{Unit: timeUnits[logical.TimeUnit()]}
		if logical.IsAdjustedToUTC() {
			t.TimeZone = "UTC"
		}
		return t
	}
	return nil
}

func physicalType(leaf *schema.PrimitiveNode, how reading) arrow.DataType {
	switch leaf.PhysicalType() {
	case parquet.Types.Boolean:
		return arrow.FixedWidthTypes.Boolean
	case parquet.Types.Int32:
		return arrow.PrimitiveTypes.Int32
	case parquet.Types.Int64:
		return arrow.PrimitiveTypes.Int64
	case parquet.Types.Float:
		return arrow.PrimitiveTypes.Float32
	case parquet.Types.Double:
		return arrow.PrimitiveTypes.Float64
	case parquet.Types.FixedLenByteArray:
		return &arrow.FixedSizeBinaryType{ByteWidth: leaf.TypeLength()}
	case parquet.Types.Int96:
		if how == far {
			return arrow.FixedWidthTypes.Timestamp_us
		}
		return arrow.FixedWidthTypes.Timestamp_ns
	}
	return arrow.BinaryTypes.Binary
}
