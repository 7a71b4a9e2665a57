package machine_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	. "github.com/transom/transom/bridge/internal/machine"
	"github.com/transom/transom/internal/testenv"
)

// runPython returns what a script in testdata prints.
func runPython(t testing.TB, args ...string) []byte {
	t.Helper()
	sources, err := filepath.Abs("../../../python")
	require.NoError(t, err)
	var problems bytes.Buffer
	command := exec.CommandContext(t.Context(), testenv.PythonWith(t), append([]string{"-B"}, args...)...)
	command.Dir, command.Stderr = "testdata", &problems
	command.Env = append(os.Environ(), "PYTHONPATH="+sources)
	output, err := command.Output()
	require.NoError(t, err, problems.String())
	return output
}

// recorded is a call and what CPython made of it.
type recorded struct {
	Entry    string
	Args     []described
	Ordinary bool
	Result   described
	JSON     string
	Raised   string
}

func TestEveryOperationGivesCPythonsAnswerOrLeaves(t *testing.T) {
	seed := cmp.Or(os.Getenv("TRANSOM_SEED"), "1")
	if !testenv.Full {
		compareWithCPython(t, runPython(t, "oracle.py", t.TempDir(), seed, "120"))
		return
	}
	for i, variable := range []string{"OLDEST_PYTHON", "NEWEST_PYTHON"} {
		t.Run(variable, func(t *testing.T) {
			t.Setenv("TRANSOM_PYTHON", cmp.Or(os.Getenv(variable), os.Getenv("TRANSOM_PYTHON")))
			compareWithCPython(t, runPython(t, "oracle.py", t.TempDir(), seed+strconv.Itoa(i), "2000"))
		})
	}
}

func compareWithCPython(t *testing.T, output []byte) {
	source, output, _ := bytes.Cut(output, []byte("\n"))
	program, err := Load(source)
	require.NoError(t, err)
	m, heap, classes, store := New(program), NewHeap(), classTable{}, &Store{}
	answered, failed := map[string]bool{}, map[string]bool{}
	for line := range bytes.Lines(output) {
		var call recorded
		require.NoError(t, json.Unmarshal(line, &call))
		entry, _ := program.Entry(call.Entry)
		heap.Reset()
		var args []Value
		for _, arg := range call.Args {
			args = append(args, classes.build(heap, arg))
		}
		result, ok := m.Call(heap, entry, args...)
		answered[call.Entry] = answered[call.Entry] || ok
		problem := ""
		if ok {
			problem = difference(call, result, heap, store)
		} else if call.Ordinary && call.Raised == "" {
			problem = "it left"
		}
		if problem != "" && !failed[call.Entry] {
			failed[call.Entry] = true
			t.Errorf("%s: %s", problem, line)
		}
	}
	require.NotEmpty(t, answered)
	for name, ok := range answered {
		require.True(t, ok, "%s always left", name)
	}
}

// difference says how the result, its JSON or a copy of it departs from CPython's.
func difference(call recorded, result Value, heap *Heap, store *Store) string {
	want := call.Result.String()
	if describe(result).String() != want {
		return "it gave " + describe(result).String()
	}
	text, ok := AppendJSON(nil, result)
	if string(text) != call.JSON && (ok || call.Ordinary) {
		return "its JSON is " + string(text)
	}
	copied, _ := heap.Copy(result)
	if describe(copied).String() != want {
		return "its copy is " + describe(copied).String()
	}
	slot := len(want) % 3
	if store.Put(slot, result) {
		stored, _ := store.Get(heap, slot)
		if describe(stored).String() != want {
			return "it was stored as " + describe(stored).String()
		}
	}
	return ""
}
