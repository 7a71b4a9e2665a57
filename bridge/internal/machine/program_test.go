package machine_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	. "github.com/transom/transom/bridge/internal/machine"
)

// programOf returns a program whose one function has the statements, with the constant [1] and a named tuple.
func programOf(statements string) []byte {
	return fmt.Appendf(nil, `{"entries": {"call": 0}, "functions": [{"locals": 1, "body": [%s]}],
		"constants": [{"op": "list", "args": [{"op": "int", "s": "1"}]}],
		"classes": [{"kind": "namedtuple", "fields": ["x"]}]}`, statements)
}

func callProgram(t *testing.T, heap *Heap, statements string) Value {
	program, err := Load(programOf(statements))
	require.NoError(t, err)
	entry, _ := program.Entry("call")
	result, _ := New(program).Call(heap, entry)
	return result
}

func TestAStoreIntoAConstantLeaves(t *testing.T) {
	const store = `{"op": "assign", "args": [{"op": "none"}, {"op": "index", "args": [%s, {"op": "int", "s": "0"}]}]}`
	const list = `{"op": "builtin", "s": "list", "args": [{"op": "constant"}]}`
	require.Equal(t, KindUnset, callProgram(t, NewHeap(), fmt.Sprintf(store, `{"op": "constant"}`)).Kind())
	require.Equal(t, KindNone, callProgram(t, NewHeap(), fmt.Sprintf(store, list)).Kind())
}

func TestLoadRefusesAMalformedProgram(t *testing.T) {
	const none = `{"op": "none"}`
	of := func(expression string) []byte { return programOf(`{"op": "eval", "args": [` + expression + `]}`) }
	for problem, program := range map[string][]byte{
		"unexpected end":          []byte(`{`),
		"unknown kind of class":   []byte(`{"classes": [{"kind": "enum"}]}`),
		"a class is null":         []byte(`{"classes": [null]}`),
		"the function 3":          []byte(`{"entries": {"call": 3}}`),
		"count of parameters":     []byte(`{"functions": [{"params": 1}]}`),
		"the local 0":             []byte(`{"constants": [{"op": "local"}]}`),
		"unknown statement":       programOf(`{"op": "while"}`),
		"outside a loop":          programOf(`{"op": "break"}`),
		"outside a generator":     programOf(`{"op": "yield", "args": [` + none + `]}`),
		`if "" cannot take 0`:     programOf(`{"op": "if"}`),
		`index "" cannot take 0`:  programOf(`{"op": "assign", "args": [` + none + `, {"op": "index"}]}`),
		`unknown target "none"`:   programOf(`{"op": "assign", "args": [` + none + `, ` + none + `]}`),
		"of an update":            programOf(`{"op": "update", "s": "+", "args": [` + none + `, ` + none + `]}`),
		"unknown expression":      of(`{"op": "lambda"}`),
		"unknown builtin":         of(`{"op": "builtin", "s": "print"}`),
		`"len" cannot take 0`:     of(`{"op": "builtin", "s": "len"}`),
		"unknown type":            of(`{"op": "builtin", "s": "isinstance", "names": ["set"], "args": [` + none + `]}`),
		`unknown operator "@"`:    of(`{"op": "binary", "s": "@", "args": [` + none + `, ` + none + `]}`),
		`unknown operator "!"`:    of(`{"op": "unary", "s": "!", "args": [` + none + `]}`),
		"unknown comparison":      of(`{"op": "compare", "names": ["<>"], "args": [` + none + `, ` + none + `]}`),
		"a key with no value":     of(`{"op": "dict", "args": [` + none + `]}`),
		"an int":                  of(`{"op": "int", "s": "9223372036854775808"}`),
		"a float":                 of(`{"op": "float", "s": "1.5"}`),
		"the constant 1":          of(`{"op": "constant", "n": 1}`),
		"the class 1":             of(`{"op": "new", "n": 1}`),
		"cannot be blank":         of(`{"op": "blank"}`),
		"function 0 is recursive": of(`{"op": "call"}`),
	} {
		_, err := Load(program)
		require.ErrorContains(t, err, problem)
	}
}
