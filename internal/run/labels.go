package run

import (
	"cmp"
	"fmt"
)

// labelSplits gives each split a name of its own in the statistics and the log. Checkpoints keep the names that
// the connectors gave. Of splits that share one, each takes that of its source if the user has named it, and
// all but the first of those that are still alike get a number.
func (r *run) labelSplits() {
	uses := map[string]int{}
	for _, name := range r.env.Splits {
		uses[name]++
	}
	taken := map[string]bool{}
	for _, s := range r.sources {
		var labels []string
		for _, split := range s.Splits() {
			stem := split.Name()
			if uses[stem] > 1 {
				stem = cmp.Or(s.node.Label, stem)
			}
			label := stem
			for number := 2; taken[label] || label != split.Name() && uses[label] > 0; number++ {
				label = fmt.Sprintf("%s %d", stem, number)
			}
			taken[label] = true
			labels = append(labels, label)
		}
		s.Label(labels)
	}
}
