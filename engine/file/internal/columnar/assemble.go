package columnar

import (
	"errors"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/transom/transom/internal/column/columns"
)

var errLevels = errors.New("the parts of a nested value do not match")

// assemble builds a node's values from the rows that its leaves have loaded.
func assemble(n *node, leaves map[int]*leafReader) (arrow.ArrayData, error) {
	if n.children == nil {
		return leaves[n.leaf].take()
	}
	children := make([]arrow.ArrayData, len(n.children))
	for i, child := range n.children {
		data, err := assemble(child, leaves)
		if err != nil {
			return nil, err
		}
		children[i] = data
	}
	isStruct := n.dataType.ID() == arrow.STRUCT
	s := shape{length: children[0].Len()}
	if !isStruct || n.levels.HasNullableValues() {
		s = shapeOf(n, leaves[n.firstLeaf()])
	}
	expected := s.length
	buffers := []*memory.Buffer{s.validity()}
	if !isStruct {
		expected = int(s.offsets[s.length])
		buffers = append(buffers, memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(s.offsets)))
	}
	for _, child := range children {
		if child.Len() != expected {
			return nil, errLevels
		}
	}
	if fixed, ok := n.dataType.(*arrow.FixedSizeListType); ok {
		return s.fixedLists(fixed, array.MakeFromData(children[0]))
	}
	return array.NewData(n.dataType, s.length, buffers, children, s.nulls, 0), nil
}

func (n *node) firstLeaf() int {
	for n.children != nil {
		n = n.children[0]
	}
	return n.leaf
}

// A shape says which of a node's values are null and, if they are lists, where each starts.
type shape struct {
	length  int
	nulls   int
	valid   []byte
	offsets []int32
}

// shapeOf reads the levels of any leaf under a node.
func shapeOf(n *node, leaf *leafReader) shape {
	definitions := leaf.DefLevels()[:leaf.LevelsPos()]
	repetitions := leaf.RepLevels() // A leaf that is in no list has none.
	s := shape{valid: make([]byte, bitutil.BytesForBits(int64(len(definitions))))}
	var elements int32
	for i, definition := range definitions {
		var repetition int16
		if i < len(repetitions) {
			repetition = repetitions[i]
		}
		if definition < n.levels.RepeatedAncestorDefLevel || repetition > n.levels.RepLevel+1 {
			continue // An outer list is empty, or an inner one goes on.
		}
		if repetition <= n.levels.RepLevel {
			s.add(definition >= n.levels.DefLevel, elements)
		}
		if definition > n.levels.DefLevel {
			elements++
		}
	}
	s.offsets = append(s.offsets, elements)
	return s
}

func (s *shape) add(isValid bool, offset int32) {
	if isValid {
		bitutil.SetBit(s.valid, s.length)
	} else {
		s.nulls++
	}
	s.offsets = append(s.offsets, offset)
	s.length++
}

func (s *shape) validity() *memory.Buffer {
	if s.nulls == 0 {
		return nil
	}
	return memory.NewBufferBytes(s.valid)
}

// fixedLists gives each null list the elements that Arrow wants for it, and Parquet does not store.
func (s *shape) fixedLists(t *arrow.FixedSizeListType, elements arrow.Array) (arrow.ArrayData, error) {
	var parts []arrow.Array
	var taken int64
	for row := range s.length {
		start := s.offsets[row]
		switch {
		case !bitutil.BitIsSet(s.valid, row):
			parts = append(parts, array.NewSlice(elements, taken, int64(start)), columns.Nulls(t.Elem(), int(t.Len())))
			taken = int64(start)
		case s.offsets[row+1]-start != t.Len():
			return nil, errLevels
		}
	}
	padded, err := columns.Concatenate(append(parts, array.NewSlice(elements, taken, int64(elements.Len()))))
	if err != nil {
		return nil, err
	}
	return array.NewData(t, s.length, []*memory.Buffer{s.validity()}, []arrow.ArrayData{padded.Data()}, s.nulls, 0), nil
}
