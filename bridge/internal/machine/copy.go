package machine

import "unsafe"

// maxDepth is the deepest nesting that is followed. It is far under every CPython's recursion limit.
const maxDepth = 64

// Copy returns a deep copy in h of a value from any Heap, with its own strings and nothing frozen but a program's
// constants, which stay themselves. A list, dict or instance that occurs twice is copied once. A value that is nested
// too deeply or is too large is not ok.
func (h *Heap) Copy(v Value) (Value, bool) {
	c := &h.copier
	c.heap, c.room = h, budget
	copied := c.copy(v, 0)
	clear(c.few)
	c.few, c.many = c.few[:0], nil
	return copied, c.room >= 0
}

type copier struct {
	heap *Heap
	room int
	few  []copied                 // the first objects, which are quicker to search than a map
	many map[unsafe.Pointer]Value // the rest
}

type copied struct {
	from unsafe.Pointer
	to   Value
}

func (c *copier) copy(v Value, depth int) Value {
	if depth > maxDepth {
		c.room = -1
	}
	switch {
	case v.kind < KindStr || c.room < 0:
		return v
	case v.kind == KindStr:
		c.room -= len(v.Str())
		return c.heap.Str(v.Str())
	case v.kind == KindTuple:
		items := c.heap.values.take(len(v.tuple()))
		c.fill(items, v.tuple(), depth)
		return tupleOf(items)
	case v.object().owner == constantStamp:
		return v
	}
	return c.copyObject(v, depth)
}

func (c *copier) copyObject(v Value, depth int) Value {
	known := c.find(v.data)
	if known.kind != KindUnset {
		return known
	}
	from := v.object()
	keys := from.keys
	if from.class == nil || from.class.hasDict() {
		keys = c.heap.keys.take(len(from.keys))
		for i, key := range from.keys {
			c.room -= len(key)
			keys[i] = c.heap.clone(key)
		}
	}
	items := c.heap.values.take(len(from.items))
	to := c.heap.newObject(v.kind, from.class, keys, items)
	c.remember(v.data, to)
	c.fill(items, from.items, depth)
	return to
}

func (c *copier) fill(to, from []Value, depth int) {
	c.room -= valueCost * len(from)
	for i, item := range from {
		to[i] = c.copy(item, depth+1)
	}
}

func (c *copier) find(from unsafe.Pointer) Value {
	for _, known := range c.few {
		if known.from == from {
			return known.to
		}
	}
	return c.many[from]
}

func (c *copier) remember(from unsafe.Pointer, to Value) {
	const few = 32
	if len(c.few) < few {
		c.few = append(c.few, copied{from, to})
		return
	}
	if c.many == nil {
		c.many = map[unsafe.Pointer]Value{}
	}
	c.many[from] = to
}
