package laws

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/transom/transom/engine/aggregate"
)

// A law's test describes how some rows break it, or returns "".
type law struct {
	holds, broken string
	test          func(t *trial, rows []uint32) string
	// basic is set if no other law can be judged once this one is broken.
	basic bool
}

const adding = "adding them all"

var basicLaws = []law{
	{"add and get_result take these rows", "add or get_result fails", func(t *trial, rows []uint32) string {
		t.result(t.with(rows...))
		return ""
	}, true},
	{"add returns its accumulator", "add forgets to return", func(t *trial, rows []uint32) string {
		last := len(rows) - 1
		slot := t.empty()
		t.add(slot, rows[:last]...)
		had := t.holdsAccumulator(slot)
		t.add(slot, rows[last])
		if had && !t.holdsAccumulator(slot) {
			return "add was given an accumulator for the last of these rows, and returned None"
		}
		return ""
	}, true},
	{"accumulators share no state", "accumulators share state", func(t *trial, rows []uint32) string {
		slot := t.with(rows[0])
		first := t.result(slot)
		again := t.result(slot)
		t.with(rows...)
		if after := t.result(slot); first == again && after != first {
			return differ("a window of the first row", first, "the same window, once another has had these rows,", after)
		}
		return differ("a window of the first row", first, "a second such window", t.result(t.with(rows[0])))
	}, true},
	{"get_result leaves the accumulator as it is", "get_result changes the accumulator", func(t *trial, rows []uint32) string {
		slot := t.with(rows...)
		once := t.result(slot)
		twice := t.result(slot)
		t.add(slot, rows[0])
		return cmp.Or(differ("the first call", once, "the second", twice),
			differ("adding the first row again after get_result", t.result(slot), "doing so without get_result", t.result(t.with(append(slices.Clone(rows), rows[0])...))))
	}, false},
	{"the accumulator survives pickling", "the accumulator does not survive pickling", func(t *trial, rows []uint32) string {
		original := t.with(rows...)
		restored := t.with()
		snapshot := t.snapshot(original)
		if t.err == nil {
			t.err = t.instance.Restore(t.ctx, []aggregate.Slot{restored}, snapshot)
		}
		t.add(original, rows[0])
		t.add(restored, rows[0])
		return differ("adding the first row again to the original", t.result(original), "adding it to a restored copy", t.result(restored))
	}, false},
	{"a vectorised method, if any, agrees with add", "the vectorised method differs from add", func(t *trial, rows []uint32) string {
		windows := make([]aggregate.Slot, max(2, batchRows/len(rows)+1))
		for i := range windows {
			windows[i] = t.with()
		}
		for range 2 { // The second batch meets accumulators that are not empty.
			for _, row := range rows {
				for _, slot := range windows {
					t.ops.Append(aggregate.OpAdd, slot, row)
				}
			}
			t.run()
		}
		return differ("adding them twice in batches", t.result(windows[1]), "doing so row by row", t.result(t.with(slices.Concat(rows, rows)...)))
	}, false},
}

// batchRows is a run of adds long enough for any runtime to treat it as a batch.
const batchRows = 128

var mergeLaws = []law{
	{"merge of split input equals adding it all", "merge of split input differs from adding it all", func(t *trial, rows []uint32) (fault string) {
		for _, cut := range cuts(len(rows)) {
			how := fmt.Sprintf("merging the first %d with the other %d", cut, len(rows)-cut)
			fault = cmp.Or(fault, differ(how, t.result(t.merged(t.with(rows[:cut]...), t.with(rows[cut:]...))), adding, t.result(t.with(rows...))))
		}
		return fault
	}, false},
	{"merge is associative", "merge is not associative", func(t *trial, rows []uint32) string {
		if len(rows) < 3 {
			return ""
		}
		a := rows[:len(rows)/3]
		b := rows[len(rows)/3 : len(rows)*2/3]
		c := rows[len(rows)*2/3:]
		return differ("merge(merge(a, b), c)", t.result(t.merged(t.merged(t.with(a...), t.with(b...)), t.with(c...))),
			"merge(a, merge(b, c))", t.result(t.merged(t.with(a...), t.merged(t.with(b...), t.with(c...)))))
	}, false},
	{"an empty accumulator is neutral", "an empty accumulator is not neutral", func(t *trial, rows []uint32) string {
		whole := t.result(t.with(rows...))
		return cmp.Or(differ("merge(rows, empty)", t.result(t.merged(t.with(rows...), t.empty())), adding, whole),
			differ("merge(empty, rows)", t.result(t.merged(t.empty(), t.with(rows...))), adding, whole))
	}, false},
}

var retractLaw = law{"retract undoes add", "retract does not undo add", func(t *trial, rows []uint32) string {
	if len(rows) < 2 {
		return ""
	}
	slot := t.with(rows...)
	t.ops.Append(aggregate.OpRetract, slot, rows[0])
	return differ("retracting the first row", t.result(slot), "never adding it", t.result(t.with(rows[1:]...)))
}, false}

var orderLaw = law{"the order of rows does not matter", "the order of rows matters", func(t *trial, rows []uint32) string {
	reversed := slices.Clone(rows)
	forward := t.result(t.with(rows...))
	slices.Reverse(reversed)
	return cmp.Or(differ("this order", forward, "the reverse", t.result(t.with(reversed...))),
		differ("this order", forward, "the first row last", t.result(t.with(slices.Concat(rows[1:], rows[:1])...))))
}, false}

// cuts returns places at which to split that many rows in two.
func cuts(rows int) []int {
	places := slices.Compact([]int{1, max(1, rows/3), max(1, rows/2), max(1, rows-1)})
	return slices.DeleteFunc(places, func(cut int) bool { return cut >= rows })
}
