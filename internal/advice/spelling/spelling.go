// Package spelling finds the name that a user probably meant.
package spelling

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest returns ` (did you mean "name"?)` for the nearest of names, or "" if none is near.
func Suggest(typed string, names []string) string {
	suggestion := ""
	best := max(2, len(typed)/3) + 1
	for _, name := range names {
		if len(typed) > 2*len(name)+2 {
			continue
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(name)); distance < best && distance < max(len(typed), len(name)) {
			suggestion = fmt.Sprintf(" (did you mean %q?)", name)
			best = distance
		}
	}
	return suggestion
}
