package machine

import "fmt"

// ClassKind says how the instances of a Class behave.
type ClassKind uint8

// The kinds of class.
const (
	ClassRow        ClassKind = iota // transom.row.Row
	ClassNamedTuple                  // collections.namedtuple or typing.NamedTuple
	ClassColumns                     // the tuple that a function gets for several columns
	ClassDataclass
	ClassObject
)

var classKinds = map[string]ClassKind{
	"row":        ClassRow,
	"namedtuple": ClassNamedTuple,
	"columns":    ClassColumns,
	"dataclass":  ClassDataclass,
	"object":     ClassObject,
}

// UnmarshalText reads the kind as a program spells it.
func (k *ClassKind) UnmarshalText(text []byte) error {
	kind, ok := classKinds[string(text)]
	if !ok {
		return fmt.Errorf("unknown kind of class %q", text)
	}
	*k = kind
	return nil
}

// Class is a record class. It never changes, and any program can use the instances of any Class.
type Class struct {
	Kind   ClassKind `json:"kind"`
	Module string    `json:"module"`
	Name   string    `json:"name"`
	Fields []string  `json:"fields"`
	Frozen bool      `json:"frozen"`
}

func (c *Class) hasDict() bool { return c.Kind >= ClassDataclass }
func (c *Class) isTuple() bool { return c.Kind == ClassNamedTuple || c.Kind == ClassColumns }

func (c *Class) isIndexedByName() bool { return c.Kind == ClassRow || c.Kind == ClassColumns }
