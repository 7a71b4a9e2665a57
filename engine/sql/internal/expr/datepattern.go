package expr

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A datePattern writes a time as Java's DateTimeFormatter does in the locale en_US.
type datePattern []dateField

type dateField func(time.Time) string

func (p datePattern) format(t time.Time) string {
	var written strings.Builder
	for _, field := range p {
		written.WriteString(field(t))
	}
	return written.String()
}

func compileDatePattern(source string) (compiled datePattern, err error) {
	for source != "" {
		var field dateField
		switch symbol := source[0]; {
		case symbol == '\'':
			field, source, err = quotedField(source[1:])
		case 'a' <= symbol && symbol <= 'z', 'A' <= symbol && symbol <= 'Z', strings.IndexByte("[]{}#", symbol) >= 0:
			rest := strings.TrimLeft(source, source[:1])
			field, err = letterField(source[:len(source)-len(rest)])
			source = rest
		default:
			field = fixedField(source[:1])
			source = source[1:]
		}
		if err != nil {
			return nil, err
		}
		compiled = append(compiled, field)
	}
	return compiled, nil
}

func fixedField(text string) dateField { return func(time.Time) string { return text } }

// quotedField reads from after a quote. Two quotes stand for one, inside quotes or not.
func quotedField(source string) (field dateField, rest string, err error) {
	if rest, doubled := strings.CutPrefix(source, "'"); doubled {
		return fixedField("'"), rest, nil
	}
	var parts []string
	for more := true; more; {
		part, after, closed := strings.Cut(source, "'")
		if !closed {
			return nil, "", errors.New("a quote in the pattern is never closed")
		}
		parts = append(parts, part)
		source, more = strings.CutPrefix(after, "'")
	}
	return fixedField(strings.Join(parts, "'")), source, nil
}

// A dateLetter is a number, padded to as many digits as there are letters, or a name.
type dateLetter struct {
	number func(time.Time) int
	// digits is the most letters that give the number. More give the name: 3 cut short, 4 whole, 5 its initial.
	digits int
	name   func(time.Time) string
}

var dateLetters = func() map[byte]dateLetter {
	month := dateLetter{func(t time.Time) int { return int(t.Month()) }, 2, func(t time.Time) string { return t.Month().String() }}
	weekday := func(t time.Time) string { return t.Weekday().String() }
	return map[byte]dateLetter{
		'y': {number: func(t time.Time) int { return max(t.Year(), 1-t.Year()) }, digits: 19},
		'u': {number: time.Time.Year, digits: 19},
		'Y': {number: func(t time.Time) int { return endOfWeek(t).Year() }, digits: 19},
		'M': month, 'L': month,
		'Q': {number: quarterOf, digits: 2},
		'w': {number: func(t time.Time) int { return (endOfWeek(t).YearDay() + 6) / 7 }, digits: 2},
		'W': {number: func(t time.Time) int { return (t.Day() + 12 - int(t.Weekday())) / 7 }, digits: 1},
		'd': {number: time.Time.Day, digits: 2},
		'D': {number: time.Time.YearDay, digits: 3},
		'E': {name: weekday},
		'e': {func(t time.Time) int { return int(t.Weekday()) + 1 }, 2, weekday},
		'H': {number: time.Time.Hour, digits: 2},
		'k': {number: func(t time.Time) int { return (t.Hour()+23)%24 + 1 }, digits: 2},
		'K': {number: func(t time.Time) int { return t.Hour() % 12 }, digits: 2},
		'h': {number: func(t time.Time) int { return (t.Hour()+11)%12 + 1 }, digits: 2},
		'm': {number: time.Time.Minute, digits: 2},
		's': {number: time.Time.Second, digits: 2},
	}
}()

// endOfWeek returns the Saturday. The first week of a year is the one with its first day.
func endOfWeek(t time.Time) time.Time { return t.AddDate(0, 0, int(time.Saturday-t.Weekday())) }

// letterField takes a run of one letter.
func letterField(run string) (dateField, error) {
	letter := dateLetters[run[0]]
	count := len(run)
	switch {
	case run == "yy" || run == "uu" || run == "YY":
		return func(t time.Time) string { return padded(letter.number(t)%100, count) }, nil
	case count <= letter.digits:
		return func(t time.Time) string { return padded(letter.number(t), count) }, nil
	case letter.name != nil && count <= 3:
		return func(t time.Time) string { return letter.name(t)[:3] }, nil
	case letter.name != nil && count == 4:
		return letter.name, nil
	case letter.name != nil && count == 5:
		return func(t time.Time) string { return letter.name(t)[:1] }, nil
	case run[0] == 'S' && count <= nanoDigits:
		return func(t time.Time) string { return padded(t.Nanosecond(), nanoDigits)[:count] }, nil
	case run == "a":
		return func(t time.Time) string { return t.Format("PM") }, nil
	case run == "QQQ":
		return func(t time.Time) string { return fmt.Sprint("Q", quarterOf(t)) }, nil
	}
	return nil, fmt.Errorf("a pattern cannot have %q; its letters are y u Y Q M L w W d D E e a H k K h m s S, and other text goes in quotes, as in 'yyyy-MM-dd''T''HH:mm'", run)
}

func padded(number, digits int) string {
	if number < 0 {
		return "-" + padded(-number, digits)
	}
	written := strconv.Itoa(number)
	return strings.Repeat("0", max(0, digits-len(written))) + written
}
