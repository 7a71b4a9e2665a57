// Package generated_test compares the machine with CPython on the programs of tests/compiled. With no engine and no
// worker in between, it can try far more of them.
package generated_test

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	. "github.com/transom/transom/bridge/internal/machine"
	"github.com/transom/transom/bridge/internal/pickle"
	"github.com/transom/transom/internal/testenv"
)

const programsPerProcess = 1000

// record returns the pieces that record.py prints.
func record(t *testing.T, python, seed string, programs int) []byte {
	t.Helper()
	var problems bytes.Buffer
	command := exec.CommandContext(t.Context(), python, "-B", "tests/compiled/testdata/record.py", t.TempDir(), seed, strconv.Itoa(programs))
	command.Dir, command.Stderr = "../../../..", &problems
	command.Env = append(os.Environ(), "PYTHONPATH=python")
	output, err := command.Output()
	require.NoError(t, err, problems.String())
	return output
}

// TRANSOM_PROGRAMS sets how many programs are drawn, and TRANSOM_SEED draws others.
func TestGeneratedProgramsGiveCPythonsAnswersOrLeave(t *testing.T) {
	programs, err := strconv.Atoi(cmp.Or(os.Getenv("TRANSOM_PROGRAMS"), "300"))
	require.NoError(t, err)
	python, r := testenv.PythonWith(t), &replay{heap: NewHeap()}
	for first := 0; first < programs; first += programsPerProcess {
		seed := fmt.Sprint(cmp.Or(os.Getenv("TRANSOM_SEED"), "1"), "-", first)
		t.Run(seed, func(t *testing.T) {
			r.t = t
			output := record(t, python, seed, min(programsPerProcess, programs-first))
			for len(output) > 0 {
				end := 5 + binary.LittleEndian.Uint32(output[1:])
				r.take(output[0], output[5:end])
				output = output[end:]
			}
		})
	}
	t.Logf("%d programs: %d calls agreed, %d left with an answer in CPython, and %d raised", r.programs, r.agreed, r.left, r.raised)
	require.Equal(t, programs, r.programs)
	require.Greater(t, r.agreed, 3*r.left, "most calls must be answered")
}

// A replay makes the calls that CPython has recorded.
type replay struct {
	t             *testing.T
	text, entry   string
	program       *Program
	machine       *Machine
	reader        *pickle.Reader
	heap          *Heap
	before, after [][]byte

	programs, agreed, left, raised int
}

func (r *replay) take(letter byte, content []byte) {
	switch letter {
	case 'T':
		r.text = string(content)
		r.programs++
	case 'P':
		program, err := Load(content)
		require.NoError(r.t, err, r.text)
		r.program, r.machine = program, New(program)
		r.reader = pickle.NewReader(pickle.NewClasses(program.Classes()))
	case 'E':
		r.entry, r.before, r.after = string(content), nil, nil
	case 'A':
		r.before = append(r.before, content)
	case 'B':
		r.after = append(r.after, content)
	case 'X':
		r.raised++
		_, answered := r.call()
		if answered {
			r.fail("it gave an answer, and CPython raised")
		}
	case 'R':
		r.compare(append(r.after, content))
	}
}

// call returns the arguments as the call has left them, and then its result.
func (r *replay) call() (values []Value, answered bool) {
	r.heap.Reset()
	for _, pickled := range r.before {
		arg, ok := r.reader.Read(r.heap, pickled)
		if !ok {
			return nil, false
		}
		values = append(values, arg)
	}
	entry, _ := r.program.Entry(r.entry)
	result, answered := r.machine.Call(r.heap, entry, values...)
	return append(values, result), answered
}

func (r *replay) compare(pickles [][]byte) {
	values, answered := r.call()
	if !answered {
		r.left++
		return
	}
	for i, pickled := range pickles {
		want, ok := r.reader.Read(r.heap, pickled)
		if !ok || !identical(want, values[i]) {
			got, _ := new(pickle.Writer).Append(nil, values[i])
			r.fail(fmt.Sprintf("value %d is %q, and in CPython %q", i, got, pickled))
		}
	}
	r.agreed++
}

func (r *replay) fail(problem string) {
	r.t.Fatalf("%s of %q: %s\n%s", r.entry, r.before, problem, r.text)
}

// identical compares every bit and type.
func identical(a, b Value) bool {
	if a.Kind() != b.Kind() {
		return false
	}
	switch a.Kind() {
	case KindBool, KindInt:
		return a.Int() == b.Int()
	case KindFloat:
		return math.Float64bits(a.Float()) == math.Float64bits(b.Float())
	case KindStr:
		return a.Str() == b.Str()
	case KindInstance:
		if a.Class().Kind != b.Class().Kind || a.Class().Name != b.Class().Name {
			return false
		}
	default:
	}
	return slices.Equal(a.Keys(), b.Keys()) && slices.EqualFunc(a.Items(), b.Items(), identical)
}
