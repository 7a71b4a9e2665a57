package input

import (
	"context"

	"github.com/transom/transom/internal/flow"
)

// A weaver merges what the branches of a source have made of one of its batches, in an order that does not depend
// on where that batch began and ended.
type weaver struct {
	junction *Junction
	// batches has those of every strand, without their marks.
	batches  []flow.Batch
	strands  []*strand
	rejected []flow.Rejection

	// picks has the rows in their order, and marks the joined watermarks among them.
	picks []pick
	marks []flow.Mark
}

// A pick is a row of one of the weaver's batches.
type pick struct{ batch, row int }

// A strand is what is left of one branch's batches.
type strand struct {
	in   *junctionInput
	next pick
	// marks has those of each batch that is left.
	marks [][]flow.Mark
}

func (w *weaver) addStrand(in *junctionInput, messages []flow.Message) {
	s := &strand{in: in, next: pick{batch: len(w.batches)}}
	for _, message := range messages {
		if message.Signal != nil {
			continue
		}
		batch := message.Batch
		s.marks = append(s.marks, batch.Marks)
		w.rejected = append(w.rejected, batch.Rejected...)
		batch.Marks = nil
		batch.Rejected = nil
		w.batches = append(w.batches, batch)
	}
	w.strands = append(w.strands, s)
}

// seek takes the marks before a strand's next row, and reports whether it has one.
func (w *weaver) seek(s *strand) bool {
	for len(s.marks) > 0 {
		for len(s.marks[0]) > 0 && s.marks[0][0].Row <= s.next.row {
			w.marks = w.junction.advance(w.marks, s.in, flow.Mark{Row: len(w.picks), Time: s.marks[0][0].Time})
			s.marks[0] = s.marks[0][1:]
		}
		if s.next.row < w.batches[s.next.batch].Len() {
			return true
		}
		s.marks = s.marks[1:]
		s.next = pick{batch: s.next.batch + 1}
	}
	return false
}

// precedes orders rows by their places in the source. A result, which has none, follows the rows under the same watermark.
func (w *weaver) precedes(a, b *strand) bool {
	first := &w.batches[a.next.batch].Origin
	second := &w.batches[b.next.batch].Origin
	switch {
	case first.Split != "" && second.Split != "":
		return first.Position(a.next.row) < second.Position(b.next.row)
	case a.in.watermark != b.in.watermark:
		return a.in.watermark < b.in.watermark
	}
	return first.Split != ""
}

func (w *weaver) order() {
	for {
		var best *strand
		for _, s := range w.strands {
			if w.seek(s) && (best == nil || w.precedes(s, best)) {
				best = s
			}
		}
		if best == nil {
			return
		}
		w.picks = append(w.picks, best.next)
		best.next.row++
	}
}

func (w *weaver) send(ctx context.Context, out flow.Output) error {
	w.order()
	runs, err := w.runs()
	if err != nil {
		return err
	}
	if len(runs) == 0 {
		runs = []flow.Batch{{Input: w.strands[0].in.position}}
	}
	runs[0].Rejected = w.rejected
	sent := 0
	for _, run := range runs {
		for len(w.marks) > 0 && w.marks[0].Row <= sent+run.Len() {
			run.Marks = append(run.Marks, flow.Mark{Row: w.marks[0].Row - sent, Time: w.marks[0].Time})
			w.marks = w.marks[1:]
		}
		sent += run.Len()
		if run.Empty() {
			continue
		}
		if err := out.Send(ctx, run); err != nil {
			return err
		}
	}
	return nil
}

// runs returns the picked rows as one batch if it can, and otherwise as one for each run of rows from the same batch.
func (w *weaver) runs() (runs []flow.Batch, err error) {
	if w.junction.Align != nil && len(w.picks) > 0 {
		if whole, isWhole, err := w.gather(); isWhole || err != nil {
			return []flow.Batch{whole}, err
		}
	}
	from := 0
	for at, last := range w.picks {
		if at+1 == len(w.picks) || w.picks[at+1].batch != last.batch {
			runs = append(runs, w.batches[last.batch].Slice(w.picks[from].row, last.row+1))
			from = at + 1
		}
	}
	return runs, nil
}

func (w *weaver) gather() (whole flow.Batch, isWhole bool, err error) {
	var aligned []flow.Batch
	starts := make([]int, len(w.batches)+1)
	for at, batch := range w.batches {
		starts[at+1] = starts[at] + batch.Len()
		if batch.Len() == 0 {
			continue
		}
		if w.batches[at], err = w.junction.Align(batch); err != nil {
			return whole, false, err
		}
		aligned = append(aligned, w.batches[at])
	}
	if whole, isWhole = flow.Stack(aligned); !isWhole {
		return whole, false, nil
	}
	rows := make([]uint32, len(w.picks))
	for at, picked := range w.picks {
		rows[at] = uint32(starts[picked.batch] + picked.row)
	}
	whole, err = whole.Take(rows)
	return whole, true, err
}
