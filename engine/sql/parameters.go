package sql

import (
	"encoding"
	"fmt"
	"math/big"
	"reflect"
	"time"

	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/scalar"
)

// A scaled is a decimal of the shopspring package.
type scaled interface {
	Coefficient() *big.Int
	Exponent() int32
}

func bind(parameters []any) ([]scalar.Value, error) {
	values := make([]scalar.Value, len(parameters))
	for i, parameter := range parameters {
		var ok bool
		if values[i], ok = valueOf(parameter); !ok {
			return nil, fmt.Errorf("parameter %d is the %T %[2]v; use nil, a bool, a number of up to %d digits, a string or a time.Time", i+1, parameter, decimal.MaxPrecision)
		}
	}
	return values, nil
}

func valueOf(parameter any) (scalar.Value, bool) {
	switch v := reflect.Indirect(reflect.ValueOf(parameter)); {
	case !v.IsValid():
		return scalar.Value{}, true
	case v.Type() == reflect.TypeFor[time.Time]():
		return scalar.OfTime(v.Interface().(time.Time)), true
	case v.Kind() == reflect.Bool:
		return scalar.OfBool(v.Bool()), true
	case v.Kind() == reflect.String:
		return scalar.OfText(v.String()), true
	case v.CanInt():
		return scalar.OfInt(v.Int()), true
	case v.CanUint():
		return scalar.OfUint(v.Uint()), true
	case v.CanFloat():
		return scalar.OfFloat(v.Float()), true
	}
	switch p := parameter.(type) {
	case *big.Int:
		return exactly(p, 0)
	case scaled:
		return exactly(p.Coefficient(), int(p.Exponent()))
	case encoding.TextMarshaler:
		text, err := p.MarshalText()
		return scalar.OfText(string(text)), err == nil
	}
	return scalar.Value{}, false
}

func exactly(digits *big.Int, exponent int) (scalar.Value, bool) {
	x, err := decimal.Parse(fmt.Sprintf("%de%d", digits, exponent))
	return scalar.OfDecimal(x), err == nil && max(x.Precision(), x.Scale()) <= decimal.MaxPrecision
}
