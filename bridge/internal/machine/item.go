package machine

import (
	"slices"
	"strings"
)

// What a search gives in place of a position.
const (
	absent    = -1
	uncertain = -2
)

// finder remembers where one place in a program last found its key.
type finder struct {
	position int
	class    *Class // whose fields were searched
	name     string // the field that was found there, for an index by name
}

// recall returns the item at the remembered position, if it has that very name, or else nil.
func (at *finder) recall(o *object, name string) *Value {
	if uint(at.position) < uint(len(o.keys)) && identical(o.keys[at.position], name) {
		return &o.items[at.position]
	}
	return nil
}

// find returns the position of a key of a dict, or of an attribute in a `__dict__`.
func (m *Machine) find(o *object, key string, at *finder) int {
	if at.position < len(o.keys) && o.keys[at.position] == key {
		m.fuel -= len(key)
		return at.position
	}
	return m.search(o, key, at)
}

func (m *Machine) search(o *object, key string, at *finder) int {
	const worthIndexing = 8
	if o.owner == constantStamp && m.heap.owner != constantStamp && len(o.keys) > worthIndexing {
		m.fuel -= len(key)
		return m.indexOf(o)[key] - 1
	}
	if !m.spend(len(o.keys) * (1 + len(key)/8)) {
		return uncertain
	}
	position := slices.Index(o.keys, key)
	at.position, at.class = max(position, 0), nil
	return position
}

// indexOf returns one more than the position of each key of a constant.
func (m *Machine) indexOf(o *object) map[string]int {
	index := m.indexes[o]
	if index != nil {
		return index
	}
	index = make(map[string]int, len(o.keys))
	for i, key := range o.keys {
		index[key] = i + 1
	}
	if m.indexes == nil {
		m.indexes = map[*object]map[string]int{}
	}
	m.indexes[o] = index
	return index
}

// findKey returns the position of any value among the keys of a dict.
func (m *Machine) findKey(o *object, key Value, at *finder) int {
	switch {
	case key.kind == KindStr:
		return m.find(o, key.Str(), at)
	case key.left() || key.kind > KindStr:
		return uncertain
	}
	return absent
}

// findField returns the position of a field of a Row or a named tuple. Of columns with one name, the last wins.
func (m *Machine) findField(o *object, name string, at *finder) int {
	if at.class != o.class || at.name != name {
		fields := o.class.Fields
		m.fuel -= len(fields)
		position := slices.Index(fields, name)
		if position < 0 {
			return absent
		}
		for i := position; o.class.Kind == ClassColumns && i < len(fields); i++ {
			if fields[i] == name {
				position = i
			}
		}
		*at = finder{position: position, class: o.class, name: fields[position]}
	}
	if at.position >= len(o.items) {
		return absent
	}
	return at.position
}

// offset returns the position that an index means among so many items.
func offset(index int64, count int) int {
	if index < 0 {
		index += int64(count)
	}
	if uint64(index) >= uint64(count) {
		return absent
	}
	return int(index)
}

// position returns which of the container's Items is container[key].
func (m *Machine) position(container, key Value, at *finder) int {
	if key.kind == KindStr {
		switch {
		case container.kind == KindDict:
			return m.find(container.object(), key.Str(), at)
		case container.kind == KindInstance && container.object().class.isIndexedByName():
			return m.findField(container.object(), key.Str(), at)
		}
		return uncertain
	}
	items, ok := container.sequence()
	if !ok || !key.isInt() {
		return uncertain
	}
	return offset(key.Int(), len(items))
}

func (m *Machine) item(container, key Value, at *finder) Value {
	if container.kind == KindStr {
		return m.character(container.Str(), key)
	}
	position := m.position(container, key, at)
	if position < 0 {
		return leave()
	}
	return container.Items()[position]
}

func (b *builder) index(n *node) func() Value {
	m, container, key, at := b.m, b.expression(&n.Args[0]), b.expression(&n.Args[1]), new(finder)
	switch n.Args[1].Op {
	case "int":
		index := key.get()
		return func() Value {
			c := container.get()
			if c.kind == KindTuple && index.bits < c.bits {
				return c.tuple()[index.bits]
			}
			return m.item(c, index, at)
		}
	case "str":
		name := n.Args[1].S
		return func() Value {
			c := container.get()
			if c.kind == KindDict {
				item := at.recall(c.object(), name)
				if item != nil {
					return *item
				}
			}
			return m.item(c, Str(name), at)
		}
	}
	return func() Value { return m.item(container.get(), key.get(), at) }
}

func (m *Machine) mayChange(v Value) bool { return isMutable(v) && v.object().owner == m.heap.owner }

func (m *Machine) setItem(container, key, v Value, at *finder) bool {
	position := m.position(container, key, at)
	switch {
	case !m.mayChange(container):
		return false
	case position >= 0:
		container.object().items[position] = v
		return true
	}
	return position == absent && container.kind == KindDict && m.extend(container.object(), key.Str(), v)
}

// extend adds a key that the object lacks.
func (m *Machine) extend(o *object, key string, v Value) bool {
	count := len(o.items)
	if !m.spend(2 * valueCost * count) {
		return false
	}
	items := m.heap.values.take(count + 1)
	copy(items, o.items)
	items[count] = v
	o.items = items
	if o.class != nil && count < len(o.class.Fields) && o.class.Fields[count] == key && sameKeys(o.keys, o.class.Fields[:count]) {
		o.keys = o.class.Fields[:count+1]
		return true
	}
	keys := m.heap.keys.take(count + 1)
	copy(keys, o.keys)
	keys[count] = key
	o.keys = keys
	return true
}

// rowAttributes are those of the class Row, which hide fields of the same names.
var rowAttributes = []string{
	"_fields", "_row_kind", "_values", "_names", "_no_field", "_position",
	"of_kind", "get_row_kind", "set_row_kind", "set_field_names", "get_fields_by_names", "as_dict",
}

// attributePosition returns which of an instance's Items is its attribute.
func (m *Machine) attributePosition(v Value, name string, at *finder) int {
	if v.kind != KindInstance {
		return uncertain
	}
	o := v.object()
	switch {
	case o.class.hasDict():
		return m.find(o, name, at)
	case at.class == o.class && at.position < len(o.items):
		return at.position
	case strings.HasPrefix(name, "__") || (o.class.Kind == ClassRow && slices.Contains(rowAttributes, name)):
		return uncertain
	}
	return m.findField(o, name, at)
}

func (b *builder) attribute(n *node) func() Value {
	m, instance, name, at := b.m, b.expression(&n.Args[0]), n.S, new(finder)
	return func() Value {
		v := instance.get()
		if v.kind == KindInstance && v.object().class.hasDict() {
			item := at.recall(v.object(), name)
			if item != nil {
				return *item
			}
		}
		position := m.attributePosition(v, name, at)
		if position < 0 {
			return leave()
		}
		return v.object().items[position]
	}
}

func (m *Machine) setAttribute(instance Value, name string, v Value, at *finder) bool {
	position := m.attributePosition(instance, name, at)
	if position == uncertain || !m.mayChange(instance) {
		return false
	}
	o := instance.object()
	if position == absent {
		return o.class.hasDict() && slices.Contains(o.class.Fields, name) && m.extend(o, name, v)
	}
	o.items[position] = v
	return true
}

// slice takes an object and its two bounds.
func (m *Machine) slice(args []Value) Value {
	v := args[0]
	if v.kind == KindStr {
		return m.substring(v.Str(), args[1], args[2])
	}
	items, isSequence := v.sequence()
	start, end, ok := bounds(args[1], args[2], len(items))
	switch {
	case !isSequence || !ok:
		return leave()
	case v.kind == KindTuple:
		return tupleOf(items[start:end])
	case v.isTuple():
		return m.madeTuple(items[start:end])
	}
	return m.madeList(items[start:end])
}

func bounds(lower, upper Value, count int) (start, end int, ok bool) {
	start, lowerOK := bound(lower, 0, count)
	end, upperOK := bound(upper, count, count)
	return start, max(start, end), lowerOK && upperOK
}

func bound(v Value, ifNone, count int) (int, bool) {
	if !v.isInt() {
		return ifNone, v.kind == KindNone
	}
	index := v.Int()
	if index < 0 {
		index += int64(count)
	}
	return int(min(max(index, 0), int64(count))), true
}
