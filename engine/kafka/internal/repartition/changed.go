package repartition

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/columns"
)

// A job that has changed may find messages unread that were made for what it was before.

// ErrSuperseded marks what a later revision of the job has written.
var ErrSuperseded = errors.New("the group has been started with a changed job since this process began; stop every process of the earlier one")

// CheckUnread refuses messages that lack something which the job now reads. It is for a Gather that is then used no more.
func (g *Gather) CheckUnread(messages iter.Seq2[[]byte, error]) error {
	for message, err := range messages {
		if err != nil {
			return err
		}
		h, rows, err := decode(g.Secret, message)
		if err != nil {
			return err
		}
		rows, _ = columns.CutAbsent(rows)
		if h.Blank == nil {
			h.Blank = nullColumns(rows, h.Columns)
		}
		if err := g.checkFormer(h, rows, func(at int) bool { return at < 0 || h.isBlank(at) }); err != nil {
			return err
		}
		g.note(h)
	}
	return nil
}

// nullColumns returns those of the first so many that may have been left out.
func nullColumns(rows arrow.Record, count int) (blank []int) {
	for at, column := range rows.Columns()[:count] {
		if column.NullN() == column.Len() {
			blank = append(blank, at)
		}
	}
	return blank
}

// checkFormer takes a message before its progress is noted. lacks gets the position of a column in it, or -1.
func (g *Gather) checkFormer(h header, rows arrow.Record, lacks func(at int) bool) error {
	if g.Needs == nil || rows.NumRows() == 0 {
		return nil
	}
	lacking := g.lacking(h, rows, lacks)
	if lacking == "" {
		return nil
	}
	return fmt.Errorf("rows that were sent before the job changed lack %s, which it now reads; run it as it was until they have been read, and stop it while its input is quiet", lacking)
}

// lacking names something that the job reads of a message's rows and that they do not have, or nothing.
func (g *Gather) lacking(h header, rows arrow.Record, lacks func(at int) bool) string {
	values, keys := h.split(rows)
	switch {
	case g.Needs.Timed && !h.Timed:
		return "their times"
	case g.Needs.Keys != nil && g.Needs.Keys.NumFields() != int(keys.NumCols()):
		return "their key"
	}
	needed := g.Needs.OnTime
	if h.Timed && slices.Min(timesOf(rows)) <= g.watermark() { // A row may be late.
		needed = g.Needs.Columns
	}
	names := columns.Names(values.Schema())
	for i, name := range columns.Names(g.Needs.Schema) {
		if needed[i] && lacks(slices.Index(names, name)) {
			return fmt.Sprintf("the column %q", name)
		}
	}
	return ""
}

var errOvertaken = errors.New("a process of another job committed rows while this job took the group over; stop them all, and choose another place and group")

// CheckRevision refuses what was committed under a revision that a job does not go on from. since is the first that it does.
func CheckRevision(committed, since, own int) error {
	switch {
	case committed > own:
		return ErrSuperseded
	case committed > 0 && committed < since:
		return errOvertaken
	}
	return nil
}
