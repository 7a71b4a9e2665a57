package columns

import (
	"regexp"

	"github.com/apache/arrow/go/v17/arrow"
)

// layouts take from a type's name, in turn, the parts that say how its values are laid out and not what they are.
var layouts = [][2]string{
	{`\b(large_utf8|string_view)\b`, "utf8"},
	{`\b(large_binary|binary_view)\b`, "binary"},
	{`dictionary<values=([^<>]*), indices=\w+, ordered=\w+>`, "$1"},
	{`run_end_encoded<run_ends: \w+, values: ([^<>]*)>`, "$1"},
	{`\b(large_|fixed_size_)?list(_view)?<[^:<]*: `, "list<"},
	{`>\[\d+\]`, ">"},
	{`(, (keys_sorted|nullable|items_nullable|items_non_nullable))+>`, ">"},
}

// IsNamed reports whether a type has the values of the one whose name a checkpoint holds.
func IsNamed(t arrow.DataType, saved string) bool {
	name := t.String()
	if name == saved {
		return true
	}
	for _, layout := range layouts {
		pattern := regexp.MustCompile(layout[0])
		name = pattern.ReplaceAllString(name, layout[1])
		saved = pattern.ReplaceAllString(saved, layout[1])
	}
	return name == saved
}
