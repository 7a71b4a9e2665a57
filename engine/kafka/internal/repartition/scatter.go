package repartition

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/column/cells"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/gomap"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/keyed/keys"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/plan"
	"github.com/transom/transom/window"
)

// messageBytes limits a message of several rows, even where the topic takes more.
const messageBytes = 900_000

// Scatter ends the first part of a job. It is one of several senders, and sends each row to its key's target.
type Scatter struct {
	Cut             *plan.Cut
	Used            *Needs
	Secret          string
	Sender, Targets int
	// Senders counts them. It must include every partition that existed when the rows so far were read.
	Senders func() int
	// Place says how keys of the given fields are written to choose their targets. It comes before any Send.
	Place func(ctx context.Context, key []arrow.Field) (cells.Placement, error)
	// Limit is the most bytes that a message may have.
	Limit int
	// Send may call describe later, to name a message that is too large.
	Send func(ctx context.Context, target int, message []byte, describe func() string) error
}

// Needs remembers, for all the senders of a process, which columns are read after the cut. The zero value is ready to use.
type Needs struct {
	mutex   sync.Mutex
	columns []string
	needed  []bool
}

func (n *Needs) find(ctx context.Context, cut *plan.Cut, env operator.Env, in operator.Shape) ([]bool, error) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if names := columns.Names(in.Schema); !slices.Equal(names, n.columns) {
		needed, err := cut.Needs(ctx, env, in)
		if err != nil {
			return nil, err
		}
		n.columns, n.needed = names, needed
	}
	return n.needed, nil
}

// Operator returns the scatter as a node of a plan.
func (s Scatter) Operator() operator.Spec {
	return operator.Spec{Name: "repartition", Keyed: s.Cut.Next.Keyed, OwnKey: s.Cut.Next.OwnKey, KeyColumns: s.Cut.Next.KeyColumns, AwaitsTime: s.Cut.Next.AwaitsTime, Open: func(ctx context.Context, env operator.Env, in operator.Shape) (_ operator.Stage, err error) {
		out := &scatterStage{Scatter: s, env: env, in: in, told: make([]*progress, s.Targets)}
		out.header = header{
			Sender: s.Sender, Progress: progress{Watermark: window.MinTime},
			Columns: in.Schema.NumFields(), Keyed: in.Keys != nil, Timed: in.Timed, TimeColumn: in.TimeColumn, Marks: marksOf(in),
		}
		for i, field := range in.Schema.Fields() {
			if columns.IsHidden(field) {
				out.header.Hidden = append(out.header.Hidden, i)
			}
		}
		if out.needed, err = s.Used.find(ctx, s.Cut, env, in); err != nil {
			return nil, err
		}
		if out.ownKey, err = findOwnKey(s.Cut, in); err != nil {
			return nil, err
		}
		key := in.Keys
		if out.ownKey != nil {
			key = out.ownKey.Schema()
		}
		if key == nil || s.Targets == 1 {
			return out, nil
		}
		placement, err := s.Place(ctx, key.Fields())
		out.place = placement.Writer(key.Fields())
		return out, err
	}}
}

// findOwnKey returns nil unless the operator after the cut is keyed by columns, and not by the stream's key.
func findOwnKey(cut *plan.Cut, in operator.Shape) (columns.Refs, error) {
	if next := cut.Next; next.Keyed && next.OwnKey && in.Schema.NumFields() > 0 {
		return columns.FindAll(in.Schema, next.KeyColumns)
	}
	return nil, nil
}

type scatterStage struct {
	Scatter
	env    operator.Env
	in     operator.Shape
	needed []bool
	ownKey columns.Refs
	// place is nil if a key's identity chooses its target as it is.
	place  func(dst, identity []byte) []byte
	header header
	// told holds the progress that each target last heard of.
	told []*progress
	// inspected is set after the first batch.
	inspected bool
}

func (*scatterStage) Shape(string) operator.Shape                   { return operator.Shape{} }
func (*scatterStage) Close(context.Context) error                   { return nil }
func (*scatterStage) Load(context.Context, map[string][]byte) error { return nil }

func (s *scatterStage) Needs(in []bool, _ map[string][]bool) {
	operator.Pass(in, s.needed)
	s.ownKey.Mark(in)
}

func (s *scatterStage) Run(ctx context.Context, in flow.Input, _ operator.Outputs) error {
	return in.Each(ctx, func(batch flow.Batch) error { return s.add(ctx, batch) }, s.signal)
}

func (s *scatterStage) add(ctx context.Context, batch flow.Batch) error {
	defer s.env.Timer("repartition")()
	after := s.header.Progress
	if len(batch.Marks) > 0 {
		after.Watermark = batch.Marks[len(batch.Marks)-1].Time
	}
	if batch.Len() > 0 {
		after.Idle = false
		if err := s.scatter(ctx, batch, after); err != nil {
			return batch.Origin.Locate(err)
		}
	}
	s.header.Progress = after
	return s.env.WriteRejected(ctx, batch.Rejected)
}

func (s *scatterStage) signal(signal flow.Signal) error {
	switch signal := signal.(type) {
	case flow.Silence:
		s.header.Progress.Idle = s.Cut.Idle > 0 && time.Duration(signal) >= s.Cut.Idle
	case flow.End:
		s.header.Progress.Ended = true
	}
	return flow.Absorb(signal)
}

// warnOfOmitted looks at the first batch, since only columns go through the topic.
func (s *scatterStage) warnOfOmitted(record arrow.Record) {
	if s.inspected {
		return
	}
	s.inspected = true
	if field := gomap.Omitted(record); field != "" {
		s.env.Host.Logger.Warn("the field " + field + " is no column, so it is zero after the repartition topic; make it one if a later function reads it")
	}
}

func (s *scatterStage) scatter(ctx context.Context, batch flow.Batch, after progress) (err error) {
	key, shares := batch.Keys, make([][]uint32, s.Targets)
	s.warnOfOmitted(batch.Record)
	if s.ownKey != nil {
		if key, err = s.ownKey.Get(batch.Record); err != nil {
			return err
		}
	}
	if key == nil || s.Targets == 1 {
		key = columns.Record(nil, nil, batch.Len())
	}
	var identity, spare []byte
	// A key from Python goes by its JSON, which is how a group's stored keys came to their partitions.
	for row, identify := 0, cells.Identity(dynamic.OnlyJSON(key)); row < batch.Len(); row++ {
		identity = identify(identity[:0], row)
		if s.place != nil {
			identity, spare = s.place(spare[:0], identity), identity
		}
		target := keys.Shard(identity, s.Targets)
		shares[target] = append(shares[target], uint32(row))
	}
	batch.Marks, s.header.Split = nil, batch.Origin.Split
	batch.Record = s.blank(batch.Record, func(arrow.Field) arrow.Array { return array.NewNull(batch.Len()) })
	for target, rows := range shares {
		if rows != nil && err == nil {
			err = s.send(ctx, target, batch, rows, after)
		}
	}
	return err
}

// send halves the rows until they fit a message. Only the last carries the progress that follows them all.
func (s *scatterStage) send(ctx context.Context, target int, batch flow.Batch, rows []uint32, after progress) error {
	share, err := batch.Take(rows)
	if err != nil {
		return err
	}
	h := s.header
	h.Progress = after
	h.Senders = s.Senders()
	message, err := encode(s.Secret, h, columns.NoteAbsent(s.pack(share), share.Absent))
	if half := len(rows) / 2; err == nil && len(message) > min(messageBytes, s.Limit) && half > 0 {
		if err := s.send(ctx, target, batch, rows[:half], progress{Watermark: s.header.Progress.Watermark}); err != nil {
			return err
		}
		return s.send(ctx, target, batch, rows[half:], after)
	}
	s.told[target] = &after
	if err != nil {
		return err
	}
	return s.Send(ctx, target, message, func() string { return fmt.Sprintf("a message of %d rows from %s", len(rows), batch.Origin.Describe(0)) })
}

// blank replaces the columns that nothing reads after the cut.
func (s *scatterStage) blank(record arrow.Record, nulls func(arrow.Field) arrow.Array) arrow.Record {
	arrays := slices.Clone(record.Columns())
	for i, needed := range s.needed {
		if !needed {
			arrays[i] = nulls(s.in.Schema.Field(i))
		}
	}
	return columns.Record(columns.Names(record.Schema()), arrays, int(record.NumRows()))
}

// pack keeps the types of the unread columns, since any message may be the one that shows the stream's shape.
func (s *scatterStage) pack(share flow.Batch) arrow.Record {
	if share.Record != nil {
		share.Record = s.blank(share.Record, func(field arrow.Field) arrow.Array { return columns.Nulls(field.Type, share.Len()) })
	}
	parts := []arrow.Record{share.Record, share.Keys}
	for i, schema := range []*arrow.Schema{s.in.Schema, s.in.Keys} {
		if parts[i] == nil {
			parts[i] = empty(schema)
		}
	}
	times := keys.Grow(share.Times, share.Len())
	return columns.Join(share.Len(), append(parts, columns.Record([]string{"time", "position"}, []arrow.Array{columns.Times(times), columns.Times(share.Origin.Positions)}, share.Len()))...)
}

func empty(schema *arrow.Schema) arrow.Record {
	if schema == nil {
		return columns.Record(nil, nil, 0)
	}
	arrays := make([]arrow.Array, schema.NumFields())
	for i, field := range schema.Fields() {
		arrays[i] = columns.Nulls(field.Type, 0)
	}
	return columns.Record(columns.Names(schema), arrays, 0)
}

// Save tells every target how far this sender is. None could have seen that before the commit anyway.
func (s *scatterStage) Save(ctx context.Context, _ *checkpoint.Changes) error {
	for target, told := range s.told {
		if told == nil || *told != s.header.Progress {
			if err := s.send(ctx, target, flow.Batch{}, nil, s.header.Progress); err != nil {
				return err
			}
		}
	}
	return nil
}
