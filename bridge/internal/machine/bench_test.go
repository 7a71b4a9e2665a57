package machine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	. "github.com/transom/transom/bridge/internal/machine"
)

const order = `{"id": "o123456", "user": "u1234", "price": 123.45, "quantity": 3, "status": "paid", "tags": ["gift"], "ms": 1700000061234}`

// jobs runs the functions of testdata/jobs.py.
type jobs struct {
	*Machine
	heap     *Heap
	shortcut bool // whether adders try an Updater
}

var jobsProgram *Program

func loadJobs(t testing.TB) jobs {
	if jobsProgram == nil {
		program, err := Load(runPython(t, "jobs.py"))
		require.NoError(t, err)
		jobsProgram = program
	}
	return jobs{Machine: New(jobsProgram), heap: NewHeap()}
}

func (j jobs) call(name string, args ...Value) (Value, bool) {
	entry, _ := jobsProgram.Entry(name)
	return j.Call(j.heap, entry, args...)
}

const benchSlots = 1024

// adder returns a function that adds the row to a slot's accumulator, and the store of them.
func (j jobs) adder(name string, row, empty Value) (func(slot int) bool, *Store) {
	entry, _ := jobsProgram.Entry(name)
	m, heap, store := j.Machine, NewHeap(), &Store{}
	for slot := range benchSlots {
		store.Put(slot, empty)
	}
	mark, updater, args := heap.Mark(), NewUpdater(jobsProgram, entry, store, Signature{}), []Value{row}
	return func(slot int) bool {
		if j.shortcut && updater.Update(slot, args) {
			return true
		}
		heap.Rewind(mark)
		accumulator, _ := store.Get(heap, slot)
		result, ok := m.Call(heap, entry, row, accumulator)
		return ok && store.Put(slot, result)
	}, store
}

func (j jobs) averager() (func(int) bool, *Store) {
	return j.adder("average", Float(21.5), j.heap.Tuple(Int(0), Int(0)))
}

func (j jobs) summarizer() (func(int) bool, *Store) {
	row, _ := j.call("parse", Str(order))
	return j.adder("summary", row, j.heap.Dict([]string{"orders", "spent", "dearest"}, Int(0), Float(0), Float(0)))
}

func (j jobs) parser() func(int) bool {
	entry, _ := jobsProgram.Entry("parse")
	heap := NewHeap()
	return func(row int) bool {
		if row == 0 {
			heap.Reset()
		}
		_, ok := j.Call(heap, entry, Str(order))
		return ok
	}
}

func measure(b *testing.B, step func(int) bool) {
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if !step(i % benchSlots) {
			b.Fatal("it left")
		}
	}
}

func measureAdder(b *testing.B, adder func(jobs) (func(int) bool, *Store)) {
	j := loadJobs(b)
	for _, name := range []string{"call", "updater"} {
		j.shortcut = name == "updater"
		add, _ := adder(j)
		b.Run(name, func(b *testing.B) { measure(b, add) })
	}
}

func BenchmarkAverage(b *testing.B) { measureAdder(b, jobs.averager) }

func BenchmarkSummary(b *testing.B) { measureAdder(b, jobs.summarizer) }

func BenchmarkParse(b *testing.B) { measure(b, loadJobs(b).parser()) }
