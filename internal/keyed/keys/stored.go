package keys

import (
	"maps"
	"slices"
)

// Stored returns the identities in what Save wrote, in no order. Some may come twice.
func Stored(from map[string][]byte) []string {
	stored := slices.Collect(maps.Keys(from))
	return append(withPrefix(stored, RecordPrefix), withPrefix(stored, statePrefix)...)
}
