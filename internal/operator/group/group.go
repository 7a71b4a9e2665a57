// Package group is the operator that aggregates by key with no window. It also has SQL's forms of a call: FILTER and DISTINCT.
package group

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/keyed"
	"github.com/transom/transom/internal/keyed/timers"
	"github.com/transom/transom/internal/operator"
)

// A Group is a GROUP BY with no window. It gives the keys, then the aggregates.
type Group struct {
	Specs []aggregate.Spec
	// Keys names the key columns. If it is nil, every column is one.
	Keys []string
	// Final gives each group's last result, at the end of the input, in place of a changelog.
	// It may be set until the run starts.
	Final bool
	// TTL, if not 0, is how long a group lasts with no row, by the run's clock.
	TTL time.Duration
}

// Operator returns the group as a node of a plan.
func (g *Group) Operator() operator.Spec {
	spec := keyed.SpecByColumns("group", g.Keys, g.Specs, g.open)
	if g.Keys == nil {
		spec.Keyed = true
	}
	return spec
}

type groupState struct {
	rows, lastUsed int64
	// order ranks groups by their first rows.
	order uint64
}

type groupStage struct {
	*Group
	keyed.ByColumns[groupState]
	created uint64
	// lastExpiry is when all the groups whose TTL was over were last retired.
	lastExpiry int64
	last       lastResults
}

func (g *Group) open(ctx context.Context, env operator.Env, in operator.Shape) (_ operator.Stage, err error) {
	s := &groupStage{Group: g}
	s.Env = env
	s.Env.Lenient = env.Lenient && g.Final // A changelog keeps each last result, in its column's type.
	if s.KeyRefs, err = columns.FindAll(in.Schema, g.Keys); err != nil {
		return nil, err
	}
	specs := g.Specs
	if specs == nil { // Its results are not passed on.
		specs = []aggregate.Spec{aggregate.Count()}
	}
	err = s.Start(ctx, s, specs, in.Schema, in.Updating)
	if errors.Is(err, aggregate.ErrNoRetract) {
		return nil, fmt.Errorf("this query aggregates the changing results of another GROUP BY, which needs retract, but %w", err)
	}
	if err != nil {
		return nil, err
	}
	results := s.Instance.Schema().Fields()[:len(g.Specs)]
	s.last.schema = arrow.NewSchema(results, nil)
	s.Gives = operator.Shape{Schema: arrow.NewSchema(slices.Concat(s.KeyRefs.Schema().Fields(), results), nil), Updating: !g.Final}
	return s, nil
}

func (s *groupStage) Add(_ context.Context, batch flow.Batch) error {
	if batch.Len() == 0 {
		return nil
	}
	s.Env.Fates.Used.Add(int64(batch.Len()))
	now := s.Env.Host.Now().UnixNano()
	if err := s.expireAll(now); err != nil {
		return err
	}
	rows, err := s.LookUp(batch)
	if err != nil {
		return err
	}
	if err := s.expireAmong(rows.IDs, now); err != nil {
		return err
	}
	var events []event
	for row, id := range rows.IDs {
		retracts := batch.Changes != nil && batch.Changes[row].Retracts()
		if retracts && !s.Store.Key(id).IsOpen { // Its group has expired.
			continue
		}
		events = s.apply(events, id, uint32(row), retracts, now)
	}
	return s.flush(rows.Args, batch.Origin, rows.Keys, events)
}

func (s *groupStage) apply(events []event, id keyed.ID, row uint32, retracts bool, now int64) []event {
	key := s.Store.Open(id)
	if key.State.order == 0 {
		s.created++
		key.State.order = s.created
	}
	key.State.lastUsed = now
	s.setTimer(key)
	if retracts {
		s.Store.Ops.Append(aggregate.OpRetract, key.Slot, row)
		key.State.rows--
	} else {
		s.Store.Ops.Append(aggregate.OpAdd, key.Slot, row)
		key.State.rows++
	}
	switch {
	case key.State.rows == 0:
		events = append(events, event{emptied, key.Slot, row})
		s.Store.Drop(id)
	case !s.Final:
		s.Store.Emit(key.Slot)
		events = append(events, event{updated, key.Slot, row})
	}
	return events
}

func (s *groupStage) setTimer(key *keyed.Entry[groupState]) {
	if s.TTL > 0 {
		s.Store.Timers.Set(key.Slot, timers.After(key.State.lastUsed, int64(s.TTL)), key.State.order)
	}
}

// expireAll retires the groups whose TTL is over, at most four times in each TTL.
func (s *groupStage) expireAll(now int64) error {
	if s.TTL <= 0 || now-s.lastExpiry <= int64(s.TTL/4) {
		return nil
	}
	s.lastExpiry = now
	return s.retire(s.Store.Due(now))
}

// expireAmong keeps rows from joining groups whose TTL has ended since expireAll.
func (s *groupStage) expireAmong(ids []keyed.ID, now int64) error {
	if s.TTL <= 0 {
		return nil
	}
	var due []keyed.ID
	for _, id := range ids {
		if s.Store.IsDue(id, now) {
			due = append(due, id)
		}
	}
	slices.Sort(due)
	return s.retire(slices.Compact(due))
}

// retire frees groups, in the order of their first rows. Their last results stand, and are given now if they have not been.
func (s *groupStage) retire(ids []keyed.ID) error {
	slices.SortFunc(ids, func(a, b keyed.ID) int { return cmp.Compare(s.Store.Key(a).State.order, s.Store.Key(b).State.order) })
	for len(ids) > 0 {
		var events []event
		var row uint32
		for ; int(row) < len(ids) && !s.Store.Full(0); row++ {
			key := s.Store.Key(ids[row])
			if s.Final || key.State.rows == 0 {
				s.Store.Emit(key.Slot)
				events = append(events, event{updated, key.Slot, row})
			}
			events = append(events, event{expired, key.Slot, row})
			s.Store.Drop(ids[row])
		}
		if err := s.flush(nil, flow.Origin{}, s.Store.Record(ids[:row]...), events); err != nil {
			return err
		}
		ids = ids[row:]
	}
	return nil
}

func (s *groupStage) End(context.Context) error {
	open := s.Store.Opened()
	if len(s.KeyRefs) == 0 && open == nil { // An aggregate of the whole table has a row even if the table has none.
		whole := s.Store.Lookup(nil, 1)
		s.Store.Open(whole[0])
		return s.retire(whole)
	}
	if !s.Final {
		return nil
	}
	return s.retire(open)
}

// flush dispatches the step. The rows of events are those of keyColumns.
func (s *groupStage) flush(args arrow.Record, origin flow.Origin, keyColumns arrow.Record, events []event) error {
	return s.Dispatch(s.Store.Build(args), origin, func(ctx context.Context, results aggregate.Results) error {
		batch, err := s.last.changes(keyColumns, events, results.Main.Record)
		if err != nil {
			return err
		}
		return s.Send(ctx, operator.Main, batch)
	})
}
