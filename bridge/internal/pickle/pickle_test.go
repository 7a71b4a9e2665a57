package pickle_test

import (
	"encoding/hex"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/bridge/internal/machine"
	"github.com/transom/transom/bridge/internal/pickle"
)

var classes = []*machine.Class{
	{Kind: machine.ClassNamedTuple, Module: "__main__", Name: "Pair", Fields: []string{"low", "high"}},
	{Kind: machine.ClassDataclass, Module: "__main__", Name: "Reading", Fields: []string{"sensor", "temp"}, Frozen: true},
	{Kind: machine.ClassObject, Module: "__main__", Name: "Tally", Fields: []string{"count"}},
}

var found struct {
	sync.Once
	interpreter string
}

// python runs testdata/values.py in an interpreter that has the worker's packages.
func python(t *testing.T, input string, args ...string) string {
	found.Do(func() {
		py := bridge.New(bridge.ManagedEnv())
		require.NoError(t, py.Prepare(t.Context(), slog.New(slog.DiscardHandler)))
		environment, err := py.Inspect(t.Context())
		require.NoError(t, err)
		found.interpreter = environment.Executable
		if len(environment.Missing) > 0 {
			found.interpreter = filepath.Join(environment.Managed, "bin", "python")
		}
	})
	command := exec.CommandContext(t.Context(), found.interpreter, append([]string{"-B", "testdata/values.py"}, args...)...)
	command.Env = append(command.Environ(), "PYTHONPATH=../../../python")
	command.Stdin = strings.NewReader(input)
	output, err := command.CombinedOutput()
	require.NoError(t, err, string(output))
	return strings.TrimSpace(string(output))
}

// pythonPickles returns those of values that the machine has, under "mine", and the rest under "other".
func pythonPickles(t *testing.T) map[string][][]byte {
	pickles := map[string][][]byte{}
	for line := range strings.Lines(python(t, "")) {
		words := strings.Fields(line)
		data, err := hex.DecodeString(words[1])
		require.NoError(t, err)
		pickles[words[0]] = append(pickles[words[0]], data)
	}
	return pickles
}

// rewritten returns a line with a pickle, the host's pickle of its value, and that of a list that has it twice.
func rewritten(t *testing.T, original []byte, v machine.Value) string {
	var writer pickle.Writer
	alone, ok := writer.Append(nil, v)
	require.True(t, ok)
	twice, ok := writer.AppendList(nil, []machine.Value{v, v})
	require.True(t, ok)
	return fmt.Sprintf("%x %x %x\n", original, alone, twice)
}

func TestPythonAndTheHostReadEachOthersPickles(t *testing.T) {
	t.Parallel()
	pickles := pythonPickles(t)
	reader := pickle.NewReader(pickle.NewClasses(classes))
	var lines strings.Builder
	var writer pickle.Writer
	for _, original := range pickles["mine"] {
		value, ok := reader.Read(machine.NewHeap(), original)
		require.True(t, ok, "%q", original)
		lines.WriteString(rewritten(t, original, value))
		if !strings.Contains(string(original), "getattr") { // One release of Python spells an enum so.
			written, _ := writer.Append([]byte("before"), value)
			require.Equal(t, "before"+string(original), string(written))
		}
	}
	python(t, lines.String(), "same")
	require.NotEmpty(t, pickles["other"])
	for _, original := range pickles["other"] {
		_, ok := reader.Read(machine.NewHeap(), original)
		require.False(t, ok, "%q", original)
	}
}

func TestADamagedPickleIsRefusedOrReadAsPythonWould(t *testing.T) {
	t.Parallel()
	pickles := pythonPickles(t)
	all := slices.DeleteFunc(slices.Concat(pickles["mine"], pickles["other"]), func(data []byte) bool { return len(data) > 300 })
	random := rand.New(rand.NewPCG(1, 2))
	reader := pickle.NewReader(pickle.NewClasses(classes))
	var lines strings.Builder
	for range 30_000 {
		data, donor := slices.Clone(all[random.IntN(len(all))]), all[random.IntN(len(all))]
		at, from := random.IntN(len(data)), random.IntN(len(donor))
		data = slices.Replace(data, at, min(at+random.IntN(4), len(data)), donor[from:min(from+random.IntN(4), len(donor))]...)
		value, ok := reader.Read(machine.NewHeap(), data)
		if ok {
			lines.WriteString(rewritten(t, data, value))
		}
	}
	require.Greater(t, strings.Count(lines.String(), "\n"), 1000)
	python(t, lines.String(), "same")
}

func TestAContainerThatOccursTwiceStaysOne(t *testing.T) {
	t.Parallel()
	heap := machine.NewHeap()
	list, row := heap.List(machine.Int(1)), heap.Instance(&machine.Class{Kind: machine.ClassRow}, machine.None())
	shared := heap.Tuple(list, row, list, row)
	written, ok := new(pickle.Writer).AppendList(nil, []machine.Value{shared, shared})
	require.True(t, ok)
	question := "[a is b for a, b in [(value[1][0], value[1][2]), (value[1][1], value[1][3]), (value[0][0], value[1][0])]]"
	require.Equal(t, "[True, True, False]", python(t, hex.EncodeToString(written), question))
}

func TestAValueThatIsTooDeepOrTooLargeIsNotWritten(t *testing.T) {
	t.Parallel()
	heap := machine.NewHeap()
	deep, wide := machine.None(), machine.None()
	for i := range 100 {
		deep = heap.List(deep)
		if i < 40 {
			wide = heap.Tuple(wide, wide)
		}
	}
	for _, value := range []machine.Value{deep, wide, {}} {
		written, ok := new(pickle.Writer).Append([]byte("before"), value)
		require.False(t, ok)
		require.Equal(t, "before", string(written))
	}
}
