package typed

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const (
	mostDecimalDigits = 38
	mostSecondDigits  = 9
)

var typeName = regexp.MustCompile(`^\s*(\w+)\s*(?:\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\))?\s*$`)

// kindsByName has each kind's name and its common synonyms.
var kindsByName = map[string]Kind{
	"bool": Bool, "boolean": Bool,
	"int64": Int, "int": Int, "integer": Int, "bigint": Int, "long": Int, "int32": Int,
	"uint64":  Uint,
	"float64": Float, "float": Float, "double": Float, "float32": Float,
	"decimal": Decimal, "numeric": Decimal, "dec": Decimal, "decimal128": Decimal,
	"string": Text, "str": Text, "text": Text, "varchar": Text,
	"timestamp": Timestamp, "datetime": Timestamp, "date": Timestamp,
	"json": JSON,
}

// ShapeNamed reads a declaration such as int64, decimal(10,2) or timestamp(9).
func ShapeNamed(name string) (Shape, error) {
	parts := typeName.FindStringSubmatch(strings.ToLower(name))
	if parts == nil || kindsByName[parts[1]] == Null {
		return Shape{}, fmt.Errorf("unknown type %q; use string, int64, uint64, float64, decimal(10,2), bool, timestamp, timestamp(9) or json", name)
	}
	shape := Shape{Kind: kindsByName[parts[1]], Sized: parts[2] != ""}
	// A number that is absent gives 0, and one that overflows the greatest int.
	first, _ := strconv.Atoi(parts[2])
	second, _ := strconv.Atoi(parts[3])
	switch {
	case shape.Kind == Decimal && !shape.Sized:
		shape.Precision = 10 // as in Flink
	case shape.Kind == Decimal:
		if first < 1 || first > mostDecimalDigits || second > first {
			return Shape{}, fmt.Errorf("the type %q needs from 1 to %d digits, and no more than those after the point, as in decimal(10,2)", name, mostDecimalDigits)
		}
		shape.Precision = first
		shape.Scale = second
	case shape.Kind == Timestamp && !shape.Sized:
		shape.Scale = 6
	case shape.Kind == Timestamp:
		if first > mostSecondDigits || parts[3] != "" {
			return Shape{}, fmt.Errorf("the type %q needs from 0 to %d digits of a second, as in timestamp(3)", name, mostSecondDigits)
		}
		shape.Scale = first
	case shape.Sized:
		return Shape{}, fmt.Errorf("the type %q takes no length or precision; write %s", name, parts[1])
	}
	return shape, nil
}
