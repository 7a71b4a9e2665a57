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
