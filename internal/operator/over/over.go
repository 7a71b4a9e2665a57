// Package over is the operator that aggregates a frame for each row.
package over

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/cells"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/keyed"
	"github.com/transom/transom/internal/keyed/timers"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/window"
)

// An Over appends to each row the aggregates of a frame that ends with it. A row leaves when the
// watermark reaches its time.
type Over struct {
	Frame Frame
	Specs []aggregate.Spec
	// Keys names the columns that partition the rows.
	Keys []string
}

// A Frame says which of a partition's earlier rows count for a row.
type Frame struct {
	// Text names it in the operator's identity.
	Text string
	// Rows is set for ROWS, and unset for RANGE.
	Rows bool
	// IsBounded is set if only so many Preceding rows count or, for a range, only those within Span.
	IsBounded bool
	Preceding int64
	Span      time.Duration
}

// Operator returns the frame as a node of a plan.
func (o Over) Operator() operator.Spec {
	spec := keyed.SpecByColumns("over ("+o.Frame.Text+")", o.Keys, o.Specs, o.open)
	spec.AwaitsTime = true
	return spec
}

type partition struct {
	// frame and args hold the rows in the accumulator, unless the frame is unbounded. The bytes of
	// args are only ever appended to.
	frame []framedRow
	args  []byte
	// last is the time of the last row that left, and waiting counts those still to leave.
	last    int64
	waiting int
	// stale is set if the accumulator holds rows that the frame no longer does.
	stale bool
	// result numbers the result that rows of the current time share, once hasResult is set.
	hasResult bool
	result    uint32
}

type framedRow struct {
	time     int64
	argBytes int
}

type overStage struct {
	Over
	keyed.ByColumns[partition]
	retracts  bool
	watermark int64
	arrived   uint64
	// waiting holds each row's arguments, and then the whole row.
	waiting keyed.Waiting
	// sinceExpiry counts the rows since idle partitions were last freed.
	sinceExpiry int

	rowSchema, argSchema *arrow.Schema
	step                 overStep
	tied                 []keyed.Row
}

// An overStep is the rows that leave with one step.
type overStep struct {
	rows, args *cells.Builder
	times      []int64
	// results gives the number of each row's result.
	results []uint32
	marks   []flow.Mark
}

func (o Over) open(ctx context.Context, env operator.Env, in operator.Shape) (_ operator.Stage, err error) {
	s := &overStage{Over: o, retracts: o.Frame.IsBounded, watermark: window.MinTime}
	s.Env = env
	if s.KeyRefs, err = columns.FindAll(in.Schema, append([]string{}, o.Keys...)); err != nil {
		return nil, err
	}
	err = s.Start(ctx, s, o.Specs, in.Schema, s.retracts)
	if errors.Is(err, aggregate.ErrNoRetract) {
		env.Host.Logger.Warn(fmt.Sprintf("OVER recomputes each frame, which is slower, because of %s", err))
		s.retracts = false
		err = s.Start(ctx, s, o.Specs, in.Schema, false)
	}
	if err != nil {
		return nil, err
	}
	s.rowSchema = in.Schema
	s.argSchema = s.Args.Schema()
	s.Gives = in
	s.Gives.Schema = arrow.NewSchema(slices.Concat(in.Schema.Fields(), s.Instance.Schema().Fields()), nil)
	return s, nil
}

func (s *overStage) Needs(in []bool, out map[string][]bool) {
	s.ByColumns.Needs(in, out)
	operator.Pass(in, out[operator.Main][:len(in)])
}

func (s *overStage) End(context.Context) error { return nil }

// arrivals are the rows of a batch, on their way to wait.
type arrivals struct {
	ids                   []keyed.ID
	times                 []int64
	encodeArgs, encodeRow cells.Encoder
	// buffer is scratch space.
	buffer []byte
	late   int
}

func (s *overStage) Add(_ context.Context, batch flow.Batch) error {
	in, err := s.receive(batch)
	if err != nil {
		return err
	}
	s.startStep()
	from := 0
	for _, mark := range batch.Marks {
		s.hold(&in, from, mark.Row)
		if err := s.advance(mark.Time); err != nil {
			return err
		}
		from = mark.Row
	}
	s.hold(&in, from, batch.Len())
	s.Env.Fates.Late.Add(int64(in.late))
	s.Env.Fates.Used.Add(int64(batch.Len() - in.late))
	s.expire(batch.Len())
	if err := s.flush(); err != nil {
		return err
	}
	return s.Env.CheckLive(s.waiting.Len())
}

func (s *overStage) receive(batch flow.Batch) (arrivals, error) {
	if batch.Len() == 0 {
		return arrivals{}, nil
	}
	rows, err := s.LookUp(batch)
	if err != nil {
		return arrivals{}, err
	}
	s.rowSchema = batch.Record.Schema()
	s.argSchema = rows.Args.Schema()
	return arrivals{ids: rows.IDs, times: batch.Times, encodeArgs: cells.Row(rows.Args), encodeRow: cells.Row(batch.Record)}, nil
}

// hold has the rows [from, to) wait for the watermark, unless they are late.
func (s *overStage) hold(in *arrivals, from, to int) {
	for row := from; row < to; row++ {
		id := in.ids[row]
		if s.isLate(id, in.times[row]) {
			in.late++
			continue
		}
		s.Store.Open(id).State.waiting++
		in.buffer = in.encodeArgs(in.buffer[:0], row)
		argBytes := int32(len(in.buffer))
		in.buffer = in.encodeRow(in.buffer, row)
		s.arrived++
		held := keyed.Row{Key: id, ArgBytes: argBytes, Cells: string(in.buffer)}
		s.waiting.Hold(keyed.WaitingRow{Time: in.times[row], Order: s.arrived, Value: held})
	}
}

func (s *overStage) isLate(id keyed.ID, time int64) bool {
	if s.Frame.Rows && s.Frame.IsBounded { // Flink's rule, down to the 0 that a new key starts from.
		return time <= s.Store.Key(id).State.last
	}
	return time <= s.watermark
}

func (s *overStage) startStep() {
	s.step = overStep{rows: cells.NewBuilder(s.rowSchema), args: cells.NewBuilder(s.argSchema)}
}

func (s *overStage) flush() error {
	leaving := s.step
	s.startStep()
	return s.Dispatch(s.Store.Build(leaving.args.NewRecord()), flow.Origin{}, func(ctx context.Context, results aggregate.Results) error {
		batch, err := leaving.batch(results.Main.Record)
		if err != nil {
			return err
		}
		return s.Send(ctx, operator.Main, batch)
	})
}

func (o overStep) batch(results arrow.Record) (flow.Batch, error) {
	if o.times == nil {
		return flow.Batch{Marks: o.marks}, nil
	}
	results, err := columns.TakeRecord(results, o.results)
	if err != nil {
		return flow.Batch{}, err
	}
	return flow.Batch{Record: columns.Join(len(o.times), o.rows.NewRecord(), results), Times: o.times, Marks: o.marks}, nil
}

func (s *overStage) advance(watermark int64) error {
	if watermark < s.watermark { // The job has gained an input that is behind.
		return nil
	}
	s.watermark = watermark
	for s.waiting.HasDue(watermark) {
		first := s.waiting.Next()
		s.tied = append(s.tied[:0], first.Value)
		for !s.Frame.Rows && s.waiting.HasDue(first.Time) {
			s.tied = append(s.tied, s.waiting.Next().Value)
		}
		s.release(first.Time)
		if s.Store.Full(0) {
			if err := s.flush(); err != nil {
				return err
			}
		}
	}
	s.step.marks = append(s.step.marks, flow.Mark{Row: len(s.step.times), Time: watermark})
	return nil
}

// release lets the tied rows go. Those of one key get one result.
func (s *overStage) release(time int64) {
	for _, row := range s.tied {
		s.enter(row, time)
	}
	for _, row := range s.tied {
		key := s.Store.Key(row.Key)
		if key.State.stale {
			s.recompute(key)
		}
		if !key.State.hasResult {
			key.State.result = s.Store.Emit(key.Slot)
			key.State.hasResult = true
		}
		s.step.rows.Append(row.Rest())
		s.step.times = append(s.step.times, time)
		s.step.results = append(s.step.results, key.State.result)
	}
}

// enter puts a row in its key's frame.
func (s *overStage) enter(row keyed.Row, time int64) {
	s.Store.Touch(row.Key)
	key := s.Store.Key(row.Key)
	p := &key.State
	p.hasResult = false
	p.last = time
	p.waiting--
	s.setTimer(key)
	if s.Frame.IsBounded {
		s.evict(key, time)
		p.frame = append(p.frame, framedRow{time, int(row.ArgBytes)})
		p.args = append(p.args, row.Args()...)
	}
	if !p.stale {
		s.pass(aggregate.OpAdd, key.Slot, row.Args())
	}
}

// recompute makes a stale accumulator anew from the frame.
func (s *overStage) recompute(key *keyed.Entry[partition]) {
	key.State.stale = false
	s.Store.Ops.Append(aggregate.OpReset, key.Slot, 0)
	rest := key.State.framedArgs()
	for range key.State.frame {
		rest = s.pass(aggregate.OpAdd, key.Slot, rest)
	}
}

func (p *partition) framedArgs() string { return unsafe.String(unsafe.SliceData(p.args), len(p.args)) }

// pass takes one row's arguments from the start of args, and returns the rest.
func (s *overStage) pass(op aggregate.Op, slot aggregate.Slot, args string) string {
	s.Store.Ops.Append(op, slot, uint32(s.step.args.Len()))
	return s.step.args.Append(args)
}

// evict makes room in a frame for a row of the given time.
func (s *overStage) evict(key *keyed.Entry[partition], time int64) {
	p := &key.State
	for len(p.frame) > 0 && !s.hasRoom(p, time) {
		if s.retracts {
			s.pass(aggregate.OpRetract, key.Slot, p.framedArgs())
		} else {
			p.stale = true
		}
		p.args = p.args[p.frame[0].argBytes:]
		p.frame = p.frame[1:]
	}
}

func (s *overStage) hasRoom(p *partition, time int64) bool {
	if s.Frame.Rows {
		return int64(len(p.frame)) <= s.Frame.Preceding
	}
	return time-p.frame[0].time <= s.span()
}

func (s *overStage) span() int64 { return int64(s.Frame.Span / time.Millisecond) }

// setTimer has a partition expire once no later row's range can reach it. Other frames never do.
func (s *overStage) setTimer(key *keyed.Entry[partition]) {
	if key.State.waiting == 0 && !s.Frame.Rows && s.Frame.IsBounded {
		s.Store.Timers.Set(key.Slot, timers.After(key.State.last, s.span()), 0)
	}
}

// expire frees idle partitions, once in as many rows as half the keys. The pace shows in results, since
// a user's accumulator from which every row was retracted may differ from a new one.
func (s *overStage) expire(rows int) {
	s.sinceExpiry += rows
	if s.sinceExpiry < s.Store.Span()/2 {
		return
	}
	s.sinceExpiry = 0
	for _, id := range s.Store.Due(s.watermark) {
		if s.Store.Key(id).State.waiting == 0 { // Otherwise its last row to leave sets the timer again.
			s.Store.Drop(id)
		}
	}
}
