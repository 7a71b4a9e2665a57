// Package style_test checks what the linters cannot of how the Go source reads.
package style_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const root = "../.."

func TestNoConditionHidesAnAssignment(t *testing.T) {
	var files int
	require.NoError(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != root && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "build"):
			return fs.SkipDir
		case filepath.Ext(path) == ".go":
			files++
			for _, place := range hiddenIn(t, path, nil) {
				t.Errorf("%s: the condition does not test what comes before it; give that a line of its own", place)
			}
		}
		return nil
	}))
	require.Greater(t, files, 100)
}

func TestWhatCountsAsHidden(t *testing.T) {
	for statement, isHidden := range map[string]bool{
		"if err := f(); err != nil {}":     false,
		"if v, ok := m[k]; ok {}":          false,
		"if s.n, err = f(); err != nil {}": false,
		"switch n := f(); { case n > 1: }": false,
		"if s.a = b; s.c {}":               true,
		"if f(); ok {}":                    true,
		"if n += 2; n > 9 {}":              true,
		"if a, b = 1, 2; a > b {}":         true,
		"switch n := f(); { case other: }": true,
	} {
		assert.Equal(t, isHidden, len(hiddenIn(t, "case.go", "package p; func _() { "+statement+" }")) > 0, statement)
	}
}

// hiddenIn reads the file at path, unless it is given the source.
func hiddenIn(t *testing.T, path string, source any) (places []token.Position) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, source, parser.ParseComments)
	require.NoError(t, err)
	if ast.IsGenerated(file) {
		return nil
	}
	for node := range ast.Preorder(file) {
		first, tests := partsOf(node)
		if first != nil && !serves(first, tests) {
			places = append(places, positions.Position(node.Pos()))
		}
	}
	return places
}

// partsOf returns the statement before the condition of an if or a switch, and what is then tested.
func partsOf(node ast.Node) (first ast.Stmt, tests []ast.Expr) {
	switch node := node.(type) {
	case *ast.IfStmt:
		return node.Init, []ast.Expr{node.Cond}
	case *ast.SwitchStmt:
		if node.Tag != nil {
			tests = append(tests, node.Tag)
		}
		for _, clause := range node.Body.List {
			tests = append(tests, clause.(*ast.CaseClause).List...)
		}
		return node.Init, tests
	}
	return nil, nil
}

// serves reports whether a statement only gets the values for some tests.
func serves(first ast.Stmt, tests []ast.Expr) bool {
	assignment, ok := first.(*ast.AssignStmt)
	if !ok {
		return false
	}
	isTested := func(target ast.Expr) bool { return mentions(tests, target) }
	isUntested := func(target ast.Expr) bool { return !isTested(target) }
	if len(assignment.Rhs) > 1 {
		return assignment.Tok == token.DEFINE && !slices.ContainsFunc(assignment.Lhs, isUntested)
	}
	isPlain := assignment.Tok == token.DEFINE || assignment.Tok == token.ASSIGN
	return isPlain && slices.ContainsFunc(assignment.Lhs, isTested)
}

func mentions(tests []ast.Expr, target ast.Expr) bool {
	for _, test := range tests {
		for node := range ast.Preorder(test) {
			if part, ok := node.(ast.Expr); ok && types.ExprString(part) == types.ExprString(target) {
				return true
			}
		}
	}
	return false
}
