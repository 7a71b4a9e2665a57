package schedule

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/keyed"
	"github.com/transom/transom/internal/keyed/instances"
	"github.com/transom/transom/window"
)

// A result is one firing, with the number of rows in its window.
type result struct {
	key string
	window.Window
	rows int64
}

type naiveWindow struct {
	result
	fired bool
}

// A naiveScheduler keeps every window in one list, in the order of their first rows, and scans it.
type naiveScheduler struct {
	assigner  window.Assigner
	lateness  int64
	watermark int64
	counts    map[string]int64
	windows   []*naiveWindow
	results   []result
}

func (m *naiveScheduler) add(key string, time int64) {
	if m.assigner.Kind() == window.KindCount {
		m.count(key)
		return
	}
	for _, w := range m.assigner.Assign(nil, time) {
		if m.assigner.Kind() == window.KindSession {
			w = m.merge(key, w)
		}
		if w.Last()+m.lateness <= m.watermark {
			continue
		}
		held := m.open(key, w)
		held.rows++
		held.fired = w.Last() <= m.watermark
		if held.fired {
			m.results = append(m.results, held.result)
		}
	}
}

func (m *naiveScheduler) count(key string) {
	for _, w := range m.assigner.Assign(nil, m.counts[key]) {
		held := m.open(key, w)
		held.rows++
		if held.rows == m.assigner.(interface{ Size() int64 }).Size() {
			m.results = append(m.results, held.result)
		}
	}
	m.counts[key]++
}

func (m *naiveScheduler) open(key string, w window.Window) *naiveWindow {
	for _, held := range m.windows {
		if held.key == key && held.Window == w {
			return held
		}
	}
	held := &naiveWindow{result: result{key: key, Window: w}}
	m.windows = append(m.windows, held)
	return held
}

// merge makes the sessions that w touches into one, in the place of the oldest, and returns its bounds.
func (m *naiveScheduler) merge(key string, w window.Window) window.Window {
	var oldest *naiveWindow
	m.windows = slices.DeleteFunc(m.windows, func(held *naiveWindow) bool {
		if held.key != key || !held.Touches(w) {
			return false
		}
		if oldest == nil {
			oldest = held
			return false
		}
		oldest.Window = oldest.Cover(held.Window)
		oldest.rows += held.rows
		return true
	})
	if oldest == nil {
		return w
	}
	oldest.Window = oldest.Cover(w)
	return oldest.Window
}

func (m *naiveScheduler) advance(watermark int64) {
	if m.assigner.Kind() == window.KindCount {
		return
	}
	m.watermark = watermark
	byEnd := func(a, b *naiveWindow) int { return cmp.Compare(a.End, b.End) }
	for _, held := range slices.SortedStableFunc(slices.Values(m.windows), byEnd) {
		if !held.fired && held.Last() <= watermark {
			held.fired = true
			m.results = append(m.results, held.result)
		}
	}
	m.windows = slices.DeleteFunc(m.windows, func(held *naiveWindow) bool { return held.Last()+m.lateness <= watermark })
}

// A counter is a scheduler whose windows count their rows.
type counter struct {
	*Scheduler
	instance aggregate.Instance
}

func newCounter(t *testing.T, assigner window.Assigner, config Config, shards int) counter {
	plan := aggregate.Plan{Host: aggregate.NewHost(), Keys: texts(t, "").Schema(), Shards: shards, Durable: true}
	work := instances.Work{Specs: []aggregate.Spec{aggregate.Count()}}
	instance, _, err := instances.Open(t.Context(), work, arrow.NewSchema(nil, nil), plan)
	require.NoError(t, err)
	config.Config = keyed.Config{Keys: plan.Keys, Shards: shards, Durable: true}
	return counter{newScheduler(t, assigner, 1000, config), instance}
}

func (c counter) run(t *testing.T, batches []Input) (results []result) {
	collect := func(step Step) keyed.Deliver {
		return func(_ context.Context, got aggregate.Results) error {
			for row, firing := range got.Main.Firings {
				key := step.Keys().Column(0).ValueStr(int(firing))
				rows := got.Main.Record.Column(0).(*array.Int64).Value(row)
				results = append(results, result{key, step.Firings()[firing].Window, rows})
			}
			return nil
		}
	}
	require.NoError(t, keyed.Run(t.Context(), c.instance, c.Ledger(), func(ctx context.Context, dispatch keyed.Dispatch) error {
		for _, in := range batches {
			if _, err := c.Schedule(ctx, in, func(step Step) error { return dispatch(step.Step, flow.Origin{}, collect(step)) }); err != nil {
				return err
			}
		}
		return nil
	}))
	return results
}

func (c counter) save(t *testing.T, folder string) {
	var changes checkpoint.Changes
	require.NoError(t, c.Save(t.Context(), c.instance, &changes))
	store, _, err := checkpoint.Open(folder)
	require.NoError(t, err)
	require.NoError(t, store.Commit(checkpoint.Manifest{}, &changes))
	require.NoError(t, store.Close())
}

func (c counter) load(t *testing.T, folder string) {
	saved, err := checkpoint.Read(folder)
	require.NoError(t, err)
	require.NoError(t, c.Load(t.Context(), c.instance, saved.State[0]))
}

// drawBatch makes rows around a watermark, some of them late, and gives them to the model too.
func drawBatch(t *testing.T, random *rand.Rand, watermark *int64, model *naiveScheduler) Input {
	var in Input
	keys := make([]string, 1+random.IntN(20))
	for row := range keys {
		keys[row] = fmt.Sprint(random.IntN(5))
		in.Times = append(in.Times, *watermark+random.Int64N(30)-10)
		model.add(keys[row], in.Times[row])
		if random.IntN(4) == 0 {
			*watermark += 1 + random.Int64N(8)
			in.Marks = append(in.Marks, flow.Mark{Row: row + 1, Time: *watermark})
			model.advance(*watermark)
		}
	}
	in.Record = texts(t, keys...)
	in.Keys = in.Record
	in.Args = in.Record
	return in
}

func TestTheSchedulerEqualsItsModelAcrossCheckpointsAndShards(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		assigner window.Assigner
		config   Config
	}{
		"tumbling":       {window.Tumbling(7 * ms), Config{}},
		"tumbling, late": {window.Tumbling(7 * ms), Config{Lateness: 6}},
		"sliding, late":  {window.Sliding(9*ms, 3*ms), Config{Lateness: 4}},
		"sliding, panes": {window.Sliding(9*ms, 3*ms), Config{OrderFree: true}},
		"hopping":        {window.Sliding(2*ms, 5*ms), Config{}},
		"session":        {window.Session(4 * ms), Config{}},
		"session, late":  {window.Session(4 * ms), Config{Lateness: 6}},
		// The numbers of count windows are kept only for a window function.
		"count": {window.Count(3), Config{WindowFunction: true}},
	} {
		for seed := range uint64(3) {
			random := rand.New(rand.NewPCG(seed, 0))
			model := &naiveScheduler{assigner: c.assigner, lateness: c.config.Lateness, watermark: window.MinTime, counts: map[string]int64{}}
			folder := t.TempDir()
			counter := newCounter(t, c.assigner, c.config, 1)
			var watermark int64
			for range 4 {
				model.results = nil
				batches := make([]Input, 15)
				for i := range batches {
					batches[i] = drawBatch(t, random, &watermark, model)
				}
				require.Equal(t, model.results, counter.run(t, batches), "%s, seed %d", name, seed)
				counter.save(t, folder)
				if random.IntN(3) > 0 {
					counter = newCounter(t, c.assigner, c.config, 1+random.IntN(4))
					counter.load(t, folder)
				}
			}
			if counter.kind.Timed() {
				counter.run(t, []Input{{Batch: flow.Batch{Marks: []flow.Mark{{Time: window.MaxTime}}}}})
				require.Zero(t, counter.Live(), "%s, seed %d", name, seed)
			}
		}
	}
}
