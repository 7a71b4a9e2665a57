package keyed_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/column/cells"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/gomap"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/keyed"
	"github.com/transom/transom/internal/keyed/instances"
	"github.com/transom/transom/internal/keyed/keys"
)

type row struct {
	Key   string
	Value int64
}

func recordsOf(t *testing.T, rows ...row) (keyColumns, args arrow.Record) {
	builder, err := gomap.NewBuilder[row]()
	require.NoError(t, err)
	for _, r := range rows {
		require.NoError(t, builder.Append(r))
	}
	record := builder.NewRecord()
	return columns.Select(record, []int{0}), columns.Select(record, []int{1})
}

// silence is how long a key of a summer lasts with no row.
const silence = 5

// A summer is a whole keyed operator. It gives a key's sum once the key has fallen silent.
type summer struct {
	store    keyed.Single[heard]
	instance aggregate.Instance
	sums     []row
}

// heard is when a key last had a row, and that row's number.
type heard struct {
	time  int64
	order uint64
}

func newSummer(t *testing.T, spec aggregate.Spec, shards int) *summer {
	keyColumns, args := recordsOf(t, row{})
	plan := aggregate.Plan{Host: aggregate.NewHost(), Keys: keyColumns.Schema(), Shards: shards, Durable: true}
	instance, _, err := instances.Open(t.Context(), instances.Work{Specs: []aggregate.Spec{spec}}, args.Schema(), plan)
	require.NoError(t, err)
	store := keyed.NewSingle[heard](keyed.Config{Keys: plan.Keys, Shards: shards, Durable: true})
	return &summer{store: store, instance: instance}
}

func (s *summer) hear(id keyed.ID, state heard) aggregate.Slot {
	key := s.store.Open(id)
	key.State = state
	s.store.Timers.Set(key.Slot, state.time+silence, state.order)
	return key.Slot
}

// A batch is the rows of one time. first numbers the first of them.
type batch struct {
	time             int64
	first            uint64
	keyColumns, args arrow.Record
}

func (s *summer) add(b batch, dispatch keyed.Dispatch) error {
	ids := s.store.Lookup(b.keyColumns, int(b.args.NumRows()))
	silent := s.store.Due(b.time)
	for _, id := range silent {
		s.store.Emit(s.store.Key(id).Slot)
		s.store.Drop(id)
	}
	for n, id := range ids {
		slot := s.hear(id, heard{b.time, b.first + uint64(n)})
		s.store.Ops.Append(aggregate.OpAdd, slot, uint32(n))
	}
	names := s.store.Record(silent...)
	origin := flow.Origin{Split: "rows", First: int64(b.first)}
	return dispatch(s.store.Build(b.args), origin, func(_ context.Context, results aggregate.Results) error {
		for n := range results.Main.Firings {
			s.sums = append(s.sums, row{names.Column(0).ValueStr(n), results.Main.Record.Column(0).(*array.Int64).Value(n)})
		}
		return nil
	})
}

func (s *summer) run(ctx context.Context, batches ...batch) error {
	return keyed.Run(ctx, s.instance, s.store, func(_ context.Context, dispatch keyed.Dispatch) error {
		for _, b := range batches {
			if err := s.add(b, dispatch); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *summer) save(t *testing.T, folder string) {
	var changes checkpoint.Changes
	require.NoError(t, keyed.Save(t.Context(), s.store.Store, s.instance, &changes, func(id keyed.ID) (heard, []aggregate.Slot, bool) {
		key := s.store.Key(id)
		return key.State, []aggregate.Slot{key.Slot}, key.IsOpen
	}))
	store, _, err := checkpoint.Open(folder)
	require.NoError(t, err)
	require.NoError(t, store.Commit(checkpoint.Manifest{}, &changes))
	require.NoError(t, store.Close())
}

func (s *summer) load(t *testing.T, folder string) {
	saved, err := checkpoint.Read(folder)
	require.NoError(t, err)
	require.NoError(t, keyed.Load(t.Context(), s.store.Store, s.instance, saved.State[0], func(id keyed.ID, state heard) ([]aggregate.Slot, error) {
		return []aggregate.Slot{s.hear(id, state)}, nil
	}))
}

// A naiveSummer scans a map.
type naiveSummer struct {
	heard map[string]heard
	open  map[string]int64
	sums  []row
}

func (m *naiveSummer) add(time int64, first uint64, rows []row) {
	byOrder := func(a, b string) int { return int(m.heard[a].order) - int(m.heard[b].order) }
	for _, key := range slices.SortedFunc(maps.Keys(m.open), byOrder) {
		if m.heard[key].time+silence <= time {
			m.sums = append(m.sums, row{key, m.open[key]})
			delete(m.open, key)
		}
	}
	for n, r := range rows {
		m.open[r.Key] += r.Value
		m.heard[r.Key] = heard{time, first + uint64(n)}
	}
}

func TestAnOperatorEqualsItsModelAcrossCheckpointsAndShards(t *testing.T) {
	sum := aggregate.Sum("Value")
	for seed := range uint64(5) {
		random := rand.New(rand.NewPCG(seed, 0))
		model := naiveSummer{heard: map[string]heard{}, open: map[string]int64{}}
		folder := t.TempDir()
		s := newSummer(t, sum, 1)
		var time int64
		var first uint64
		for range 8 {
			var batches []batch
			for range random.IntN(60) {
				time += random.Int64N(3)
				rows := make([]row, 1+random.IntN(6))
				for n := range rows { // The keys drift, so that most never come again.
					rows[n] = row{fmt.Sprint(time + random.Int64N(12)), random.Int64N(100)}
				}
				keyColumns, args := recordsOf(t, rows...)
				batches = append(batches, batch{time, first, keyColumns, args})
				model.add(time, first, rows)
				first += uint64(len(rows))
			}
			require.NoError(t, s.run(t.Context(), batches...))
			require.Equal(t, model.sums, s.sums, "seed %d", seed)
			require.Less(t, s.store.Span(), 50, "seed %d", seed)
			s.save(t, folder)
			if random.IntN(3) > 0 {
				sums := s.sums
				s = newSummer(t, sum, 1+random.IntN(4))
				s.sums = sums
				s.load(t, folder)
			}
			require.Len(t, s.store.Opened(), len(model.open), "seed %d", seed)
		}
	}
}

func TestAFailureNamesItsKeyAndRow(t *testing.T) {
	s := newSummer(t, aggregate.Reduce(func(a, b int64) int64 { return a / b }), 3)
	keyColumns, args := recordsOf(t, row{"a", 1}, row{"b", 1}, row{"b", 0})
	var failure *aggregate.Error
	require.ErrorAs(t, s.run(t.Context(), batch{first: 10, keyColumns: keyColumns, args: args}), &failure)
	require.Contains(t, failure.Key, `"b"`)
	require.Contains(t, failure.Row, "rows, row 12")
}

func TestASlotIsReusedOnlyOnceItsStepIsAcknowledged(t *testing.T) {
	const shards = 3
	random := rand.New(rand.NewPCG(1, 0))
	store := keyed.New(keyed.Config{Shards: shards}, keyed.Rules[struct{}, string]{Window: func(name *string) string { return *name }})
	// owners has every slot that is taken, or was freed by a step that is not yet acknowledged.
	owners := map[aggregate.Slot]string{}
	var taken []aggregate.Slot
	var inFlight []*aggregate.Step
	most := 0
	for range 2000 {
		name := fmt.Sprint("key", random.IntN(50))
		keyColumns, _ := recordsOf(t, row{Key: name})
		id := store.Lookup(keyColumns, 1)[0]
		slot := store.Take(id, name)
		require.NotContains(t, owners, slot)
		require.Equal(t, keys.Shard(cells.Identity(keyColumns)(nil, 0), shards), int(slot)%shards)
		owners[slot] = name
		taken = append(taken, slot)
		most = max(most, len(owners))
		require.Less(t, int(slot), shards*most)

		store.Timers.Set(slot, 0, 0)
		for len(taken) > random.IntN(30) {
			at := random.IntN(len(taken))
			store.Ops.Append(aggregate.OpFree, taken[at], 0)
			store.Free(taken[at])
			taken = slices.Delete(taken, at, at+1)
		}
		require.Len(t, taken, store.Timers.Len())
		inFlight = append(inFlight, store.Build(nil))

		for slot, name := range owners {
			key, window := store.Describe(slot)
			require.Contains(t, key, `"`+name+`"`)
			require.Equal(t, name, window)
		}
		for len(inFlight) > random.IntN(8) {
			store.Acknowledge(inFlight[0], aggregate.Results{})
			for position := range inFlight[0].Len() {
				_, freed, _ := inFlight[0].At(position)
				delete(owners, freed)
			}
			inFlight = inFlight[1:]
		}
	}
}

func TestAKeyWithNoSlotLastsOnlyWhileItIsRemembered(t *testing.T) {
	store := keyed.New(keyed.Config{}, keyed.Rules[int, struct{}]{Fresh: -1, Remembers: func(_ keyed.ID, state *int) bool { return *state > 0 }})
	keyColumns, _ := recordsOf(t, row{Key: "kept"}, row{Key: "lost"})
	states := func() []*int {
		ids := store.Lookup(keyColumns, 2)
		return []*int{store.Key(ids[0]), store.Key(ids[1])}
	}
	first := states()
	*first[0] = 7
	*first[1] = 0
	require.Equal(t, []*int{new(7), new(-1)}, states())

	kept := store.Lookup(keyColumns, 2)[0]
	*store.Key(kept) = 0
	store.Review(kept)
	require.Equal(t, []*int{new(-1), new(-1)}, states())
}

func TestWaitingRowsLeaveByTimeAndThenOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var waiting keyed.Waiting
	var model []keyed.WaitingRow
	for now := range int64(1000) {
		row := keyed.WaitingRow{Time: now + random.Int64N(20), Order: uint64(now), Value: keyed.Row{Key: random.Uint32N(3)}}
		waiting.Hold(row)
		model = append(model, row)
		slices.SortStableFunc(model, func(a, b keyed.WaitingRow) int { return int(a.Time - b.Time) })
		for len(model) > 0 && model[0].Time <= now {
			require.True(t, waiting.HasDue(now))
			require.Equal(t, model[0], waiting.Next())
			model = model[1:]
		}
		require.False(t, waiting.HasDue(now))
	}
	byKey := waiting.ByKey()
	require.ElementsMatch(t, model, slices.Concat(byKey[0], byKey[1], byKey[2]))
}

func TestTheFirstSmallResultsTakeFewSteps(t *testing.T) {
	s := newSummer(t, aggregate.Sum("Value"), 1)
	var rows []row
	for key := range 1000 {
		rows = append(rows, row{fmt.Sprint(key), 1})
	}
	keyColumns, _ := recordsOf(t, rows...)
	var firings []int
	require.NoError(t, keyed.Run(t.Context(), s.instance, s.store, func(_ context.Context, dispatch keyed.Dispatch) error {
		for n, id := range s.store.Lookup(keyColumns, len(rows)) {
			s.store.Ops.Append(aggregate.OpEmit, s.store.Open(id).Slot, s.store.Fire(id, aggregate.Firing{}))
			if !s.store.Full(0) && n < len(rows)-1 {
				continue
			}
			step := s.store.Build(nil)
			firings = append(firings, len(step.Firings()))
			if err := dispatch(step, flow.Origin{}, func(context.Context, aggregate.Results) error { return nil }); err != nil {
				return err
			}
		}
		return nil
	}))
	require.Equal(t, []int{16, 64, 256, 664}, firings)
}
