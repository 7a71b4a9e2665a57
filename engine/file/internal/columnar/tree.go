package columnar

import (
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/columns"
)

// A node is a Parquet column, or a part of one, with the type in which it is read.
type node struct {
	dataType arrow.DataType
	// levels say where the node has a place, and where that is not null.
	levels   file.LevelInfo
	children []*node
	// leaf is the position of a node without children among the file's leaves.
	leaf int
}

func (n *node) appendLeaves(leaves []*node) []*node {
	if n.children == nil {
		return append(leaves, n)
	}
	for _, child := range n.children {
		leaves = child.appendLeaves(leaves)
	}
	return leaves
}

// A planter makes the nodes of one column. Each of its methods takes the levels of the parent, and a hint:
// the type that the file's writer had for that part, or nil.
type planter struct {
	how      reading
	nextLeaf int
}

// field reads a repeated field that nothing annotates as a list.
func (p *planter) field(stored schema.Node, levels file.LevelInfo, hint arrow.DataType) *node {
	if stored.RepetitionType() == parquet.Repetitions.Repeated {
		return listOf(p.value(stored, repeated(levels), nil), levels, nil)
	}
	levels.Increment(stored)
	return p.value(stored, levels, hint)
}

func repeated(levels file.LevelInfo) file.LevelInfo {
	levels.IncrementRepeated()
	return levels
}

// value is for a field whose own repetition is already in the levels.
func (p *planter) value(stored schema.Node, levels file.LevelInfo, hint arrow.DataType) *node {
	if dictionary, ok := hint.(*arrow.DictionaryType); ok {
		hint = dictionary.ValueType
	}
	group, isGroup := stored.(*schema.GroupNode)
	if !isGroup {
		p.nextLeaf++
		return &node{dataType: leafType(stored.(*schema.PrimitiveNode), hint, p.how), levels: levels, leaf: p.nextLeaf - 1}
	}
	if group.NumFields() == 1 && group.Field(0).RepetitionType() == parquet.Repetitions.Repeated {
		switch group.LogicalType().(type) {
		case schema.ListLogicalType:
			return p.list(group, levels, hint)
		case schema.MapLogicalType:
			return p.dictionary(group, levels, hint)
		}
	}
	return p.structure(group, levels, hint)
}

func (p *planter) structure(group *schema.GroupNode, levels file.LevelInfo, hint arrow.DataType) *node {
	n := &node{levels: levels, children: make([]*node, group.NumFields())}
	fields := make([]arrow.Field, group.NumFields())
	hints, _ := hint.(*arrow.StructType)
	for i := range fields {
		var hint arrow.DataType
		if hints != nil && hints.NumFields() == len(fields) {
			hint = hints.Field(i).Type
		}
		n.children[i] = p.field(group.Field(i), levels, hint)
		fields[i] = columns.Field(group.Field(i).Name(), n.children[i].dataType)
	}
	n.dataType = arrow.StructOf(fields...)
	return n
}

func (p *planter) elementHint(hint arrow.DataType) arrow.DataType {
	list, ok := hint.(arrow.ListLikeType)
	if !ok || p.how == former && hint.ID() == arrow.LARGE_LIST {
		return nil
	}
	return list.Elem()
}

// list follows the format's rules for old writers, whose repeated field is the element itself.
func (p *planter) list(group *schema.GroupNode, levels file.LevelInfo, hint arrow.DataType) *node {
	inner := group.Field(0)
	inside := repeated(levels)
	wrapper, isGroup := inner.(*schema.GroupNode)
	switch {
	case !isGroup, wrapper.NumFields() != 1:
	case p.how != former && wrapper.Field(0).RepetitionType() == parquet.Repetitions.Repeated:
	case wrapper.Name() == "array", wrapper.Name() == group.Name()+"_tuple":
		return listOf(p.structure(wrapper, inside, p.elementHint(hint)), levels, hint)
	default:
		return listOf(p.field(wrapper.Field(0), inside, p.elementHint(hint)), levels, hint)
	}
	return listOf(p.value(inner, inside, p.elementHint(hint)), levels, hint)
}

func listOf(element *node, levels file.LevelInfo, hint arrow.DataType) *node {
	n := &node{dataType: arrow.ListOf(element.dataType), levels: levels, children: []*node{element}}
	if fixed, ok := hint.(*arrow.FixedSizeListType); ok {
		n.dataType = arrow.FixedSizeListOf(fixed.Len(), element.dataType)
	}
	return n
}

// dictionary reads a map. One without values is the list of its keys.
func (p *planter) dictionary(group *schema.GroupNode, levels file.LevelInfo, hint arrow.DataType) *node {
	pair, isGroup := group.Field(0).(*schema.GroupNode)
	if !isGroup || pair.NumFields() != 2 {
		return p.list(group, levels, nil)
	}
	entries := p.structure(pair, repeated(levels), p.elementHint(hint))
	dataType := arrow.MapOf(entries.children[0].dataType, entries.children[1].dataType)
	entries.dataType = dataType.Elem()
	return &node{dataType: dataType, levels: levels, children: []*node{entries}}
}
