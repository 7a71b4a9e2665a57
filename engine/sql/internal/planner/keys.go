package planner

import (
	"strings"

	"github.com/transom/transom/engine/sql/internal/syntax"
	"github.com/transom/transom/internal/column/columns"
)

// A keyList holds the keys of a GROUP BY, of which no two differ only in letter case.
type keyList struct {
	all []*syntax.Expr
	// positions has the keys by their heads, and then by their folded text.
	positions map[head]map[string]int
}

// A head rules out most expressions without their being written out.
type head struct {
	kind syntax.Kind
	name string
}

func headOf(e *syntax.Expr) head { return head{e.Kind, columns.Fold(e.Name)} }

func (k *keyList) add(key *syntax.Expr) {
	if k.positions == nil {
		k.positions = map[head]map[string]int{}
	}
	if k.positions[headOf(key)] == nil {
		k.positions[headOf(key)] = map[string]int{}
	}
	k.positions[headOf(key)][folded(key)] = len(k.all)
	k.all = append(k.all, key)
}

// find returns the position of the key that e is, or -1. Names of columns match in any letter case.
func (k *keyList) find(e *syntax.Expr) int {
	alike := k.positions[headOf(e)]
	if alike == nil {
		return -1
	}
	if position, found := alike[folded(e)]; found {
		return position
	}
	return -1
}

// determines reports whether e reads no column but through the keys.
func (k *keyList) determines(e *syntax.Expr) bool {
	withoutKeys := e.Rewrite(func(part *syntax.Expr) *syntax.Expr {
		if k.find(part) >= 0 {
			return &syntax.Expr{}
		}
		return nil
	})
	return withoutKeys.Find(func(part *syntax.Expr) bool { return part.Kind == syntax.Column }) == nil
}

func folded(e *syntax.Expr) string {
	return e.Rewrite(func(part *syntax.Expr) *syntax.Expr {
		if part.Kind == syntax.Column {
			return syntax.Ref(strings.ToLower(part.Name), part.At)
		}
		return nil
	}).Typed()
}
