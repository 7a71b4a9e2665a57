package expr

import (
	"errors"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/transom/transom/internal/column/scalar"
)

func patterns() map[string]function {
	return map[string]function{
		"LIKE": {2, 3, like},
		"REGEXP": matching(2, 2, boolType, scalar.Text, func(p *pattern, v []scalar.Value) scalar.Value {
			return scalar.OfBool(v[1].Text != "" && p.MatchString(v[0].Text)) // In Flink the empty pattern matches nothing.
		}),
		"REGEXP_REPLACE": matching(3, 3, textType, scalar.Text, func(p *pattern, v []scalar.Value) scalar.Value {
			return scalar.OfText(p.replace(v[0].Text, v[2].Text))
		}),
		"REGEXP_EXTRACT": matching(2, 3, textType, scalar.Int, extract),
	}
}

// compiling returns a function that keeps what it made of the last values. Literals are compiled at
// once, so that a mistake in one is reported before the first row.
func compiling[T any](sources []term, compile func(v []scalar.Value) (T, error)) func(v []scalar.Value) T {
	var compiled T
	var last []scalar.Value
	get := func(v []scalar.Value) T {
		if last != nil && v[0] == last[0] && v[len(v)-1] == last[len(v)-1] {
			return compiled
		}
		var err error
		if compiled, err = compile(v); err != nil {
			fail(sources[0].of, "%w", err)
		}
		last = append(last[:0], v...)
		return compiled
	}
	var literals []scalar.Value
	for _, source := range sources {
		if value, _ := source.literal(); value.Kind != scalar.Null {
			literals = append(literals, value)
		}
	}
	if len(literals) == len(sources) {
		get(literals)
	}
	return get
}

type pattern struct {
	*regexp.Regexp
	// afterOne matches where the pattern does after the first character. It is nil if there is none such.
	afterOne func() *regexp.Regexp
}

func compilePattern(v []scalar.Value) (*pattern, error) {
	source := v[0].Text
	compiled, err := regexp.Compile(source)
	return &pattern{compiled, sync.OnceValue(func() *regexp.Regexp {
		anchored, _ := regexp.Compile(`^(?s:.)(?:` + source + `)`) // It fails for an unclosed \Q, which matches no empty text.
		return anchored
	})}, err
}

// matching describes a function of text, a regular expression and perhaps one more argument.
func matching(least, most int, result sqlType, third scalar.Kind, use func(*pattern, []scalar.Value) scalar.Value) function {
	return function{least, most, func(call site, args []term) term {
		args = each([]scalar.Kind{scalar.Text, scalar.Text, third}, args)
		compiled := compiling(args[1:2], compilePattern)
		return apply(call, result, args, func(v []scalar.Value) scalar.Value { return use(compiled(v[1:2]), v) })
	}}
}

// extract gives null for a group that took no part in the match.
func extract(p *pattern, v []scalar.Value) scalar.Value {
	var group int64
	if len(v) == 3 {
		group = v[2].Int
	}
	bounds := p.FindStringSubmatchIndex(v[0].Text)
	if group < 0 || group >= int64(len(bounds)/2) || bounds[2*group] < 0 {
		return null
	}
	return scalar.OfText(v[0].Text[bounds[2*group]:bounds[2*group+1]])
}

// replace is ReplaceAllLiteralString, but as in Java an empty match counts right after another match too.
func (p *pattern) replace(s, replacement string) string {
	var replaced strings.Builder
	matches := p.FindAllStringIndex(s, -1)
	copied := 0
	for i, match := range matches {
		start := match[0]
		end := match[1]
		replaced.WriteString(s[copied:start])
		replaced.WriteString(replacement)
		copied = end
		followed := i+1 < len(matches) && matches[i+1][0] == end
		if start < end && !followed && p.matchesAt(s, end) {
			replaced.WriteString(replacement)
		}
	}
	replaced.WriteString(s[copied:])
	return replaced.String()
}

// matchesAt is for an offset after the first character.
func (p *pattern) matchesAt(s string, offset int) bool {
	_, size := utf8.DecodeLastRuneInString(s[:offset])
	return p.afterOne() != nil && p.afterOne().MatchString(s[offset-size:])
}

func like(call site, args []term) term {
	args = each(text, args)
	compiled := compiling(args[1:], compileLike)
	return apply(call, boolType, args, func(v []scalar.Value) scalar.Value { return scalar.OfBool(compiled(v[1:]).MatchString(v[0].Text)) })
}

// compileLike takes the pattern, and perhaps its escape. With none, Flink lets a backslash escape in
// a pattern that has an underscore, and only there.
func compileLike(v []scalar.Value) (*regexp.Regexp, error) {
	source := v[0].Text
	escape := ""
	switch {
	case len(v) == 2 && characters(v[1].Text) > 1:
		return nil, errors.New("an ESCAPE is one character")
	case len(v) == 2:
		escape = v[1].Text
	case strings.Contains(source, "_"):
		escape = `\`
	}
	var translated strings.Builder
	for symbols := strings.Split(source, ""); len(symbols) > 0; symbols = symbols[1:] {
		escapes := symbols[0] == escape && len(symbols) > 1 && (len(v) == 2 || strings.Contains(`%_\`, symbols[1]))
		switch {
		case escapes:
			symbols = symbols[1:]
			translated.WriteString(regexp.QuoteMeta(symbols[0]))
		case symbols[0] == escape && len(v) == 2:
			return nil, errors.New("the pattern ends with its ESCAPE character; write that twice to match it")
		case symbols[0] == "%":
			translated.WriteString(".*")
		case symbols[0] == "_":
			translated.WriteString(`[^\n\r\x{85}\x{2028}\x{2029}]`) // In Flink it matches no end of a line.
		default:
			translated.WriteString(regexp.QuoteMeta(symbols[0]))
		}
	}
	return regexp.Compile("(?s)^" + translated.String() + "$")
}
