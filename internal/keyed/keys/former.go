package keys

import (
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/column/cells"
	"github.com/transom/transom/internal/column/dynamic"
)

// The first release knew a key from Python by its JSON alone, and only Python could say what identity such a key
// has now. So it stays as it is stored, and goes to the first key that comes with that JSON: its heir.
//
// Each is stored under formerPrefix and its identity, with heirMark and its heir's identity, if it has one yet.
// The prefix alone marks a checkpoint whose other keys are of the present form.
const formerPrefix, heirMark = "y", "="

type formerKeys struct {
	unclaimed map[string]bool
	byHeir    map[string]string
	// unsaved has the changes for the next checkpoint.
	unsaved map[string][]byte
}

func newFormerKeys() formerKeys {
	return formerKeys{map[string]bool{}, map[string]string{}, map[string][]byte{"": []byte(heirMark)}}
}

// LoadFormer follows Load, in a table whose keys may come from Python.
func (t *Table) LoadFormer(from map[string][]byte) {
	if t.exact == nil {
		return
	}
	f := &t.changes.former
	if from[formerPrefix] == nil {
		t.findFormer(from)
		return
	}
	moved := map[string]bool{}
	for _, m := range t.changes.moved {
		moved[m.from] = true
	}
	for key, value := range from {
		identity, ok := strings.CutPrefix(key, formerPrefix)
		heir := strings.TrimPrefix(string(value), heirMark)
		switch {
		case !ok || identity == "":
		case moved[RecordPrefix+identity], from[RecordPrefix+identity] == nil && from[statePrefix+identity] == nil:
			f.unsaved[identity] = nil
		case heir == "":
			f.unclaimed[identity] = true
		default:
			f.byHeir[heir] = identity
		}
	}
}

// findFormer looks through a checkpoint of the first release.
func (t *Table) findFormer(from map[string][]byte) {
	f := &t.changes.former
	add := func(identity string) {
		f.unclaimed[identity] = true
		f.unsaved[identity] = []byte(heirMark)
	}
	for id := range ID(t.exact.Len()) {
		exact := t.Cells(id)
		// The cell of text or an integer is its identity, and still is. That of a truth value now has a number's.
		if identity := t.Identity(id); exact != identity || strings.HasSuffix(exact, "true") || strings.HasSuffix(exact, "false") {
			add(identity)
		}
	}
	for key := range from {
		if identity, ok := strings.CutPrefix(key, statePrefix); ok && from[RecordPrefix+identity] == nil {
			add(identity)
		}
	}
}

// identifier is cells.Identity, but that an heir has the identity of its former key.
func (t *Table) identifier(record arrow.Record) cells.Encoder {
	identify := cells.Identity(record)
	if t.changes == nil || len(t.changes.former.unclaimed)+len(t.changes.former.byHeir) == 0 {
		return identify
	}
	f := &t.changes.former
	identifyByJSON := cells.Identity(dynamic.OnlyJSON(record))
	return func(dst []byte, row int) []byte {
		whole := identify(dst, row)
		identity := whole[len(dst):]
		if former, isHeir := f.byHeir[string(identity)]; isHeir {
			return append(dst, former...)
		}
		former := string(identifyByJSON(nil, row))
		if !f.unclaimed[former] {
			return whole
		}
		delete(f.unclaimed, former)
		f.byHeir[string(identity)] = former
		f.unsaved[former] = append([]byte(heirMark), identity...)
		return append(dst, former...)
	}
}

// SaveFormer goes with Save, in a table whose keys may come from Python.
func (t *Table) SaveFormer(to *checkpoint.Changes) {
	if t.exact == nil {
		return
	}
	f := &t.changes.former
	for identity, value := range f.unsaved {
		to.Put(formerPrefix+identity, value)
	}
	clear(f.unsaved)
}
