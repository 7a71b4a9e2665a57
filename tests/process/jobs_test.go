package process_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
)

// printed returns what a whole job has printed on PyFlink after a prefix. These tests take its classes, and restate its wiring.
func printed(t *testing.T, job, prefix string) (lines []string) {
	text, err := os.ReadFile("testdata/" + job + "/expected.txt")
	require.NoError(t, err)
	for line := range strings.Lines(string(text)) {
		if rest, found := strings.CutPrefix(line, prefix); found {
			lines = append(lines, strings.TrimSpace(rest))
		}
	}
	require.NotEmpty(t, lines)
	return lines
}

func TestTheLoansJob(t *testing.T) {
	t.Parallel()
	type event struct {
		Bike   string `json:"bike"`
		Kind   string `json:"kind"`
		Place  string `json:"place"`
		Second int    `json:"second"`
	}
	events := []event{
		{"b1", "out", "dock", 0}, {"b2", "out", "dock", 5}, {"b1", "ping", "park", 30}, {"b1", "ping", "mill", 27},
		{"b2", "in", "quay", 50}, {"b3", "out", "quay", 55}, {"b1", "ping", "hill", 75}, {"b3", "ping", "zoo", 200},
	}
	const job = "testdata/event_timers/job.py:"
	loans := engine.From(engine.Slice(events)).EventTimeFunc(py.Func(job+"Stamp"), engine.OutOfOrder(5*time.Second)).KeyBy("bike")
	require.ElementsMatch(t, printed(t, "event_timers", ""), collect[string](t, loans.Process(py.Process(job+"Overdue")).Stream, quiet))
}

func TestTheInvoicesJob(t *testing.T) {
	t.Parallel()
	type invoice struct {
		Number int
		Name   string
		Amount int
	}
	type receipt struct {
		Invoice int `json:"invoice"`
		Paid    int `json:"paid"`
	}
	invoices := engine.From(engine.Slice([]invoice{{101, "Berg AS", 400}, {102, "Müller", 75}, {103, "Sato", 90}, {104, "Diaz", 10}}))
	receipts := engine.From(engine.Slice([]receipt{{103, 90}, {101, 350}, {999, 5}, {102, 80}}))
	reconcile := py.Process("testdata/connect_co_process/job.py:Reconcile", bridge.Value("row"))
	var got []string
	for _, owed := range collect[[]any](t, invoices.KeyBy("Number").Connect(receipts.KeyBy("invoice")).Process(reconcile).Stream, quiet, engine.Parallelism(2)) {
		got = append(got, fmt.Sprintf("(%v,%v,%v)", owed...))
	}
	require.ElementsMatch(t, printed(t, "connect_co_process", "owed> "), got)
}

func TestTheFaresJob(t *testing.T) {
	t.Parallel()
	type fare struct {
		To, Carrier string
		Price       int
		Delay       float64
	}
	fares := engine.From(engine.Slice([]fare{
		{"LIS", "tap", 120, 1.5}, {"OSL", "sas", 210, 0.25}, {"LIS", "ryr", 45, 3.0}, {"LIS", "ezy", 45, 0.5}, {"OSL", "nax", 260, 1.0}, {"LIS", "ibe", 150, 2.25},
	})).KeyBy("To")
	inGo := aggregate.Reduce(func(a, b fare) fare {
		return fare{a.To, a.Carrier + "/" + b.Carrier, a.Price + b.Price, max(a.Delay, b.Delay)}
	})
	show := func(values ...any) string {
		return strings.Replace(fmt.Sprintf("(%v,%v,%v,%.2f)", values...), "0)", ")", 1)
	}
	var byGo, byPython []string
	for _, f := range collect[fare](t, fares.Reduce(inGo)) {
		byGo = append(byGo, show(f.To, f.Carrier, f.Price, f.Delay))
	}
	for _, values := range collect[[]any](t, fares.Reduce(py.Reduce(functions+"join_fares"))) {
		byPython = append(byPython, show(values...))
	}
	require.Equal(t, printed(t, "keyed_rolling", "reduce> "), byGo)
	require.Equal(t, byGo, byPython)
}
