package textrows

import (
	"slices"

	"github.com/transom/transom/internal/text/typed"
)

// An auditor is a Syntax whose types come from evidence. A stream's first batch may leave before a file's
// sample would be full, so the evidence goes on growing until it is.
type auditor interface {
	// observe adds the whole rows that start on a line to the evidence, apart from those that it has.
	observe(data []byte, line int64, l *layout)
	// decide gives the verdicts on the evidence so far.
	decide(l *layout, config *Config) []typed.Verdict
}

// needsAudit reports whether rows are yet to come that a file's sample would have.
func (r *Reader) needsAudit() bool {
	_, hasEvidence := r.Syntax.(auditor)
	return r.Live && hasEvidence && !r.in.atEnd() && r.layout.rows < SampleRows
}

// isUnsettled reports whether the next few rows of a stream may well spare it a guess or an error.
func (r *Reader) isUnsettled() bool {
	l := r.layout
	for i, evidence := range l.evidence {
		isDeclared := slices.ContainsFunc(r.Declared, func(d Declaration) bool { return d.Column == l.names[i] })
		switch {
		case l.verdicts[i].Err != nil, l.markIsGuessed && evidence.Unclear():
			return true
		case evidence.LacksOrder() && r.Times.Layout == "":
			return true
		case evidence.MayBeNumbers() && l.verdicts[i].Kind == typed.Text && !isDeclared && !r.Earlier[l.names[i]].WasText():
			return true
		}
	}
	return false
}

// audit precedes the parsing of a stream's next rows. It settles the types that are still open as a file's
// would be, and warns where it is too late for that.
func (r *Reader) audit(data []byte) {
	syntax := r.Syntax.(auditor)
	l := r.layout
	syntax.observe(data, r.line, l)
	r.types = slices.Clone(r.types)
	for i, verdict := range syntax.decide(l, &r.Config) {
		var guesses []typed.Guess
		r.types[i], guesses = l.evidence[i].Revise(r.types[i], r.line, verdict, r.declarer(i))
		r.warnOfEvidence(i, guesses)
		if l.evidence[i].HasWords() { // A file would have text too.
			r.lacksValue[i] = false
		}
	}
	r.warnOfTypes()
	if l.rows >= SampleRows {
		r.endAudit()
	}
}

// endAudit follows the last row of a file's sample, where NA with no number beside it would be text.
func (r *Reader) endAudit() {
	r.auditing = false
	for i, t := range r.types {
		if t.Kind == typed.Null {
			r.warnOfEvidence(i, r.layout.evidence[i].NullGuess(r.declarer(i)))
		}
	}
}

// meanings sums up the columns for a later run on the same stream.
func (r *Reader) meanings() map[string]typed.Meaning {
	meanings := make(map[string]typed.Meaning, len(r.types))
	for i, name := range r.layout.names {
		meanings[name] = r.layout.evidence[i].Meaning(r.types[i], r.lacksValue[i] && r.types[i].Kind == typed.Text)
	}
	return meanings
}
