package columnar

import (
	"bytes"
	"encoding/base64"
	"math/big"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/transom/transom/internal/column/columns"
)

const (
	noID          = -1
	noLength      = -1
	intervalBytes = 12
)

// parquetType replaces the plain types that Parquet lacks by ones that hold the same values.
func parquetType(t arrow.DataType) arrow.DataType {
	switch t := t.(type) {
	case *arrow.TimestampType:
		return &arrow.TimestampType{Unit: max(t.Unit, arrow.Millisecond), TimeZone: t.TimeZone}
	case *arrow.Time32Type:
		return arrow.FixedWidthTypes.Time32ms
	case *arrow.Date64Type:
		return arrow.FixedWidthTypes.Date32
	case arrow.DecimalType:
		if t.GetScale() < 0 || t.GetScale() > t.GetPrecision() {
			scale := max(t.GetScale(), 0)
			return columns.DecimalType(max(t.GetPrecision()-t.GetScale(), 0)+scale, scale)
		}
	}
	return columns.WithChildren(t, parquetType)
}

// parquetNode describes a column of a type that parquetType gave. It panics for any other.
func parquetNode(name string, t arrow.DataType, repetition parquet.Repetition) schema.Node {
	wrapped := func(logical schema.LogicalType, wrapper string, fields ...schema.Node) schema.Node {
		inner := schema.Must(schema.NewGroupNode(wrapper, parquet.Repetitions.Repeated, fields, noID))
		return schema.Must(schema.NewGroupNodeLogical(name, repetition, schema.FieldList{inner}, logical, noID))
	}
	switch t := t.(type) {
	case *arrow.StructType:
		return parquetGroup(name, t.Fields(), repetition)
	case *arrow.MapType:
		key := parquetNode("key", t.KeyType(), parquet.Repetitions.Required)
		return wrapped(schema.MapLogicalType{}, "key_value", key, parquetNode("value", t.ItemType(), parquet.Repetitions.Optional))
	case *arrow.ListType:
		return wrapped(schema.ListLogicalType{}, "list", parquetNode("element", t.Elem(), parquet.Repetitions.Optional))
	}
	physical, length, logical := parquetLeaf(t)
	return schema.Must(schema.NewPrimitiveNodeLogical(name, repetition, logical, physical, length, noID))
}

func parquetGroup(name string, fields []arrow.Field, repetition parquet.Repetition) *schema.GroupNode {
	nodes := make(schema.FieldList, len(fields))
	for i, field := range fields {
		nodes[i] = parquetNode(field.Name, field.Type, parquet.Repetitions.Optional)
	}
	return schema.MustGroup(schema.NewGroupNode(name, repetition, nodes, noID))
}

var parquetUnits = map[arrow.TimeUnit]schema.TimeUnitType{
	arrow.Millisecond: schema.TimeUnitMillis,
	arrow.Microsecond: schema.TimeUnitMicros,
	arrow.Nanosecond:  schema.TimeUnitNanos,
}

func parquetLeaf(t arrow.DataType) (physical parquet.Type, length int, logical schema.LogicalType) {
	types := parquet.Types
	switch t := t.(type) {
	case *arrow.NullType:
		return types.Int32, noLength, schema.NullLogicalType{}
	case *arrow.BooleanType:
		return types.Boolean, noLength, nil
	case *arrow.Float16Type:
		return types.FixedLenByteArray, t.Bytes(), schema.Float16LogicalType{}
	case *arrow.Float32Type:
		return types.Float, noLength, nil
	case *arrow.Float64Type:
		return types.Double, noLength, nil
	case *arrow.StringType:
		return types.ByteArray, noLength, schema.StringLogicalType{}
	case *arrow.BinaryType:
		return types.ByteArray, noLength, nil
	case *arrow.FixedSizeBinaryType:
		return types.FixedLenByteArray, t.ByteWidth, nil
	case arrow.DecimalType:
		return types.FixedLenByteArray, decimalBytes(t.GetPrecision()), schema.NewDecimalLogicalType(t.GetPrecision(), t.GetScale())
	case *arrow.Date32Type:
		return types.Int32, noLength, schema.DateLogicalType{}
	case *arrow.Time32Type:
		return types.Int32, noLength, schema.NewTimeLogicalType(false, parquetUnits[t.Unit])
	case *arrow.Time64Type:
		return types.Int64, noLength, schema.NewTimeLogicalType(false, parquetUnits[t.Unit])
	case *arrow.TimestampType:
		return types.Int64, noLength, schema.NewTimestampLogicalType(t.TimeZone != "", parquetUnits[t.Unit])
	case *arrow.DurationType:
		return types.Int64, noLength, nil
	case *arrow.MonthDayNanoIntervalType:
		return types.FixedLenByteArray, intervalBytes, schema.IntervalLogicalType{}
	}
	bits := t.(arrow.FixedWidthDataType).BitWidth()
	logical = schema.NewIntLogicalType(int8(bits), arrow.IsSignedInteger(t.ID()))
	if bits == 64 {
		return types.Int64, noLength, logical
	}
	return types.Int32, noLength, logical
}

// decimalBytes returns the fewest that hold so many digits and a sign.
func decimalBytes(precision int32) int {
	limit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(precision)), nil)
	return limit.BitLen()/8 + 1
}

// encodeSchema returns the value for arrowSchemaKey.
func encodeSchema(s *arrow.Schema) (string, error) {
	var stream bytes.Buffer
	err := ipc.NewWriter(&stream, ipc.WithSchema(s)).Close()
	return base64.StdEncoding.EncodeToString(stream.Bytes()), err
}
