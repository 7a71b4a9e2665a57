package scalar

import (
	"encoding/binary"
	"math"
	"time"
)

// A timestamp's Int is microseconds since the epoch, rounded down. Its Text is empty, or two bytes
// with the nanoseconds that remain. For a time too far off for that, Int is the least or greatest
// int64, and Text has the seconds and the nanoseconds. Times sort by Int and then by Text.
const (
	farthestSecond = math.MaxInt64/1_000_000 - 1
	remainderBytes = 2
	farBytes       = 12
	signBit        = 1 << 63
)

// remainders holds the Text of every timestamp that is not far off.
var remainders = func() string {
	var all []byte
	for nanos := range uint16(1000) {
		all = binary.BigEndian.AppendUint16(all, nanos)
	}
	return string(all)
}()

// OfTime returns a timestamp.
func OfTime(t time.Time) Value { return ofUnix(t.Unix(), int64(t.Nanosecond())) }

func ofUnix(seconds, nanos int64) Value {
	if seconds < -farthestSecond || seconds > farthestSecond {
		text := binary.BigEndian.AppendUint64(make([]byte, 0, farBytes), uint64(seconds)^signBit)
		text = binary.BigEndian.AppendUint32(text, uint32(nanos))
		return Value{Kind: Time, Int: math.MaxInt64 ^ seconds>>63, Text: string(text)}
	}
	v := Value{Kind: Time, Int: seconds*1_000_000 + nanos/1000}
	if rest := nanos % 1000; rest != 0 {
		v.Text = remainders[remainderBytes*rest:][:remainderBytes]
	}
	return v
}

// Time returns a timestamp, in UTC.
func (v Value) Time() time.Time { return time.Unix(v.unix()).UTC() }

func (v Value) unix() (seconds, nanos int64) {
	if len(v.Text) == farBytes {
		text := []byte(v.Text)
		return int64(binary.BigEndian.Uint64(text) ^ signBit), int64(binary.BigEndian.Uint32(text[8:]))
	}
	seconds, micros := floorDivide(v.Int, 1_000_000)
	nanos = 1000 * micros
	if len(v.Text) == remainderBytes {
		nanos += int64(v.Text[0])<<8 | int64(v.Text[1])
	}
	return seconds, nanos
}

// ofTicks returns the timestamp that lies some ticks after the epoch.
func ofTicks(ticks int64, tick time.Duration) Value {
	if tick == time.Millisecond && -farthestSecond < ticks && ticks < farthestSecond { // This spares the usual times a division.
		return Value{Kind: Time, Int: 1000 * ticks}
	}
	seconds, rest := floorDivide(ticks, int64(time.Second/tick))
	return ofUnix(seconds, rest*int64(tick))
}

// Ticks returns how many whole ticks a timestamp lies after the epoch, rounding down, or false if
// that does not fit. A tick divides a second, or is whole seconds.
func (v Value) Ticks(tick time.Duration) (int64, bool) {
	if tick == time.Microsecond && len(v.Text) != farBytes {
		return v.Int, true
	}
	seconds, nanos := v.unix()
	if tick >= time.Second {
		ticks, _ := floorDivide(seconds, int64(tick/time.Second))
		return ticks, true
	}
	perSecond := int64(time.Second / tick)
	ticks := seconds*perSecond + nanos/int64(tick)
	back, _ := floorDivide(ticks, perSecond)
	return ticks, back == seconds
}

func floorDivide(x, divisor int64) (quotient, rest int64) {
	quotient = x / divisor
	rest = x % divisor
	if rest < 0 {
		return quotient - 1, rest + divisor
	}
	return quotient, rest
}
