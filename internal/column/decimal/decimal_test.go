package decimal_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/column/decimal"
)

func parse(t *testing.T, text string) decimal.Value {
	t.Helper()
	v, err := decimal.Parse(text)
	require.NoError(t, err, text)
	return v
}

func ratOf(text string) *big.Rat {
	r, _ := new(big.Rat).SetString(text)
	return r
}

// draw favours ties, and the edges of an int64.
func draw(r *rand.Rand) string {
	edges := []string{"0", "1", "5", "15", "9223372036854775807", "9223372036854775808", "4611686018427387904", "1000000000000000000", "18446744073709551615"}
	digits := edges[r.IntN(len(edges))]
	if r.IntN(3) > 0 {
		digits = ""
		for range 1 + r.IntN([]int{3, 19, 45}[r.IntN(3)]) {
			digits += strconv.Itoa(r.IntN(10))
		}
	}
	return []string{"", "-"}[r.IntN(2)] + digits + "e-" + strconv.Itoa(r.IntN([]int{1, 4, 30}[r.IntN(3)]))
}

func rounded(x *big.Rat, scale int, mode decimal.Mode) *big.Rat {
	unit := ratOf("1e" + strconv.Itoa(-scale))
	steps := new(big.Rat).Quo(x, unit)
	if mode == decimal.HalfUp {
		steps.Add(steps, big.NewRat(int64(x.Sign()), 2))
	}
	whole := new(big.Int).Quo(steps.Num(), steps.Denom())
	if !steps.IsInt() && (mode == decimal.Floor && x.Sign() < 0 || mode == decimal.Ceiling && x.Sign() > 0) {
		whole.Add(whole, big.NewInt(int64(x.Sign())))
	}
	return unit.Mul(unit, new(big.Rat).SetInt(whole))
}

func TestArithmeticAgreesWithFractions(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		left, right, scale := draw(r), draw(r), r.IntN(30)-5
		a, b, x, y := parse(t, left), parse(t, right), ratOf(left), ratOf(right)
		same := func(what string, want *big.Rat, scale int, got decimal.Value) {
			require.Equal(t, want.FloatString(max(scale, 0)), got.String(), "%s of %s and %s", what, left, right)
		}
		wider := max(a.Scale(), b.Scale())
		same("sum", new(big.Rat).Add(x, y), wider, a.Add(b))
		same("difference", new(big.Rat).Sub(x, y), wider, a.Sub(b))
		same("product", new(big.Rat).Mul(x, y), a.Scale()+b.Scale(), a.Mul(b))
		if y.Sign() != 0 {
			quotient := new(big.Rat).Quo(x, y)
			same("quotient", rounded(quotient, scale, decimal.HalfUp), scale, a.Quo(b, scale))
			whole := rounded(quotient, 0, decimal.Down)
			same("remainder", whole.Sub(x, whole.Mul(whole, y)), wider, a.Rem(b))
		}
		for _, mode := range []decimal.Mode{decimal.HalfUp, decimal.Down, decimal.Floor, decimal.Ceiling} {
			same("rounding", rounded(x, scale, mode), scale, a.Round(scale, mode))
		}
		places, _ := x.FloatPrec()
		same("reduction", x, places, a.Reduced())
		require.Equal(t, x.Cmp(y), a.Cmp(b), "%s and %s", left, right)
		require.Equal(t, len(new(big.Int).Abs(a.UnscaledBig()).String()), a.Precision(), left)
		nearest, _ := x.Float64()
		require.Equal(t, nearest, a.Float64(), left)

		whole := rounded(x, 0, decimal.Down).Num()
		signed, ok := a.Int64()
		require.Equal(t, whole.IsInt64(), ok && signed == whole.Int64(), left)
		unsigned, ok := a.Uint64()
		require.Equal(t, whole.IsUint64(), ok && unsigned == whole.Uint64(), left)

		precision := 1 + r.IntN(decimal.MaxPrecision256)
		want := rounded(x, scale, decimal.HalfUp)
		fits := new(big.Rat).Abs(want).Cmp(ratOf("1e"+strconv.Itoa(precision-scale))) < 0
		require.Equal(t, fits, a.Fits(precision, scale), left)
		wide, ok := a.To256(precision, scale)
		require.Equal(t, fits, ok)
		if fits {
			same("256 bits", want, scale, decimal.NewBig(wide.BigInt(), scale))
		}
		words := wide.Array()
		if fits && precision <= decimal.MaxPrecision {
			narrow := decimal128.New(int64(words[1]), words[0])
			same("128 bits", want, scale, decimal.From128(narrow, scale))
		}
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{"+1.50": "1.50", ".5": "0.5", "5.": "5", "-0.00": "0.00", "1.5E+3": "1500", "12e-4": "0.0012", "007": "7"} {
		require.Equal(t, want, parse(t, text).String())
	}
	for _, text := range []string{"", "-", ".", "e5", "1e", "1e+", "1.2.3", " 1", "1 ", "--1", "NaN", "0x10", "1_000", "1e1_0"} {
		_, err := decimal.Parse(text)
		require.ErrorContains(t, err, "not a decimal", text)
	}
	for _, text := range []string{"1e999999999", "1e-999999999", "1e" + strings.Repeat("9", 30)} {
		_, err := decimal.Parse(text)
		require.ErrorContains(t, err, "exponent", text)
	}
}

func TestFloats(t *testing.T) {
	for x, want := range map[float64]string{0.1: "0.1", 2.675: "2.675", -1e21: "-1000000000000000000000", 0: "0"} {
		v, ok := decimal.FromFloat(x)
		require.True(t, ok)
		require.Equal(t, want, v.String())
	}
	for _, x := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		_, ok := decimal.FromFloat(x)
		require.False(t, ok)
	}
	for text, want := range map[string]bool{
		"0.1": false, "0.30000000000000004": false, "-2.2250738585072014e-308": false, "1.50000000000000000000": false, "1.234567890123e+99999": false,
		"100000000000000000000": true, "0.123456789012345678": true, "9007199254740993.5": true,
	} {
		_, beyond := decimal.BeyondFloat(text)
		require.Equal(t, want, beyond, text)
	}
}

func TestTypes(t *testing.T) {
	require.Equal(t, arrow.DECIMAL128, decimal.Type(38, 2).ID())
	require.Equal(t, arrow.DECIMAL256, decimal.Type(39, 2).ID())
	require.Equal(t, "18446744073709551615", decimal.FromUint(math.MaxUint64).String())
}

func TestSmallNumbersAllocateNothing(t *testing.T) {
	require.Zero(t, testing.AllocsPerRun(10, func() {
		a, _ := decimal.Parse("1234.56")
		b := a.Mul(a).Sub(decimal.FromInt(7)).Quo(a, 6).Round(2, decimal.Floor).Rem(a)
		if _, ok := b.To256(10, 3); !ok || b.Cmp(a) > 0 || b.Float64() < 0 {
			t.Fail()
		}
	}))
}
