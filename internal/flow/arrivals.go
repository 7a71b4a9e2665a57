package flow

import "sort"

// An Arrival says when, in epoch milliseconds, a split accepted its rows from one position on.
type Arrival struct{ From, Time int64 }

// Arrivals are in order, and there is at least one.
type Arrivals []Arrival

// Index returns the place of the one that covers a position.
func (a Arrivals) Index(position int64) int {
	return max(0, sort.Search(len(a), func(i int) bool { return a[i].From > position })-1)
}

// Of returns the time at which the row at a position was accepted.
func (a Arrivals) Of(position int64) int64 { return a[a.Index(position)].Time }
