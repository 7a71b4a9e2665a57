package timetext

import "time"

// Append writes t in RFC 3339 with its zone and milliseconds, and finer digits when it has some.
func Append(dst []byte, t time.Time) []byte {
	// RFC 3339 has no room for the seconds that some offsets had before standard time.
	if _, offset := t.Zone(); offset%60 != 0 {
		t = t.UTC()
	}
	// The standard library is several times faster for this layout than for one with a fraction.
	var buffer [48]byte
	text := t.AppendFormat(buffer[:0], time.RFC3339)
	zone := len(text) - len("+00:00")
	if text[len(text)-1] == 'Z' {
		zone = len(text) - 1
	}
	return append(AppendFraction(append(dst, text[:zone]...), t.Nanosecond()), text[zone:]...)
}

// AppendFraction writes a point and three, six or nine digits: the fewest that hold nanos.
func AppendFraction(dst []byte, nanos int) []byte {
	dst = append(dst, '.')
	for unit := 1_000_000; ; unit /= 1000 {
		group := nanos / unit
		dst = append(dst, byte('0'+group/100), byte('0'+group/10%10), byte('0'+group%10))
		nanos %= unit
		if nanos == 0 {
			return dst
		}
	}
}
