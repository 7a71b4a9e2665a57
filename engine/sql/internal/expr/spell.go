package expr

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/scalar"
)

// spell writes a term's values as Flink's cast to text does.
func spell(t term) term {
	if t.kind() == scalar.Text {
		return t
	}
	history := t.of.history(true, t.is(arrow.FLOAT64))
	bits := 64
	local := localClock(t)
	if t.is(arrow.FLOAT32) {
		bits = 32
	}
	return t.convert(textType, func(v scalar.Value) scalar.Value {
		switch {
		case v.Kind == scalar.Bool:
			return scalar.OfText(strings.ToUpper(v.String()))
		case v.Kind == scalar.Time && t.isDate():
			return scalar.OfText(v.Time().Format(time.DateOnly))
		case v.Kind == scalar.Time:
			return scalar.OfText(spellTime(local(v), t.digits))
		case v.Kind == scalar.Float, history.floated:
			return scalar.OfText(spellFloat(v.Float(), bits))
		}
		history.Differed = history.Differed || v.IsNumber() && !t.isDynamic()
		return scalar.OfText(v.String())
	})
}

// spellFloat follows Java, which writes 1.0E7 and 1.0E-4, and what lies between with no exponent.
func spellFloat(x float64, bits int) string {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return scalar.OfFloat(x).String()
	}
	if size := math.Abs(x); size == 0 || 1e-3 <= size && size < 1e7 {
		return withPoint(strconv.FormatFloat(x, 'f', -1, bits))
	}
	scientific := strconv.FormatFloat(x, 'e', -1, bits)
	if !strings.Contains(scientific, ".") { // The second digit is not always 0: the least double is 4.9E-324.
		scientific = strconv.FormatFloat(x, 'e', 1, bits)
	}
	digits, exponent, _ := strings.Cut(scientific, "e")
	power, _ := strconv.Atoi(exponent)
	return digits + "E" + strconv.Itoa(power)
}

func withPoint(digits string) string {
	if strings.Contains(digits, ".") {
		return digits
	}
	return digits + ".0"
}

// spellTime writes the given digits of the fraction, and any more that are not zero.
func spellTime(t time.Time, digits int) string {
	text := t.Format("2006-01-02 15:04:05.000000000")
	least := len(text) - nanoDigits + digits
	return strings.TrimSuffix(text[:least]+strings.TrimRight(text[least:], "0"), ".")
}
