package gomap

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"math/big"
	"net/url"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/dynamic"
)

// A form is the way in which a column holds a type.
type form uint8

const (
	asKind form = iota // as any other number, string, slice, map or struct
	asTime
	asDuration
	asDecimal
	asText
	asJSON
)

// A scaled is shopspring's Decimal, or a type like it.
type scaled interface {
	Coefficient() *big.Int
	Exponent() int32
}

var (
	bigIntType = reflect.TypeFor[big.Int]()
	urlType    = reflect.TypeFor[url.URL]()
	numberType = reflect.TypeFor[json.Number]()
)

// has reports whether a variable of the type has the methods.
func has[Methods any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[Methods]())
}

// methods returns those of a value whose type has them.
func methods[Methods any](v reflect.Value) Methods {
	return addressable(v).Addr().Interface().(Methods)
}

func addressable(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v
	}
	variable := reflect.New(v.Type()).Elem()
	variable.Set(v)
	return variable
}

func isWellKnown(t reflect.Type, name string) bool {
	return t.Name() == name && t.PkgPath() == "google.golang.org/protobuf/types/known/"+strings.ToLower(name)+"pb"
}

var knownForms sync.Map

// ownForm returns the form of a type that no tag describes. Its marshalling methods count only if its kind
// says nothing: if it is bytes, or a struct with no exported field.
func ownForm(t reflect.Type) form {
	return remember(&knownForms, t, func() form {
		switch {
		case t.Kind() == reflect.Struct && timeType.ConvertibleTo(t), isWellKnown(t, "Timestamp"):
			return asTime
		case t == durationType, isWellKnown(t, "Duration"):
			return asDuration
		case t == urlType:
			return asText
		case !isOpaque(t):
			return asKind
		case t == bigIntType, has[scaled](t):
			return asDecimal
		case has[encoding.TextMarshaler](t) && (!isBytes(t) || has[encoding.TextUnmarshaler](t)):
			return asText
		case has[json.Marshaler](t):
			return asJSON
		}
		return asKind
	})
}

func isOpaque(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Slice, reflect.Array:
		return t.Elem().Kind() == reflect.Uint8
	case reflect.Struct:
		return len(fieldsOf(t)) == 0
	default:
		return false
	}
}

// options are what a field's tag asks for after the name. They reach through pointers, lists and a map's values.
type options struct {
	// wanted is asKind if the tag names no form.
	wanted           form
	nanos, nullable  bool
	precision, scale int
	// inJSON comes from no tag. It is set for the parts of a value that a cell holds as JSON, where bytes are base64.
	inJSON bool
}

var tagOption = regexp.MustCompile(`,\s*(\w+)(?:\((\d+),\s*(\d+)\))?`)

func parseOptions(tag string) (o options) {
	for _, option := range tagOption.FindAllStringSubmatch(tag, -1) {
		switch option[1] {
		case "text":
			o.wanted = asText
		case "json":
			o.wanted = asJSON
		case "nanos":
			o.nanos = true
		case "nullable":
			o.nullable = true
		case "decimal":
			// What is no number, or too large, fails check.
			o.wanted = asDecimal
			o.precision, _ = strconv.Atoi(option[2])
			o.scale, _ = strconv.Atoi(option[3])
		}
	}
	return o
}

// unwraps reports whether a type like sql.NullString has the column of its first field, as a pointer would.
func (o options) unwraps(t reflect.Type) bool { return o.nullable && isOptional(t) }

func (o options) formOf(t reflect.Type) form {
	switch {
	case t.Kind() == reflect.Pointer, o.unwraps(t):
		return asKind
	case o.wanted == asText && has[encoding.TextMarshaler](t):
		return asText
	case o.wanted == asJSON && t.Kind() != reflect.Interface:
		return asJSON
	}
	return ownForm(t)
}

// check refuses a tag that a type cannot follow.
func (o options) check(t reflect.Type, got form) error {
	switch {
	case o.wanted == asText && got != asText && t.Kind() != reflect.String:
		return fmt.Errorf("its tag asks for text, and the type %s has no method MarshalText", t)
	case o.wanted == asDecimal && got != asDecimal:
		return fmt.Errorf("its tag asks for a decimal, which the type %s is not; use decimal.Decimal or *big.Int", t)
	case o.wanted == asDecimal && (o.precision < max(1, o.scale) || o.precision > decimal.MaxPrecision256):
		return fmt.Errorf("its tag must give up to %d digits, and how many of them follow the point, as decimal(10,2) does", decimal.MaxPrecision256)
	case o.nanos && got != asTime && got != asDuration:
		return fmt.Errorf("its tag asks for nanoseconds, and the type %s is no time or duration", t)
	}
	return nil
}

// With no tag, a decimal has the type that Flink gives a BigDecimal, and an integer all the digits there are.
const (
	defaultPrecision = 38
	defaultScale     = 18
)

func (o options) typeOfForm(t reflect.Type, f form) arrow.DataType {
	unit := arrow.Microsecond
	if o.nanos {
		unit = arrow.Nanosecond
	}
	switch {
	case f == asTime:
		return &arrow.TimestampType{Unit: unit, TimeZone: "UTC"}
	case f == asDuration:
		return &arrow.DurationType{Unit: unit}
	case f == asText:
		return arrow.BinaryTypes.String
	case f == asJSON:
		return dynamic.Type
	case t == bigIntType:
		return decimal.Type(cmp.Or(o.precision, decimal.MaxPrecision256), o.scale)
	case o.wanted == asDecimal:
		return decimal.Type(o.precision, o.scale)
	}
	return decimal.Type(defaultPrecision, defaultScale)
}
