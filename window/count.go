package window

import "fmt"

// Count returns windows of size rows of a key. A window fires when it is full, and never if it is not.
func Count(size int64) Assigner { return count{size, size} }

// SlidingCount returns windows of size rows of a key, one starting every slide rows. As in
// PyFlink, only full windows fire.
func SlidingCount(size, slide int64) Assigner { return count{size, slide} }

type count struct{ size, slide int64 }

func (count) Kind() Kind     { return KindCount }
func (count) Disjoint() bool { return false }

func (c count) Validate() error {
	if c.size <= 0 || c.slide <= 0 {
		return fmt.Errorf("a count window's size and slide must be greater than zero, not %d", min(c.size, c.slide))
	}
	return nil
}

func (c count) Overlap() int64 { return (c.size-1)/c.slide + 1 }
func (c count) String() string { return fmt.Sprintf("count:%d/%d", c.size, c.slide) }

func (c count) Assign(windows []Window, row int64) []Window {
	for n := row / c.slide; n >= 0 && row-n*c.slide < c.size; n-- {
		windows = append(windows, Window{n, n + 1})
	}
	return windows
}

// Size returns the number of rows that fill a window. Every Assigner of KindCount has this method.
func (c count) Size() int64 { return c.size }

// Restarts reports whether a key that has had this many rows, and has no open window, goes on as a
// new key would, but for the numbers of its windows.
func (c count) Restarts(rows int64) bool { return rows%c.slide == 0 }
