package pickle

import "github.com/transom/transom/bridge/internal/machine"

func (w *Writer) container(v machine.Value, depth int) bool {
	if v.Kind() == machine.KindTuple {
		return w.tuple(v.Items(), depth)
	}
	if w.recall(w.objects.find(v)) {
		return true
	}
	switch v.Kind() {
	case machine.KindList:
		w.op(opEmptyList)
		w.objects.add(v, w.memoise())
		return w.fill(nil, v.Items(), depth, opAppend, opAppends)
	case machine.KindDict:
		w.op(opEmptyDict)
		w.objects.add(v, w.memoise())
		return w.fill(v.Keys(), v.Items(), depth, opSetItem, opSetItems)
	}
	return w.instance(v, depth)
}

func (w *Writer) tuple(items []machine.Value, depth int) bool {
	w.beginTuple(len(items))
	for _, item := range items {
		if !w.value(item, depth) {
			return false
		}
	}
	w.endTuple(len(items))
	return true
}

func (w *Writer) beginTuple(length int) {
	if length > 3 {
		w.op(opMark)
	}
}

func (w *Writer) endTuple(length int) {
	switch {
	case length == 0:
		w.op(opEmptyTuple)
		return
	case length > 3:
		w.op(opTuple)
	default:
		w.op(byte(opTuple1 + length - 1))
	}
	w.memoiseAsCPython()
}

// fill adds items, and their keys unless those are nil, with the opcode for one or the opcode for many.
func (w *Writer) fill(keys []string, items []machine.Value, depth int, one, many byte) bool {
	if len(items) > 1 {
		w.op(opMark)
	}
	for i, item := range items {
		if keys != nil {
			w.name(keys[i])
		}
		if !w.value(item, depth) {
			return false
		}
	}
	w.endFill(len(items), one, many)
	return true
}

func (w *Writer) endFill(length int, one, many byte) {
	if length == 1 {
		w.op(one)
	} else if length > 1 {
		w.op(many)
	}
}

func (w *Writer) instance(v machine.Value, depth int) (ok bool) {
	switch class := v.Class(); class.Kind {
	case machine.ClassRow:
		w.global(restoreRow)
		w.rowNames(class)
		ok = w.tuple(v.Items(), depth)
		w.insertKind()
		w.endTuple(3)
		w.op(opReduce)
	case machine.ClassColumns:
		w.global(restoreColumns)
		w.fieldNames(class)
		ok = w.tuple(v.Items(), depth)
		w.endTuple(2)
		w.op(opReduce)
	case machine.ClassNamedTuple:
		w.global(global{class.Module, class.Name})
		ok = w.tuple(v.Items(), depth)
		w.op(opNewObj)
	default:
		return w.object(v, depth)
	}
	// A record that contains itself was written on the way, and would now be a second one.
	_, isCyclic := w.objects.find(v)
	w.objects.add(v, w.memoise())
	return ok && !isCyclic
}

func (w *Writer) object(v machine.Value, depth int) bool {
	w.global(global{v.Class().Module, v.Class().Name})
	w.op(opEmptyTuple, opNewObj)
	w.objects.add(v, w.memoise())
	if len(v.Items()) == 0 {
		return true
	}
	w.op(opEmptyDict)
	w.memoiseAsCPython()
	ok := w.fill(v.Keys(), v.Items(), depth, opSetItem, opSetItems)
	w.op(opBuild)
	return ok
}

func (w *Writer) rowNames(class *machine.Class) {
	switch {
	case len(class.Fields) == 0:
		w.op(opNone)
	case w.inList:
		w.fieldNames(class)
	default:
		w.op(opEmptyList)
		w.memoise()
		if len(class.Fields) > 1 {
			w.op(opMark)
		}
		for _, name := range class.Fields {
			w.name(name)
		}
		w.endFill(len(class.Fields), opAppend, opAppends)
	}
}

// fieldNames writes them as a tuple.
func (w *Writer) fieldNames(class *machine.Class) {
	if w.recall(w.fields.find(class)) {
		return
	}
	w.beginTuple(len(class.Fields))
	for _, name := range class.Fields {
		w.name(name)
	}
	w.endTuple(len(class.Fields))
	if w.inList {
		w.memoise()
	}
	if len(class.Fields) > 0 {
		w.fields.add(class, w.memoised-1)
	}
}

func (w *Writer) insertKind() {
	if w.recall(w.insert, w.insert > 0) {
		return
	}
	w.global(rowKind)
	w.int(0)
	w.endTuple(1)
	w.op(opReduce)
	w.insert = w.memoise()
}
