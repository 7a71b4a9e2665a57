package expr

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/transom/transom/internal/column/scalar"
)

var (
	text        = []scalar.Kind{scalar.Text}
	textAndInts = []scalar.Kind{scalar.Text, scalar.Int}
)

func texts() map[string]function {
	toText := func(least, most int, kinds []scalar.Kind, compute func(v []scalar.Value) string) function {
		return strict(least, most, textType, kinds, func(v []scalar.Value) scalar.Value { return scalar.OfText(compute(v)) })
	}
	edit := func(change func(string) string) function {
		return toText(1, 1, text, func(v []scalar.Value) string { return change(v[0].Text) })
	}
	length := strict(1, 1, intType, text, func(v []scalar.Value) scalar.Value { return scalar.OfInt(characters(v[0].Text)) })
	substring := strict(2, 3, textType, textAndInts, substring)
	concatenation := function{1, -1, concatenate}
	return map[string]function{
		"UPPER": changeCase(strings.ToUpper, cases.Upper), "LOWER": changeCase(strings.ToLower, cases.Lower),
		"TRIM":    edit(func(s string) string { return strings.Trim(s, " ") }),
		"LTRIM":   edit(func(s string) string { return strings.TrimLeft(s, " ") }),
		"RTRIM":   edit(func(s string) string { return strings.TrimRight(s, " ") }),
		"REVERSE": edit(reverse),
		"LENGTH":  length, "CHAR_LENGTH": length, "CHARACTER_LENGTH": length,
		"SUBSTRING": substring, "SUBSTR": substring, "CONCAT": concatenation, "||": concatenation, "CONCAT_WS": {2, -1, join},
		"LEFT": toText(2, 2, textAndInts, func(v []scalar.Value) string { return v[0].Text[:offsetOf(v[0].Text, v[1].Int)] }),
		"RIGHT": toText(2, 2, textAndInts, func(v []scalar.Value) string {
			return v[0].Text[offsetOf(v[0].Text, characters(v[0].Text)-max(v[1].Int, 0)):]
		}),
		"REPLACE": toText(3, 3, text, func(v []scalar.Value) string { return strings.ReplaceAll(v[0].Text, v[1].Text, v[2].Text) }),
		"LOCATE": strict(2, 2, intType, text, func(v []scalar.Value) scalar.Value {
			if before, _, found := strings.Cut(v[1].Text, v[0].Text); found {
				return scalar.OfInt(characters(before) + 1)
			}
			return scalar.OfInt(0)
		}),
		"SPLIT_INDEX": strict(3, 3, textType, []scalar.Kind{scalar.Text, scalar.Text, scalar.Int}, splitIndex),
	}
}

// changeCase follows Unicode's full rules, as Java does: ß becomes SS.
func changeCase(ascii func(string) string, full func(language.Tag, ...cases.Option) cases.Caser) function {
	return function{1, 1, func(call site, args []term) term {
		caser := full(language.Und)
		return apply(call, textType, each(text, args), func(v []scalar.Value) scalar.Value {
			if characters(v[0].Text) == int64(len(v[0].Text)) {
				return scalar.OfText(ascii(v[0].Text))
			}
			return scalar.OfText(caser.String(v[0].Text))
		})
	}}
}

func reverse(s string) string {
	runes := []rune(s)
	slices.Reverse(runes)
	return string(runes)
}

func characters(s string) int64 { return int64(utf8.RuneCountInString(s)) }

// offsetOf returns the number of bytes in the first count characters, or in all that there are.
func offsetOf(s string, count int64) int {
	if count >= int64(len(s)) {
		return len(s)
	}
	for offset := range s {
		if count <= 0 {
			return offset
		}
		count--
	}
	return len(s)
}

// substring counts from 1, or from the end for a negative start.
func substring(v []scalar.Value) scalar.Value {
	s := v[0].Text
	skipped := v[1].Int - 1
	count := int64(len(v[0].Text))
	if len(v) == 3 {
		count = v[2].Int
	}
	if count < 0 {
		return null
	}
	if v[1].Int < 0 {
		skipped = characters(s) + v[1].Int
		if skipped < 0 {
			return scalar.OfText("")
		}
	}
	s = s[offsetOf(s, skipped):]
	return scalar.OfText(s[:offsetOf(s, count)])
}

// splitIndex finds no part in empty text, and takes an empty separator for any white space.
func splitIndex(v []scalar.Value) scalar.Value {
	s := v[0].Text
	separator := v[1].Text
	if s == "" {
		return null
	}
	if separator == "" {
		separator = " "
		s = strings.Map(plainSpace, s)
	}
	parts := strings.Split(s, separator)
	if at := v[2].Int; 0 <= at && at < int64(len(parts)) {
		return scalar.OfText(parts[at])
	}
	return null
}

func plainSpace(r rune) rune {
	if unicode.IsSpace(r) {
		return ' '
	}
	return r
}

func spellAll(args []term) []term {
	for i, arg := range args {
		args[i] = spell(arg)
	}
	return args
}

func concatenate(call site, args []term) term {
	return apply(call, textType, spellAll(args), func(v []scalar.Value) scalar.Value {
		var joined strings.Builder
		for _, value := range v {
			joined.WriteString(value.Text)
		}
		return scalar.OfText(joined.String())
	})
}

// join passes over nulls.
func join(call site, args []term) term {
	separator := as(scalar.Text, args[0])
	spelt := spellAll(args[1:])
	return term{call, textType, func(row int) scalar.Value {
		var parts []string
		for i := range spelt {
			if value := spelt[i].eval(row); value.Kind != scalar.Null {
				parts = append(parts, value.Text)
			}
		}
		if between := separator.eval(row); between.Kind != scalar.Null {
			return scalar.OfText(strings.Join(parts, between.Text))
		}
		return null
	}}
}
