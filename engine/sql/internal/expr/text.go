package expr

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/sql/internal/syntax"
	"github.com/transom/transom/internal/scalar"
)

func texts() map[string]function {
	text, textAndInts := []scalar.Kind{scalar.Text}, []scalar.Kind{scalar.Text, scalar.Int}
	toText := func(least, most int, kinds []scalar.Kind, compute func(v []scalar.Value) string) function {
		return strict(least, most, textType, kinds, func(_ *syntax.Expr, v []scalar.Value) scalar.Value { return scalar.OfText(compute(v)) })
	}
	edit := func(change func(string) string) function {
		return toText(1, 1, text, func(v []scalar.Value) string { return change(v[0].Text) })
	}
	length := strict(1, 1, intType, text, func(_ *syntax.Expr, v []scalar.Value) scalar.Value { return scalar.OfInt(characters(v[0].Text)) })
	substring, concatenation := toText(2, 3, textAndInts, substring), function{1, -1, concatenate}
	return map[string]function{
		"UPPER": edit(strings.ToUpper), "LOWER": edit(strings.ToLower), "TRIM": edit(func(s string) string { return strings.Trim(s, " ") }),
		"LTRIM": edit(func(s string) string { return strings.TrimLeft(s, " ") }), "RTRIM": edit(func(s string) string { return strings.TrimRight(s, " ") }),
		"REVERSE": edit(func(s string) string { runes := []rune(s); slices.Reverse(runes); return string(runes) }),
		"LENGTH":  length, "CHAR_LENGTH": length, "CHARACTER_LENGTH": length,
		"SUBSTRING": substring, "SUBSTR": substring, "CONCAT": concatenation, "||": concatenation, "CONCAT_WS": {2, -1, join},
		"LEFT": toText(2, 2, textAndInts, func(v []scalar.Value) string { return span(v[0].Text, 0, v[1].Int) }),
		"RIGHT": toText(2, 2, textAndInts, func(v []scalar.Value) string {
			return span(v[0].Text, characters(v[0].Text)-max(v[1].Int, 0), v[1].Int)
		}),
		"REPLACE": toText(3, 3, text, func(v []scalar.Value) string { return strings.ReplaceAll(v[0].Text, v[1].Text, v[2].Text) }),
		"LOCATE": strict(2, 2, intType, text, func(_ *syntax.Expr, v []scalar.Value) scalar.Value {
			if before, _, found := strings.Cut(v[1].Text, v[0].Text); found {
				return scalar.OfInt(characters(before) + 1)
			}
			return scalar.OfInt(0)
		}),
		"SPLIT_INDEX": strict(3, 3, textType, []scalar.Kind{scalar.Text, scalar.Text, scalar.Int}, func(_ *syntax.Expr, v []scalar.Value) scalar.Value {
			return pick(strings.Split(v[0].Text, v[1].Text), v[2].Int)
		}),
		"LIKE":   matching(2, 3, boolType, scalar.Text, likePattern, matches),
		"REGEXP": matching(2, 2, boolType, scalar.Text, nil, matches),
		"REGEXP_REPLACE": matching(3, 3, textType, scalar.Text, nil, func(pattern *regexp.Regexp, v []scalar.Value) scalar.Value {
			return scalar.OfText(pattern.ReplaceAllLiteralString(v[0].Text, v[2].Text))
		}),
		"REGEXP_EXTRACT": matching(2, 3, textType, scalar.Int, nil, func(pattern *regexp.Regexp, v []scalar.Value) scalar.Value {
			return pick(pattern.FindStringSubmatch(v[0].Text), append(v, scalar.OfInt(0))[2].Int)
		}),
	}
}

func characters(text string) int64 { return int64(utf8.RuneCountInString(text)) }

func pick(parts []string, at int64) scalar.Value {
	if at < 0 || at >= int64(len(parts)) {
		return null
	}
	return scalar.OfText(parts[at])
}

// span returns at most count characters, from the one numbered from, starting at 0.
func span(text string, from, count int64) string {
	runes := []rune(text)
	runes = runes[min(max(from, 0), int64(len(runes))):]
	return string(runes[:min(max(count, 0), int64(len(runes)))])
}

// substring counts from 1, or from the end for a negative start.
func substring(v []scalar.Value) string {
	from, count := v[1].Int-1, int64(len(v[0].Text))
	if v[1].Int < 0 {
		if from = characters(v[0].Text) + v[1].Int; from < 0 {
			return ""
		}
	}
	if len(v) == 3 {
		count = v[2].Int
	}
	return span(v[0].Text, from, count)
}

func concatenate(call *syntax.Expr, args []term) term {
	return applyStrictly(call, textType, args, func(_ *syntax.Expr, v []scalar.Value) scalar.Value {
		var text strings.Builder
		for _, value := range v {
			text.WriteString(value.String())
		}
		return scalar.OfText(text.String())
	})
}

// join passes over nulls.
func join(call *syntax.Expr, args []term) term {
	separator := as(scalar.Text, args[0])
	return term{call, textType, func(row int) scalar.Value {
		var parts []string
		for _, arg := range args[1:] {
			if value := arg.eval(row); value.Kind != scalar.Null {
				parts = append(parts, value.String())
			}
		}
		if between := separator.eval(row); between.Kind != scalar.Null {
			return scalar.OfText(strings.Join(parts, between.Text))
		}
		return null
	}}
}

func matches(pattern *regexp.Regexp, v []scalar.Value) scalar.Value {
	return scalar.OfBool(pattern.MatchString(v[0].Text))
}

// matching describes a function of text, a pattern and perhaps one more argument. translate gives
// the regular expression, and is nil if the pattern is one.
func matching(least, most int, result arrow.DataType, third scalar.Kind, translate func(v []scalar.Value) string, use func(*regexp.Regexp, []scalar.Value) scalar.Value) function {
	return function{least, most, func(call *syntax.Expr, args []term) term {
		var compiled *regexp.Regexp
		var compiledFor [2]string
		return strict(least, most, result, []scalar.Kind{scalar.Text, scalar.Text, third}, func(call *syntax.Expr, v []scalar.Value) scalar.Value {
			if key := [2]string{v[1].Text, v[len(v)-1].Text}; compiled == nil || key != compiledFor {
				source := v[1].Text
				if translate != nil {
					source = translate(v)
				}
				var err error
				if compiled, err = regexp.Compile(source); err != nil {
					fail(call, "%w", err)
				}
				compiledFor = key
			}
			return use(compiled, v)
		}).bind(call, args)
	}}
}

func likePattern(v []scalar.Value) string {
	var pattern strings.Builder
	escaped := false
	for _, r := range v[1].Text {
		switch literal := escaped; {
		case !literal && len(v) == 3 && string(r) == v[2].Text:
			escaped = true
		case !literal && r == '%':
			pattern.WriteString(".*")
		case !literal && r == '_':
			pattern.WriteString(".")
		default:
			pattern.WriteString(regexp.QuoteMeta(string(r)))
			escaped = false
		}
	}
	return "(?s)^" + pattern.String() + "$"
}
