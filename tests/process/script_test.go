// Package process_test checks keyed process functions, Reduce and Distinct against models and against Flink's recorded answers.
package process_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/process"
	"github.com/transom/transom/tests/internal/harness"
	"github.com/transom/transom/window"
)

func TestMain(m *testing.M) { harness.Main(m) }

var (
	py    = bridge.New(bridge.ManagedEnv())
	quiet = engine.Logger(slog.New(slog.DiscardHandler))
)

// A command is a row for the function of testdata/scripted.py.
type command struct {
	Key    string
	Time   int64
	Order  string
	Number int64
}

const bound = 15

var (
	count = process.NewState[int64]("count")
	chain = process.NewState[int64]("chain")
)

func describe(key, cause string, time, watermark, count int64) string {
	return fmt.Sprintf("%s %s at %d under %d: %d", key, cause, time, watermark, count)
}

func describeCall(key, cause string, c *process.Context) string {
	counted, _ := count.Get(c)
	return describe(key, cause, c.Time, c.Watermark, counted)
}

func chainStep(left int64) int64 {
	if left == 3 {
		return -25
	}
	return 10
}

func onCommand(key string, c *process.Context, row command) ([]string, error) {
	switch row.Order {
	case "set":
		c.SetTimer(process.EventTime, row.Number)
	case "delete":
		c.DeleteTimer(process.EventTime, row.Number)
	case "count":
		*count.Of(c)++
	case "clear":
		count.Clear(c)
	case "chain":
		chain.Set(c, row.Number%5+1)
	case "aside":
		c.Output("aside", describeCall(key, "row", c))
	default:
		return []string{describeCall(key, "row", c)}, nil
	}
	return nil, nil
}

func onScriptedTimer(key string, c *process.Context, _ process.Domain) ([]string, error) {
	if left, found := chain.Get(c); found {
		c.SetTimer(process.EventTime, c.Time+chainStep(left))
		chain.Set(c, left-1)
		if left == 1 {
			chain.Clear(c)
		}
	}
	if c.Time%3 == 0 {
		return nil, nil
	}
	return []string{describeCall(key, "timer", c)}, nil
}

var scripted = map[string]process.Spec{
	"Go":     process.Func(onCommand, onScriptedTimer, count, chain),
	"Python": py.Process("testdata/scripted.py:Scripted"),
}

type answer struct{ Main, Aside []string }

// A model keeps its timers in a list, which it searches for each that fires.
type model struct {
	answer
	watermark     int64
	timers        []modelTimer
	counts, chain map[string]int64
}

type modelTimer struct {
	key   string
	time  int64
	order int
}

func modelled(rows []command) answer {
	m := model{watermark: window.MinTime, counts: map[string]int64{}, chain: map[string]int64{}}
	for order, row := range rows {
		m.take(row, order)
		if row.Time-bound-1 > m.watermark {
			m.advance(row.Time - bound - 1)
		}
	}
	m.advance(window.MaxTime)
	return m.answer
}

func (m *model) set(t modelTimer) {
	if !slices.ContainsFunc(m.timers, t.isSame) {
		m.timers = append(m.timers, t)
	}
}

func (t modelTimer) isSame(other modelTimer) bool { return t.key == other.key && t.time == other.time }

func (m *model) take(row command, order int) {
	line := describe(row.Key, "row", row.Time, m.watermark, m.counts[row.Key])
	switch row.Order {
	case "set":
		m.set(modelTimer{row.Key, row.Number, order})
	case "delete":
		m.timers = slices.DeleteFunc(m.timers, modelTimer{key: row.Key, time: row.Number}.isSame)
	case "count":
		m.counts[row.Key]++
	case "clear":
		m.counts[row.Key] = 0
	case "chain":
		m.chain[row.Key] = row.Number%5 + 1
	case "aside":
		m.Aside = append(m.Aside, line)
	default:
		m.Main = append(m.Main, line)
	}
}

func (m *model) advance(to int64) {
	m.watermark = to
	for len(m.timers) > 0 {
		t := slices.MinFunc(m.timers, func(a, b modelTimer) int { return cmp.Or(cmp.Compare(a.time, b.time), a.order-b.order) })
		if t.time > to {
			return
		}
		m.timers = slices.DeleteFunc(m.timers, t.isSame)
		if left := m.chain[t.key]; left > 0 {
			m.set(modelTimer{t.key, t.time + chainStep(left), t.order})
			m.chain[t.key]--
		}
		if t.time%3 != 0 {
			m.Main = append(m.Main, describe(t.key, "timer", t.time, to, m.counts[t.key]))
		}
	}
}

func randomCommands(seed uint64, rows, keys int) []command {
	draw := rand.New(rand.NewPCG(seed, 0))
	orders := []string{"set", "set", "set", "delete", "count", "clear", "clear", "chain", "aside", "say"}
	commands := make([]command, rows)
	for i := range commands {
		at := int64(1000 + 2*i - draw.IntN(25))
		commands[i] = command{fmt.Sprint("k", draw.IntN(keys)), at, orders[draw.IntN(len(orders))], at/10*10 + int64(10*(draw.IntN(12)-4)+draw.IntN(2)*2)}
	}
	return commands
}

func scriptedJob(source engine.Source, function process.Spec, into *answer) engine.Job {
	processed := engine.From(source).EventTime("Time", engine.OutOfOrder(bound*time.Millisecond)).KeyBy("Key").Process(function)
	return processed.To(engine.Collect(&into.Main)).And(processed.SideOutput("aside").To(engine.Collect(&into.Aside)))
}

func TestTheModelsAnswerAtAnyBatchSizeAndParallelism(t *testing.T) {
	for language, function := range scripted {
		settings := [][2]int{{1, 1}, {7, 3}, {0, 2}}
		if language == "Go" || harness.Full {
			settings = append(settings, [][2]int{{2, 2}, {1, 4}, {30, 1}, {100, 5}, {0, 1}, {3, 1}}...)
		}
		for seed, setting := range settings {
			t.Run(fmt.Sprint(language, setting), func(t *testing.T) {
				t.Parallel()
				rows := randomCommands(uint64(seed), 800, []int{3, 40, 12}[seed%3])
				var got answer
				require.NoError(t, scriptedJob(engine.Slice(rows), function, &got).Run(t.Context(), engine.BatchSize(setting[0]), engine.Parallelism(setting[1])))
				require.Equal(t, modelled(rows), got)
			})
		}
	}
}

func TestStateAndTimersOutlastStopsAndAChangeOfParallelism(t *testing.T) {
	for language, function := range scripted {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			rows := randomCommands(11, 500, 15)
			each := map[string]int{"Go": 9, "Python": 180}[language]
			var got answer
			folder, stopped := t.TempDir(), make(chan struct{})
			close(stopped)
			for i, part := range slices.Collect(slices.Chunk(rows, each)) {
				inbox := engine.NewInbox[command](len(part))
				for _, row := range part {
					require.NoError(t, inbox.Push(t.Context(), row))
				}
				options := []engine.RunOption{engine.Checkpoint(folder), engine.Parallelism(1 + i%2), quiet, engine.StopOn(stopped)}
				if len(part) < each {
					inbox.Close()
					options = options[:3]
				}
				require.NoError(t, scriptedJob(inbox, function, &got).Run(t.Context(), options...))
			}
			require.Equal(t, modelled(rows), got)
		})
	}
}

// Flink fires the timers of different keys for one time in no particular order.
func byKey(lines []string) []string {
	return slices.SortedStableFunc(slices.Values(lines), func(a, b string) int { return strings.Compare(a[:1], b[:1]) })
}

func TestFlinksAnswer(t *testing.T) {
	text, err := os.ReadFile("testdata/flink.json")
	require.NoError(t, err)
	var recorded struct {
		answer
		Rows [][]any
	}
	require.NoError(t, json.Unmarshal(text, &recorded))
	var rows []command
	for _, row := range recorded.Rows {
		rows = append(rows, command{row[0].(string), int64(row[1].(float64)), row[2].(string), int64(row[3].(float64))})
	}
	for language, function := range scripted {
		var got answer
		require.NoError(t, scriptedJob(engine.Slice(rows), function, &got).Run(t.Context()))
		require.Equal(t, byKey(recorded.Main), byKey(got.Main), language)
		require.Equal(t, recorded.Aside, got.Aside, language)
	}
}

func TestManyTimersAtTheEndFireInOrder(t *testing.T) {
	t.Parallel()
	draw := rand.New(rand.NewPCG(1, 0))
	var rows []command
	for i := range 20_000 {
		rows = append(rows, command{fmt.Sprint("k", i), 0, "set", 1 + 3*draw.Int64N(5000)})
	}
	var want []string
	for _, row := range slices.SortedStableFunc(slices.Values(rows), func(a, b command) int { return cmp.Compare(a.Number, b.Number) }) {
		want = append(want, describe(row.Key, "timer", row.Number, window.MaxTime, 0))
	}
	for language, function := range scripted {
		var got answer
		require.NoError(t, scriptedJob(engine.Slice(rows), function, &got).Run(t.Context(), engine.Parallelism(2)))
		require.Equal(t, want, got.Main, language)
	}
}
