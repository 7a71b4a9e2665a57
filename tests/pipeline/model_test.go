package pipeline_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/tests/internal/harness"
	"github.com/transom/transom/window"
)

// A shape is a window as the model knows it, in milliseconds.
type shape struct{ size, slide, step, gap, offset, lateness int64 }

var shapes = []shape{
	{size: 5000, slide: 5000}, {size: 5000, slide: 5000, offset: -1250, lateness: 2000},
	{size: 10_000, slide: 3000}, {size: 10_000, slide: 3000, offset: 500, lateness: 1000}, {size: 1000, slide: 3000},
	{size: 8000, slide: 8000, step: 2000}, {gap: 1000}, {gap: 1000, lateness: 1500},
}

func ms(n int64) time.Duration { return time.Duration(n) * time.Millisecond }

func (s shape) assigner() window.Assigner {
	offset := window.Offset(ms(s.offset))
	switch {
	case s.gap > 0:
		return window.Session(ms(s.gap))
	case s.step > 0:
		return window.Cumulate(ms(s.size), ms(s.step), offset)
	case s.size == s.slide:
		return window.Tumbling(ms(s.size), offset)
	default:
		return window.Sliding(ms(s.size), ms(s.slide), offset)
	}
}

// spans finds a time's windows by trying every start, latest first.
func (s shape) spans(at int64) (spans [][2]int64) {
	if s.gap > 0 {
		return [][2]int64{{at, at + s.gap}}
	}
	for start := at; start > at-s.size; start-- {
		for end := start + s.size; (start-s.offset)%s.slide == 0 && end > at; end -= cmp.Or(s.step, s.size) {
			spans = append(spans, [2]int64{start, end})
		}
	}
	return spans
}

type firing struct {
	key        string
	start, end int64
	values     []int64
}

// model applies Flink's rules a row at a time, with a plain list of windows.
func (s shape) model(events []event, bound int64) (fired []firing, late []event) {
	var open []*firing
	watermark := int64(math.MinInt64)
	fire := func(w *firing) { fired = append(fired, firing{w.key, w.start, w.end, slices.Clone(w.values)}) }
	advance := func(to int64) {
		slices.SortStableFunc(open, func(a, b *firing) int { return cmp.Compare(a.end, b.end) })
		for _, w := range open {
			if w.end-1 > watermark && w.end-1 <= to {
				fire(w)
			}
		}
		watermark = max(watermark, to)
		open = slices.DeleteFunc(open, func(w *firing) bool { return w.end-1+s.lateness <= watermark })
	}
	for _, e := range events {
		joined := false
		for _, span := range s.spans(e.At) {
			w := &firing{key: e.Key, start: span[0], end: span[1]}
			open = slices.DeleteFunc(open, func(o *firing) bool {
				same := o.key == e.Key && (o.start == span[0] && o.end == span[1] || s.gap > 0 && o.start <= span[1] && span[0] <= o.end)
				if same {
					w.start, w.end, w.values = min(w.start, o.start), max(w.end, o.end), append(w.values, o.values...)
				}
				return same
			})
			if w.end-1+s.lateness > watermark {
				joined = true
				w.values = append(w.values, e.Value)
				open = append(open, w)
				if w.end-1 <= watermark {
					fire(w)
				}
			}
		}
		if !joined && e.At+s.lateness <= watermark {
			late = append(late, e)
		}
		advance(e.At - bound - 1)
	}
	advance(math.MaxInt64)
	return fired, late
}

// randomEvents start before 1970, and often fall within 1 ms of a window's end or of the watermark.
func randomEvents(seed uint64, count int) (events []event) {
	random, clock := rand.New(rand.NewPCG(seed, 1)), int64(-30_000)
	for range count {
		clock += 500 * random.Int64N(2) * random.Int64N(3)
		at := clock - 500*random.Int64N(3)*random.Int64N(8) + random.Int64N(3) - 1
		if random.IntN(50) == 0 {
			at -= 15_000
		}
		events = append(events, event{fmt.Sprint("k", random.IntN(6)), random.Int64N(1000), at})
	}
	return events
}

type windowed struct {
	Key                    string
	WindowStart, WindowEnd time.Time
}

func (w windowed) String() string {
	return fmt.Sprint(w.Key, " ", w.WindowStart.UnixMilli(), " ", w.WindowEnd.UnixMilli())
}

func settings() [][]engine.RunOption {
	all := [][]engine.RunOption{{engine.Parallelism(1)}, {engine.Parallelism(2), engine.BatchSize(7)}}
	if harness.Full {
		all = append(all, []engine.RunOption{engine.Parallelism(5), engine.BatchSize(1)}, []engine.RunOption{engine.Parallelism(5), engine.BatchSize(2)})
	}
	return all
}

func TestPythonAndGoAgreeWithTheModel(t *testing.T) {
	type row struct {
		Key                    string
		WindowStart, WindowEnd time.Time
		Values, Twin           []int64
		Count                  int
	}
	for seed, s := range shapes {
		t.Run(fmt.Sprintf("%+v", s), func(t *testing.T) {
			t.Parallel()
			events := randomEvents(uint64(seed), 600)
			fired, wantLate := s.model(events, 1000)
			require.NotEmpty(t, wantLate)
			var want []string
			for _, f := range fired {
				want = append(want, fmt.Sprint(f.key, " ", f.start, " ", f.end, f.values))
			}
			var first []row
			for _, options := range settings() {
				var rows []row
				var late []event
				var monitor engine.Monitor
				out := keyed(engine.Slice(events), engine.OutOfOrder(time.Second)).Window(s.assigner(), engine.Lateness(ms(s.lateness))).
					Aggregate(python("Values"), aggregate.Of(values{}).On("Value").As("twin"), aggregate.Count())
				require.NoError(t, out.To(engine.Collect(&rows)).And(out.Late().To(engine.Collect(&late))).Run(t.Context(), append(options, engine.Watch(&monitor))...))
				var got []string
				for _, r := range rows {
					require.Equal(t, r.Values, r.Twin)
					require.Len(t, r.Values, r.Count)
					got = append(got, fmt.Sprint(windowed{r.Key, r.WindowStart, r.WindowEnd}, r.Values))
				}
				require.ElementsMatch(t, want, got)
				require.Equal(t, wantLate, late)
				stats := monitor.Stats()
				require.Equal(t, []int64{600, 600, int64(len(late))}, []int64{stats.In, stats.Used + stats.Filtered + stats.Late, stats.Late})
				if first == nil {
					first = rows
				}
				require.Equal(t, first, rows, "the order must not depend on the settings")
			}
		})
	}
}

func TestPanesAndVectorisedClassesAgreeWithTheModel(t *testing.T) {
	for seed, s := range shapes {
		groups := map[string][]aggregate.Spec{
			"panes":      {python("PanedTotal"), aggregate.Of(total{}).On("Value"), aggregate.Sum("Value")},
			"vectorised": {python("NumpyTotal"), python("ArrowTotal"), python("SlotTotal"), python("TableTotal")},
		}
		if s.gap == 0 {
			groups["vectorised"] = append(groups["vectorised"], python("NeverMerged"))
		}
		for name, specs := range groups {
			t.Run(fmt.Sprintf("%s/%+v", name, s), func(t *testing.T) {
				t.Parallel()
				var events []event
				for _, e := range randomEvents(uint64(100+seed), 200) { // Repeats make runs long enough to be vectorised.
					events = append(events, slices.Repeat([]event{e}, int(1+e.Value%50))...)
				}
				fired, _ := s.model(events, 1000)
				var want []string
				for _, f := range fired {
					want = append(want, fmt.Sprint(f.key, " ", f.start, " ", f.end, slices.Repeat([]any{sum(f.values)}, len(specs))))
				}
				for _, options := range settings() {
					var got []string
					out := keyed(engine.Slice(events), engine.OutOfOrder(time.Second)).Window(s.assigner(), engine.Lateness(ms(s.lateness))).Aggregate(specs...)
					for _, r := range collect[map[string]any](t, out.Stream, options...) {
						var sums []any
						for _, spec := range specs {
							sums = append(sums, r[spec.Name()])
						}
						got = append(got, fmt.Sprint(windowed{r["Key"].(string), r["window_start"].(time.Time), r["window_end"].(time.Time)}, sums))
					}
					require.Equal(t, slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got)))
				}
			})
		}
	}
}

func sum(values []int64) (total int64) {
	for _, value := range values {
		total += value
	}
	return total
}
