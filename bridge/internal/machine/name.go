package machine

import (
	"unique"
	"unsafe"
)

// names gives equal keys one address in every program, layout and shape, so that most are compared without reading
// them. Only speed depends on it.
type names struct {
	held []unique.Handle[string] // An address is shared for as long as a handle lives.
}

// intern returns a copy of the name.
func (n *names) intern(name string) string {
	handle := unique.Make(name)
	n.held = append(n.held, handle)
	return handle.Value()
}

func (n *names) internAll(keys []string) []string {
	interned := make([]string, len(keys))
	for i, key := range keys {
		interned[i] = n.intern(key)
	}
	return interned
}

// identical reports whether two strings are the same memory.
func identical(a, b string) bool {
	return unsafe.StringData(a) == unsafe.StringData(b) && len(a) == len(b)
}

func sameName(a, b string) bool { return identical(a, b) || a == b }

func sameKeys(a, b []string) bool {
	if len(a) != len(b) {
		return false
	}
	if unsafe.SliceData(a) == unsafe.SliceData(b) {
		return true
	}
	for i := range a {
		if !sameName(a[i], b[i]) {
			return false
		}
	}
	return true
}
