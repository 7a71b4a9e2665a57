package machine_test

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	. "github.com/transom/transom/bridge/internal/machine"
)

// described is every bit and type of a value, as testdata/describing.py writes it.
type described struct {
	Type  string      `json:"type"`
	Text  string      `json:"text,omitempty"`
	Keys  []string    `json:"keys,omitempty"`
	Items []described `json:"items,omitempty"`
}

func (d described) String() string {
	text, _ := json.Marshal(d)
	return string(text)
}

var typeNames = [...]string{"unset", "NoneType", "bool", "int", "float", "str", "tuple", "list", "dict", ""}

var classKinds = []string{"row", "namedtuple", "columns", "dataclass", "object"}

func describe(v Value) described {
	d := described{Type: typeNames[v.Kind()], Keys: v.Keys()}
	for _, item := range v.Items() {
		d.Items = append(d.Items, describe(item))
	}
	text, _ := AppendStr(nil, v)
	d.Text = string(text)
	if v.Kind() == KindFloat {
		d.Text = strconv.FormatUint(math.Float64bits(v.Float()), 10)
	}
	if v.Kind() == KindInstance {
		d.Type, d.Text = classKinds[v.Class().Kind], v.Class().Name
	}
	return d
}

// classTable makes one Class for each name and list of fields.
type classTable map[string]*Class

func (c classTable) add(class *Class) { c[class.Name+" "+strings.Join(class.Fields, " ")] = class }

func (c classTable) of(d described) *Class {
	name := d.Text + " " + strings.Join(d.Keys, " ")
	if c[name] == nil {
		c[name] = &Class{Kind: ClassKind(slices.Index(classKinds, d.Type)), Name: d.Text, Fields: d.Keys, Frozen: d.Text == "Fixed"}
	}
	return c[name]
}

func (c classTable) build(h *Heap, d described) Value {
	var items []Value
	for _, item := range d.Items {
		items = append(items, c.build(h, item))
	}
	switch d.Type {
	case "NoneType":
		return None()
	case "bool":
		return Bool(d.Text == "True")
	case "int":
		n, _ := strconv.ParseInt(d.Text, 10, 64)
		return Int(n)
	case "float":
		bits, _ := strconv.ParseUint(d.Text, 10, 64)
		return Float(math.Float64frombits(bits))
	case "str":
		return Str(d.Text)
	case "tuple":
		return h.Tuple(items...)
	case "list":
		return h.List(items...)
	case "dict":
		return h.Dict(d.Keys, items...)
	}
	return h.Instance(c.of(d), items...)
}
