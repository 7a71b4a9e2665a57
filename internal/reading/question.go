// Package reading takes questions about open windows from any goroutine to the runs that hold them.
package reading

import (
	"github.com/apache/arrow/go/v17/arrow"
)

// A Question asks for the open windows of one key, or of a page of keys.
type Question struct {
	// Key gives one row of the window's key columns, whose types are known only once it runs. It is nil for a page.
	Key func(keys *arrow.Schema) (arrow.Record, error)
	// A page has the first Limit keys that follow After, which is an identity or nil.
	After *string
	Limit int
}

// An Answer is that of one run.
type Answer struct {
	// Keys has those with open windows, in their order, and HasMore is set if others follow them.
	Keys    []Key
	HasMore bool
	// Asked is what Question.Key gave, or nil if the window does not know its columns yet.
	Asked arrow.Record
	Err   error
}

// A Key is one with open windows.
type Key struct {
	Identity string
	// Rows has its results, in the order of their windows. A function may have given none.
	Rows []Span
}

// A Span is the rows [From, To) of a record.
type Span struct {
	Record   arrow.Record
	From, To int
}

// A Visit is a question on its way to a window, which sends one answer.
type Visit struct {
	Question
	Desk *Desk
	// Reply has room for it.
	Reply chan Answer
}
