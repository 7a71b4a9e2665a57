package window

import (
	"errors"
	"time"
)

// Session returns windows that last until a key has had no row for gap. Each row opens
// [time, time+gap), which joins every session that it overlaps or touches.
func Session(gap time.Duration) Assigner { return session{gap} }

type session struct{ gap time.Duration }

func (session) Kind() Kind        { return KindSession }
func (session) Disjoint() bool    { return false }
func (s session) String() string  { return "session:" + s.gap.String() }
func (s session) Validate() error { return checkSpan("session gap", s.gap) }

func (s session) Assign(windows []Window, t int64) []Window {
	return append(windows, Window{t, t + s.gap.Milliseconds()})
}

// DynamicSession is an Assigner of sessions in which each row brings its own gap.
type DynamicSession struct {
	// GapColumn names the column that holds the gap: milliseconds, or a duration.
	GapColumn string
}

// Kind returns KindSession.
func (DynamicSession) Kind() Kind { return KindSession }

// String names the window as the command line does.
func (s DynamicSession) String() string { return "session:@" + s.GapColumn }

// Disjoint returns false.
func (DynamicSession) Disjoint() bool { return false }

// Validate checks that a column is named.
func (s DynamicSession) Validate() error {
	if s.GapColumn == "" {
		return errors.New("a dynamic session needs the name of its gap column")
	}
	return nil
}

// Assign appends the empty window at t. The engine extends it by the row's gap.
func (DynamicSession) Assign(windows []Window, t int64) []Window {
	return append(windows, Window{t, t})
}
