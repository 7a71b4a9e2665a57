package machine

import (
	"slices"
	"strings"
)

// layout is a sequence of different keys with which JSON objects have started. Objects that are spelled alike share
// their keys, and each key is read with one comparison.
type layout struct {
	keys     []string
	spelling string // from the end of the member before the last key, or the brace, to that key's value
	next     []*layout
}

// layouts is a tree of them, which stops growing at a small size.
type layouts struct {
	empty layout
	count int
	names names
}

const (
	maxLayouts     = 1024
	maxLayoutKeys  = 128
	maxBranches    = 12
	maxKeySpelling = 128
)

// follow returns the layout with one more key, if the text starts with one that is known.
func (l *layout) follow(text string) *layout {
	for _, next := range l.next {
		if strings.HasPrefix(text, next.spelling) {
			return next
		}
	}
	return nil
}

func (t *layouts) mayExtend(l *layout) bool {
	return t.count < maxLayouts && len(l.keys) < maxLayoutKeys && len(l.next) < maxBranches
}

// extend adds and returns a layout with one more key, unless the key is a repeat or is too long.
func (t *layouts) extend(l *layout, key, spelling string) *layout {
	if len(spelling) > maxKeySpelling || slices.Contains(l.keys, key) {
		return nil
	}
	next := &layout{keys: slices.Concat(l.keys, []string{t.names.intern(key)}), spelling: strings.Clone(spelling)}
	l.next = append(l.next, next)
	t.count++
	return next
}
