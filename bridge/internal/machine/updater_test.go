package machine_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	. "github.com/transom/transom/bridge/internal/machine"
	"github.com/transom/transom/internal/testenv"
)

func TestAnUpdaterGivesCPythonsAccumulatorOrDoesNothing(t *testing.T) {
	runs := "80"
	if testenv.Full {
		runs = "2000"
	}
	source, output, _ := bytes.Cut(runPython(t, "updates.py", cmp.Or(os.Getenv("TRANSOM_SEED"), "1"), runs), []byte("\n"))
	program, err := Load(source)
	require.NoError(t, err)
	heap, classes := NewHeap(), classTable{}
	for _, class := range program.Classes() {
		classes.add(class)
	}
	type trial struct {
		store          Store
		updater        *Updater
		calls, updated int
	}
	trials := map[string]*trial{}
	for line := range bytes.Lines(output) {
		var call recorded
		require.NoError(t, json.Unmarshal(line, &call))
		if trials[call.Entry] == nil {
			entry, _ := program.Entry(call.Entry)
			inPlace, made := call.Entry == "in_place", &trial{}
			made.updater = NewUpdater(program, entry, &made.store, Signature{AccumulatorFirst: inPlace, InPlace: inPlace})
			trials[call.Entry] = made
		}
		heap.Reset()
		trial, row, want := trials[call.Entry], classes.build(heap, call.Args[0]), call.Args[1]
		require.True(t, trial.store.Put(0, classes.build(heap, want)))
		trial.calls++
		if trial.updater.Update(0, []Value{row}) {
			trial.updated++
			want = call.Result
		}
		stored, _ := trial.store.Get(heap, 0)
		require.Equal(t, want.String(), describe(stored).String(), "%s", line)
	}
	require.NotEmpty(t, trials)
	for name, trial := range trials {
		require.Greater(t, trial.updated, trial.calls/4, name)
	}
}
