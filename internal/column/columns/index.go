package columns

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"weak"

	"github.com/apache/arrow/go/v17/arrow"
)

// A fieldList is a schema or a struct type.
type fieldList[T any] interface {
	*T
	NumFields() int
	Field(position int) arrow.Field
	FieldIndices(name string) []int
}

// index returns the position of the field called name, or -1. A tuple's field f0 also answers to 0.
func index[T any, List fieldList[T]](fields List, name string) (int, error) {
	found := fields.FieldIndices(name)
	if len(found) == 0 {
		found = looseMatches(fields, name)
	}
	if len(found) == 0 && isNumber(name) {
		found = fields.FieldIndices("f" + name)
	}
	switch len(found) {
	case 0:
		return -1, nil
	case 1:
		return found[0], nil
	}
	return -1, fmt.Errorf("the name %q fits two columns, %q and %q: rename one", name, fields.Field(found[0]).Name, fields.Field(found[1]).Name)
}

func isNumber(name string) bool {
	_, err := strconv.Atoi(name)
	return err == nil
}

// Fold gives the same text for names that differ only in letter case.
func Fold(name string) string { return strings.ToLower(strings.ToUpper(name)) }

// looseMatches ignores letter case and surrounding spaces.
func looseMatches[T any, List fieldList[T]](fields List, name string) []int {
	name = strings.TrimSpace(name)
	candidates := slices.Clone(foldedNames(fields)[Fold(name)])
	return slices.DeleteFunc(candidates, func(position int) bool {
		return !strings.EqualFold(strings.TrimSpace(fields.Field(position).Name), name)
	})
}

// folded holds what foldedNames gave for each list, by a weak pointer, for as long as the list lives.
// Without it, looking up every column of a list would take time in the square of their number.
var folded sync.Map

func foldedNames[T any, List fieldList[T]](fields List) map[string][]int {
	key := weak.Make((*T)(fields))
	if known, ok := folded.Load(key); ok {
		return known.(map[string][]int)
	}
	positions := map[string][]int{}
	for position := range fields.NumFields() {
		name := Fold(strings.TrimSpace(fields.Field(position).Name))
		positions[name] = append(positions[name], position)
	}
	folded.Store(key, positions)
	runtime.AddCleanup((*T)(fields), func(key weak.Pointer[T]) { folded.Delete(key) }, key)
	return positions
}
