package plan

import (
	"slices"

	"github.com/transom/transom/internal/operator"
)

// WithState returns the same outputs, where each row function that keeps keyed state is an operator that does. That
// decides ids and cuts, so it comes before Build. ask gets the spec of a function whose stream has a key, and the
// functions of the whole job.
func WithState(ends []Handle, ask func(spec operator.Spec, functions []any) *operator.Spec) []Handle {
	drafts := draftsOf(ends)
	var functions []any
	for _, d := range drafts {
		functions = append(functions, d.spec.Functions...)
	}
	copies := map[*draft]*draft{}
	isKeyed := map[*draft]bool{}
	for _, d := range drafts {
		getsKey := len(d.inputs) > 0 && allOf(d.inputs, func(input Handle) bool { return isKeyed[input.draft] })
		isKeyed[d] = d.spec.SetsKey || getsKey && (d.spec.Stateless || d.spec.KeepsKey)
		copies[d] = new(*d)
		copies[d].inputs = redirect(d.inputs, copies)
		if d.spec.WithState == nil || !getsKey && d.spareKey == nil {
			continue
		}
		stateful := ask(d.spec, functions)
		if stateful == nil {
			continue
		}
		copies[d].spec = *stateful
		if !getsKey {
			copies[d].inputs[0] = copies[d].inputs[0].Then(*d.spareKey)
			isKeyed[d] = true
		}
	}
	return redirect(ends, copies)
}

// WithSpareKey returns the output of the same row function. If that keeps keyed state and its rows have no key,
// WithState puts the operator key before it.
func (h Handle) WithSpareKey(key operator.Spec) Handle {
	h.draft = new(*h.draft)
	h.draft.spareKey = &key
	return h
}

// draftsOf returns all that some handles need, each after its inputs.
func draftsOf(handles []Handle) (drafts []*draft) {
	seen := map[*draft]bool{nil: true}
	var visit func([]Handle)
	visit = func(handles []Handle) {
		for _, h := range handles {
			if !seen[h.draft] {
				seen[h.draft] = true
				visit(h.draft.inputs)
				drafts = append(drafts, h.draft)
			}
		}
	}
	visit(handles)
	return drafts
}

func redirect(handles []Handle, to map[*draft]*draft) []Handle {
	handles = slices.Clone(handles)
	for i, h := range handles {
		handles[i].draft = to[h.draft]
	}
	return handles
}
