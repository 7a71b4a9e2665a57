// Package doubt keeps track of the guesses about a column that could change a job's answer, so that
// the user hears of each once, and only where it matters.
package doubt

import (
	"fmt"
	"slices"
)

// A Topic is what a guess is about. A column draws one warning on each.
type Topic uint8

// The topics. Checkpoints hold their numbers, so a new one goes last.
const (
	Type     Topic = iota // text or numbers
	Spelling              // keys that are spelt differently and read alike
	Digits                // digits that the type drops
	Mark                  // the decimal mark
	Widening              // whole numbers that turn to floats
	Clock                 // a local time that comes twice, or never
	Century               // a year of two digits
	Order                 // of day and month
	Unit                  // what a number means as a time
)

// A Doubt is a guess about one row. Its Text says what was guessed, and how to settle it.
type Doubt struct {
	Topic Topic
	Row   int
	Text  string
}

// Warning words a doubt, given its place, such as "in.csv, line 3", and its subject, such as `column "v"`.
func (d Doubt) Warning(place, subject string) string {
	return fmt.Sprintf("%s: %s: %s", place, subject, d.Text)
}

// Notes collects the first doubt on each topic. A nil one wants none.
type Notes struct {
	// Row is the one that is being read.
	Row    int
	Doubts []Doubt
}

// Has reports whether no more doubt on the topic is wanted.
func (n *Notes) Has(topic Topic) bool {
	return n == nil || slices.ContainsFunc(n.Doubts, func(d Doubt) bool { return d.Topic == topic })
}

// Raise notes a doubt about Row.
func (n *Notes) Raise(topic Topic, format string, args ...any) {
	if !n.Has(topic) {
		n.Doubts = append(n.Doubts, Doubt{topic, n.Row, fmt.Sprintf(format, args...)})
	}
}
