package changes_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/sql"
	"github.com/transom/transom/tests/internal/harness"
	"github.com/transom/transom/window"
)

// A branch sums the rows that pass its filters. open is the model of its sums.
type branch struct {
	number, seconds int
	// divisors has one for each filter, which drops its multiples.
	divisors                  []int64
	isNamed, hasLate, selects bool
	open                      map[sum]int64
}

type sum struct {
	K     string `json:"k"`
	Start string `json:"window_start"`
	S     int64  `json:"s"`
}

func (b *branch) job(s *service, rows engine.Stream) engine.Job {
	for _, divisor := range b.divisors {
		rows = rows.Filter(engine.Func(func(e event) bool { return e.V%divisor != 0 }))
	}
	results := sums(rows, time.Duration(b.seconds)*time.Second)
	if b.isNamed {
		results = results.Named(fmt.Sprint("branch ", b.number))
	}
	written := results.Stream
	if b.selects {
		written = written.Select("k", "window_start", "window_end", "s")
	}
	job := written.To(s.file(fmt.Sprint(b.number, ".jsonl")))
	if b.hasLate {
		job = results.Late().To(s.file(fmt.Sprint(b.number, "-late.csv"))).And(job)
	}
	return job
}

func (b *branch) add(rows []event) {
	for _, row := range rows {
		if !slices.ContainsFunc(b.divisors, func(divisor int64) bool { return row.V%divisor == 0 }) {
			start := time.UnixMilli(row.TS).UTC().Truncate(time.Duration(b.seconds) * time.Second)
			b.open[sum{K: row.K, Start: start.Format(time.TimeOnly)}] += row.V
		}
	}
}

func TestWindowsOutlastASeriesOfChanges(t *testing.T) {
	t.Parallel()
	for seed := range uint64(25) {
		random, s := rand.New(rand.NewPCG(seed, 13)), newService(t)
		var branches []*branch
		const runs = 7
		for run := range runs {
			options := []engine.RunOption{engine.BatchSize(1 + random.IntN(8)), engine.Parallelism(1 + random.IntN(3))}
			if len(branches) > 1 && random.IntN(4) == 0 {
				branches = branches[1:]
				options = append(options, engine.AllowDroppedState())
			} else if len(branches) == 0 || random.IntN(2) == 0 {
				branches = append(branches, &branch{number: run, seconds: []int{10, 30}[random.IntN(2)], open: map[sum]int64{}})
			}
			random.Shuffle(len(branches), func(i, j int) { branches[i], branches[j] = branches[j], branches[i] })
			rows := events(int64(13*run), int64(13*run+12))
			for _, b := range branches {
				b.divisors = []int64{3, 5}[:random.IntN(3)]
				b.isNamed = b.isNamed || random.IntN(5) == 0
				b.hasLate = random.IntN(2) == 0
				b.selects = random.IntN(2) == 0
				b.add(rows)
			}
			job := func(rows engine.Stream) (whole engine.Job) {
				for _, b := range branches {
					whole = whole.And(b.job(s, rows))
				}
				return whole
			}
			if run < runs-1 {
				require.NoError(t, s.stopAfter(rows, job, options...), "seed %d", seed)
			} else {
				require.NoError(t, s.finish(rows, job, options...), "seed %d", seed)
			}
		}
		for _, b := range branches {
			got := map[sum]int64{}
			written := harness.Lines[sum](t, s.read(fmt.Sprint(b.number, ".jsonl")))
			for _, row := range written {
				got[sum{K: row.K, Start: row.Start[11:19]}] = row.S
			}
			require.Equal(t, b.open, got, "seed %d", seed)
			require.Len(t, written, len(got), "seed %d", seed)
		}
	}
}

func TestStateWithNoOwnerIsRefusedUntilItMayBeDropped(t *testing.T) {
	t.Parallel()
	s := newService(t)
	minutes := func(rows engine.Stream) engine.Job { return sums(rows, time.Minute).To(s.file("minutes.jsonl")) }
	hours := func(rows engine.Stream) engine.Job { return sums(rows, time.Hour).To(s.file("hours.jsonl")) }
	both := func(rows engine.Stream) engine.Job { return minutes(rows).And(hours(rows)) }
	require.NoError(t, s.stopAfter(events(1, 4), both))

	err := s.stopAfter(events(5, 6), minutes)
	require.ErrorContains(t, err, "window tumbling:1h")
	require.ErrorContains(t, err, "engine.AllowDroppedState")
	require.NoError(t, s.stopAfter(events(5, 6), minutes, engine.AllowDroppedState()))
	require.Contains(t, s.log.String(), "is thrown away")
	saved, err := engine.Inspect(t.Context(), filepath.Join(s.folder, "state"))
	require.NoError(t, err)
	require.Len(t, slices.DeleteFunc(saved[0].Operators, func(o engine.OperatorInfo) bool { return o.ID == "" }), 1)

	require.NoError(t, s.finish(events(7, 8), both))
	require.Contains(t, s.log.String(), "starts empty")
	require.Equal(t, []string{"16", "20"}, s.column("minutes.jsonl", "s"))
	require.Equal(t, []string{"7", "8"}, s.column("hours.jsonl", "s"))
}

func TestANameSurvivesAnyRearrangementButNoOtherMeaning(t *testing.T) {
	t.Parallel()
	s := newService(t)
	var odd, even []sum
	parity := func(rows engine.Stream, rest int64, name string, into *[]sum) engine.Job {
		kept := rows.Filter(engine.Func(func(e event) bool { return e.V%2 == rest }))
		return sums(kept, time.Minute).Named(name).Select("k", "s").To(engine.Each(func(row struct {
			K string
			S int64
		}) error {
			*into = append(*into, sum{K: row.K, S: row.S})
			return nil
		}))
	}
	require.NoError(t, s.stopAfter(events(1, 4), func(rows engine.Stream) engine.Job {
		return parity(rows, 1, "odd", &odd).And(parity(rows, 0, "even", &even))
	}))
	for want, changed := range map[string]func(engine.Stream) engine.Results{
		"tumbling:1h": func(rows engine.Stream) engine.Results { return sums(rows, time.Hour) },
		"key by v": func(rows engine.Stream) engine.Results {
			return rows.KeyBy("v").Window(window.Tumbling(time.Minute)).Aggregate(aggregate.Sum("v").As("s"))
		},
		"in the key of": func(rows engine.Stream) engine.Results {
			type numbered struct{ K, V int64 }
			return sums(rows.Map(engine.Func(func(e event) numbered { return numbered{1, e.V} })), time.Minute)
		},
	} {
		job := func(rows engine.Stream) engine.Job { return changed(rows).Named("odd").To(s.file("other.jsonl")) }
		require.ErrorContains(t, s.stopAfter(nil, job, engine.AllowDroppedState()), want)
	}
	type untagged struct {
		K     string
		V, TS int64
	}
	untag := func(e event) untagged { return untagged(e) }
	require.NoError(t, s.finish(events(5, 6), func(rows engine.Stream) engine.Job {
		return parity(rows, 0, "even", &even).And(parity(rows.Map(engine.Func(untag)), 1, "odd", &odd))
	}))
	require.Equal(t, []sum{{K: "b", S: 1 + 3 + 5}}, odd)
	require.Equal(t, []sum{{K: "a", S: 2 + 4 + 6}}, even)
}

func TestAWindowAddedAfterAnotherGetsItsLaterResults(t *testing.T) {
	t.Parallel()
	s := newService(t)
	require.NoError(t, s.stopAfter(events(0, 14), func(rows engine.Stream) engine.Job { return sums(rows, 10*time.Second).To(s.file("sums.jsonl")) }))
	require.NoError(t, s.finish(events(15, 24), func(rows engine.Stream) engine.Job {
		results := sums(rows, 10*time.Second)
		best := results.WindowAll(window.Tumbling(10 * time.Second)).Aggregate(aggregate.Max("s").As("best"))
		return best.To(s.file("best.jsonl")).And(results.To(s.file("sums.jsonl")))
	}))
	require.Equal(t, []string{"20", "25", "70", "75", "66", "44"}, s.column("sums.jsonl", "s"))
	require.Equal(t, []string{"75", "66"}, s.column("best.jsonl", "best"))
}

func TestAQueryGainsAConditionAndKeepsItsGroups(t *testing.T) {
	t.Parallel()
	s := newService(t)
	query := func(where string) func(engine.Stream) engine.Job {
		return func(rows engine.Stream) engine.Job {
			catalog := sql.NewCatalog().Table("t", rows).Function("isLarge", engine.Func(func(v int64) bool { return v > 5 }))
			return catalog.Query("SELECT MOD(v, 2) AS m, SUM(v * 10) AS s FROM t " + where + " GROUP BY MOD(v, 2)").Final().To(s.file("out.jsonl"))
		}
	}
	require.NoError(t, s.stopAfter(events(1, 4), query("")))
	require.NoError(t, s.finish(events(5, 7), query("WHERE isLarge(v)")))
	require.Equal(t, []string{"110", "120"}, s.column("out.jsonl", "s"))
}

func TestAChangeThatWouldUnbalanceAChangelogIsRefused(t *testing.T) {
	t.Parallel()
	const counts = "SELECT k, COUNT(*) AS n FROM t GROUP BY k"
	const histogram = "SELECT n, COUNT(*) AS c FROM (" + counts + ") %s GROUP BY n"
	discard := engine.Each(func(map[string]any) error { return nil })
	changes := func(query string) func(engine.Stream) engine.Job {
		return func(rows engine.Stream) engine.Job {
			return sql.NewCatalog().Table("t", rows).Query(query).RetractStream().To(discard)
		}
	}
	final := func(rows engine.Stream) engine.Job {
		return sql.NewCatalog().Table("t", rows).Query(counts).Final().To(discard)
	}
	for name, c := range map[string]struct {
		before, after func(engine.Stream) engine.Job
		want          string
	}{
		"a new reader":        {changes(counts), changes(fmt.Sprintf(histogram, "")), "do not follow from the rows it has had"},
		"a filter between":    {changes(fmt.Sprintf(histogram, "")), changes(fmt.Sprintf(histogram, "WHERE n > 1")), "do not follow"},
		"another condition":   {changes(fmt.Sprintf(histogram, "WHERE n > 0")), changes(fmt.Sprintf(histogram, "WHERE n > 1")), "do not follow"},
		"a HAVING":            {changes(counts), changes(counts + " HAVING COUNT(*) > 1"), "do not follow"},
		"another select list": {changes(counts), changes("SELECT k, COUNT(*) * 2 AS n FROM t GROUP BY k"), "do not follow"},
		"now a final table":   {changes(counts), final, "gave its changes"},
		"now a changelog":     {final, changes(counts), "gave only its final rows"},
	} {
		s := newService(t)
		require.NoError(t, s.stopAfter(events(1, 4), c.before), name)
		require.ErrorContains(t, s.stopAfter(nil, c.after), c.want, name)
		require.NoError(t, s.finish(nil, c.before), name)
	}
}

func TestAFilterAfterAFlatMapLosesNoOtherRow(t *testing.T) {
	t.Parallel()
	s := newService(t)
	var got []int64
	stop := make(chan struct{})
	from := engine.From(engine.Slice(events(1, 3)))
	job := func(keep func(event) bool, receive func(event) error) engine.Job {
		repeated := from.FlatMap(engine.Func(func(e event) []event { return slices.Repeat([]event{e}, 5000) }))
		if keep != nil {
			repeated = repeated.Filter(engine.Func(keep))
		}
		return repeated.EventTime("ts").To(engine.Each(receive))
	}
	require.NoError(t, job(nil, func(e event) error {
		if got == nil {
			close(stop)
			time.Sleep(100 * time.Millisecond) // The stop then falls within the first input row.
		}
		got = append(got, e.V)
		return nil
	}).Run(t.Context(), s.options(engine.StopOn(stop))...))
	require.Less(t, len(got), 5000)

	branched := job(nil, nil).And(from.To(s.file("raw.jsonl")))
	require.ErrorContains(t, branched.Run(t.Context(), s.options()...), "leads straight to the event time")

	got = nil
	require.NoError(t, job(func(e event) bool { return e.V > 1 }, func(e event) error {
		got = append(got, e.V)
		return nil
	}).Run(t.Context(), s.options()...))
	require.Len(t, got, 10_000)
	require.Contains(t, s.log.String(), "that a flat map made of it")
}

func TestALongerLatenessReopensNoWindow(t *testing.T) {
	t.Parallel()
	s := newService(t)
	job := func(lateness time.Duration) func(engine.Stream) engine.Job {
		return func(rows engine.Stream) engine.Job {
			results := rows.KeyBy("k").Window(window.Tumbling(time.Minute), engine.Lateness(lateness)).Aggregate(aggregate.Sum("v").As("s"))
			return results.To(s.file("sums.jsonl")).And(results.Late().To(s.file("late.jsonl")))
		}
	}
	require.NoError(t, s.stopAfter([]event{{"a", 100, 1000}, {"a", 1, 61_000}}, job(0)))
	require.NoError(t, s.stopAfter([]event{{"a", 2, 121_000}}, job(time.Hour)))
	require.NoError(t, s.finish([]event{{"a", 5, 2000}, {"a", 7, 62_000}}, job(time.Hour)))
	require.Equal(t, []string{"100", "1", "8", "2"}, s.column("sums.jsonl", "s"))
	require.Equal(t, []string{"5"}, s.column("late.jsonl", "v"))
}

func TestAChangelogMayStartAgainWithAnotherKey(t *testing.T) {
	t.Parallel()
	s := newService(t)
	by := func(key string) func(engine.Stream) engine.Job {
		return func(rows engine.Stream) engine.Job {
			return sql.NewCatalog().Table("t", rows).Query("SELECT COUNT(*) AS n FROM t GROUP BY " + key).RetractStream().To(s.file(key + ".jsonl"))
		}
	}
	require.NoError(t, s.stopAfter(events(1, 4), by("k")))
	require.NoError(t, s.finish(events(5, 6), by("v"), engine.AllowDroppedState()))
	require.Equal(t, []string{"+I", "+I"}, s.column("v.jsonl", "op"))
}
