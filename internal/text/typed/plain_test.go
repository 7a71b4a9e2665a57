package typed

import (
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestPlainNumbersAgreeWithStrconv(t *testing.T) {
	isInt := regexp.MustCompile(`^-?(0|[1-9]\d{0,17})$`)
	isFloat := regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		row := make([]byte, 1+random.IntN(24))
		for i := range row {
			row[i] = byte('0' + random.IntN(10))
		}
		for range random.IntN(4) {
			const others = "--...,/: e\x00\x7f\x80\xb0\xff"
			row[random.IntN(len(row))] = others[random.IntN(len(others))]
		}
		cell := row[:random.IntN(len(row)+1)]
		text := string(cell)

		wantInt, _ := strconv.ParseInt(text, 10, 64)
		if got, ok := plainInt(cell); ok != isInt.MatchString(text) || ok && got != wantInt {
			t.Fatalf("the integer %q before %q is read as %d, %t", text, row[len(cell):], got, ok)
		}
		wantFloat, _ := strconv.ParseFloat(text, 64)
		isPlain := isFloat.MatchString(text) && len(strings.TrimPrefix(text, "-")) <= 15
		if got, ok := plainFloat(cell, '.'); ok != isPlain || ok && math.Float64bits(got) != math.Float64bits(wantFloat) {
			t.Fatalf("the float %q before %q is read as %g, %t", text, row[len(cell):], got, ok)
		}
	}
}
