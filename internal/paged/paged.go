// Package paged has an array that grows without moving, for state that may have millions of entries.
// A slice would leave copies of itself behind, and hold up to twice the room that it uses.
package paged

// pageSize makes a page of strings large enough to be allocated exactly.
const pageSize = 1 << 11

// An Array is empty at first.
type Array[T any] struct {
	pages  []*[pageSize]T
	length int
}

// Len returns the number of entries.
func (a *Array[T]) Len() int { return a.length }

// At returns an entry below Len. The pointer stays valid.
func (a *Array[T]) At(i uint32) *T { return &a.pages[i/pageSize][i%pageSize] }

// Cover adds zeros until the array has an entry i.
func (a *Array[T]) Cover(i uint32) {
	for int(i/pageSize) >= len(a.pages) {
		a.pages = append(a.pages, new([pageSize]T))
	}
	a.length = max(a.length, int(i)+1)
}

// Push adds an entry at the end.
func (a *Array[T]) Push(entry T) {
	last := uint32(a.length)
	a.Cover(last)
	*a.At(last) = entry
}

// Pop removes the last entry, of which there must be one. Its page stays, for the next Push.
func (a *Array[T]) Pop() (entry T) {
	a.length--
	last := a.At(uint32(a.length))
	entry, *last = *last, entry
	return entry
}
