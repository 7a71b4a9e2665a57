package timetext

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/transom/transom/internal/text/doubt"
)

// A digitLayout describes a layout whose times look like numbers, such as %Y%m%d. It is zero for any other.
type digitLayout struct {
	exists bool
	// whole and fraction count the digits before and after the point. whole is 0 if their number varies.
	whole, fraction int
	// losesZeros is set if a time may start with zeros, which a number does not keep.
	losesZeros bool
}

var directiveWidths = map[byte]int{'Y': 4, 'y': 2, 'm': 2, 'd': 2, 'e': 2, 'j': 3, 'H': 2, 'I': 2, 'M': 2, 'S': 2, 'f': 0, 's': 0}

func digitsOf(layout string) digitLayout {
	whole, fraction, hasPoint := strings.Cut(layout, ".")
	wholeWidth, varies, wholeIsDigits := widthOf(whole)
	fractionWidth, _, fractionIsDigits := widthOf(fraction)
	if whole == "" || !wholeIsDigits || !fractionIsDigits {
		return digitLayout{}
	}
	d := digitLayout{exists: true, fraction: fractionWidth}
	if hasPoint {
		d.fraction = max(1, fractionWidth)
	}
	if !varies {
		d.whole = wholeWidth
		d.losesZeros = !strings.HasPrefix(layout, "%Y") && !strings.HasPrefix(layout, "2006")
	}
	return d
}

// widthOf counts the digits that a part of a pattern or of a Go layout stands for.
func widthOf(layout string) (width int, varies, isDigits bool) {
	for layout != "" {
		c := layout[0]
		layout = layout[1:]
		if isDigit(c) {
			width++
			continue
		}
		unpadded := strings.HasPrefix(layout, "-")
		var letter byte
		letter, layout = cutDirective(layout)
		digits, known := directiveWidths[letter]
		if c != '%' || !known {
			return 0, false, false
		}
		width += digits
		varies = varies || digits == 0 || unpadded
	}
	return width, varies, true
}

// restoreZeros makes 01032024 of 1032024.
func (d digitLayout) restoreZeros(text string) string {
	if !d.losesZeros {
		return text
	}
	whole, _, _ := strings.Cut(text, ".")
	if whole == "" || len(whole) >= d.whole {
		return text
	}
	return strings.Repeat("0", d.whole-len(whole)) + text
}

// ReadsNumbers reports whether the layout is of digits alone.
func (s *Series) ReadsNumbers() bool { return s.digits.exists }

// InspectsNumber reports whether the next number must go through ReadNumber. If not, it is an epoch number.
func (s *Series) InspectsNumber() bool { return s.digits.exists || s.unit == 0 && !s.SawNumber }

// ReadNumber reads a number, written with a point and no exponent, if the layout describes it. Otherwise
// it reports that it is an epoch number.
func (s *Series) ReadNumber(number string) (t time.Time, isEpoch bool, err error) {
	whole, fraction, _ := strings.Cut(number, ".")
	fraction = strings.TrimRight(fraction, "0")
	switch {
	case !s.digits.exists:
		s.SawNumber = true
		s.doubtUnit(whole, fraction != "")
		return t, true, nil
	case s.digits.whole > 0 && len(whole) != s.digits.whole && isRecent(whole, cmp.Or(s.unit, time.Millisecond)):
		s.notes.Raise(doubt.Unit, "%s does not match %s %q, and is read as an epoch number; correct it, or drop that format", number, s.formatName(), s.Layout)
		return t, true, nil
	}
	fraction += strings.Repeat("0", max(0, s.digits.fraction-len(fraction)))
	if fraction != "" {
		whole += "." + fraction
	}
	t, err = s.Read(whole)
	return t, false, err
}

// isRecent reports whether a number is a time of the years 2001 to 2099 in some unit.
func isRecent(whole string, unit time.Duration) bool {
	ticks, _ := strconv.ParseFloat(whole, 64) // 0 is not recent
	seconds := ticks * unit.Seconds()
	return 1_000_000_000 <= seconds && seconds < 4_102_444_800
}

// compactPatterns have the usual ways to write a time as digits, by their number.
var compactPatterns = map[int]string{8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}

// compactPattern returns the pattern under which a number is a time of the years 1900 to 2099, or "".
func compactPattern(whole string) string {
	pattern := compactPatterns[len(whole)]
	if t, err := (Parser{Layout: pattern}).Parse(whole); err != nil || t.Year() < 1900 || t.Year() >= 2100 {
		return ""
	}
	return pattern
}

// doubtUnit is for the first number of a column that has no unit. Finer units than milliseconds need no
// warning, since their numbers are out of range.
func (s *Series) doubtUnit(whole string, hasFraction bool) {
	millis, _ := strconv.ParseInt(whole, 10, 64) // What fails looks like nothing.
	read := "the time " + whole + " is read as milliseconds, which is in " + time.UnixMilli(millis).UTC().Format("January 2006")
	// 1970 to 2099, as a spreadsheet counts
	const (
		firstDay = 25_569
		lastDay  = 73_050
	)
	switch pattern := compactPattern(whole); {
	case pattern != "" && isRecent(whole, time.Second):
		s.notes.Raise(doubt.Unit, "%s; if it is a date, give %s the pattern '%s', and if it is seconds, use %s", read, s.Settings.Format, pattern, s.Settings.Seconds())
	case pattern != "":
		s.notes.Raise(doubt.Unit, "%s; if it is a date, give %s the pattern '%s', and otherwise give %s", read, s.Settings.Format, pattern, s.Settings.Unit)
	case isRecent(whole, time.Second):
		s.notes.Raise(doubt.Unit, "%s; if it is seconds, use %s", read, s.Settings.Seconds())
	case hasFraction && firstDay <= millis && millis <= lastDay:
		s.notes.Raise(doubt.Unit, "%s; if it is a spreadsheet's day number, export that column as dates, and otherwise give %s", read, s.Settings.Unit)
	}
}
