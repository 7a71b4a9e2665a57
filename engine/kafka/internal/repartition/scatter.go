package repartition

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/column/cells"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/gomap"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/input/watermark"
	"github.com/transom/transom/internal/keyed/keys"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/plan"
	"github.com/transom/transom/window"
)

// messageBytes limits a message of several rows, even where the topic takes more.
const messageBytes = 900_000

// Scatter ends a part of a job at a cut. It is one of several senders, and sends each row to its key's target.
type Scatter struct {
	// Name is the node's in checkpoints.
	Name   string
	Cut    *plan.Cut
	Used   *Needs
	Secret string
	// Revision and From are as in a message's header.
	Revision        int
	From            string
	Sender, Targets int
	// Senders counts them. It must include every partition that existed when the rows so far were read.
	Senders func() int
	// Place, if not nil, says how keys of the given fields are written to choose their targets. It comes before any Send.
	Place func(ctx context.Context, key []arrow.Field) (cells.Placement, error)
	// Limit is the most bytes that a message may have.
	Limit int
	// Send may call describe later, to name a message that is too large.
	Send func(ctx context.Context, target int, message []byte, describe func() string) error
}

// Spec returns the scatter as a node of a plan. To the steps before it, it looks like the operator that it sends to.
func (s Scatter) Spec() operator.Spec {
	next := s.Cut.Next
	return operator.Spec{
		Name:       s.Name,
		Functions:  s.Cut.Functions(),
		Keyed:      next.Keyed,
		OwnKey:     next.OwnKey,
		KeyColumns: next.KeyColumns,
		AwaitsTime: next.AwaitsTime,
		Open:       s.open,
	}
}

func (s Scatter) open(ctx context.Context, env operator.Env, in operator.Shape) (_ operator.Stage, err error) {
	out := &scatterStage{Scatter: s, env: env, in: in, told: make([]*watermark.Progress, s.Targets), lastRows: env.Host.Now()}
	if out.needs, err = s.Used.find(ctx, s.Cut, env, in); err != nil {
		return nil, err
	}
	out.header = s.firstHeader(in, out.needs.Columns)
	if out.ownKey, err = findOwnKey(s.Cut, in); err != nil {
		return nil, err
	}
	key := in.Keys
	if out.ownKey != nil {
		key = out.ownKey.Schema()
	}
	if key == nil || s.Targets == 1 || s.Place == nil {
		return out, nil
	}
	placement, err := s.Place(ctx, key.Fields())
	out.place = placement.Writer(key.Fields())
	return out, err
}

func (s Scatter) firstHeader(in operator.Shape, needed []bool) header {
	h := header{
		Revision: s.Revision, From: s.From, Sender: s.Sender, Progress: watermark.Fresh,
		Columns: in.Schema.NumFields(), Blank: []int{}, Marks: marksOf(in),
		Keyed: in.Keys != nil, Timed: in.Timed, Updating: in.Updating, TimeColumn: in.TimeColumn,
	}
	for i, field := range in.Schema.Fields() {
		if columns.IsHidden(field) {
			h.Hidden = append(h.Hidden, i)
		}
		if !needed[i] {
			h.Blank = append(h.Blank, i)
		}
	}
	return h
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
	needs  *plan.Needs
	ownKey columns.Refs
	// place is nil if a key's identity chooses its target as it is.
	place  func(dst, identity []byte) []byte
	header header
	// told holds the progress that each target last heard of.
	told []*watermark.Progress
	// lastRows is when the stage last had rows, or else when it opened.
	lastRows time.Time
	// inspected is set after the first batch.
	inspected bool
}

func (*scatterStage) Shape(string) operator.Shape { return operator.Shape{} }
func (*scatterStage) Close(context.Context) error { return nil }

func (s *scatterStage) Needs(in []bool, _ map[string][]bool) {
	operator.Pass(in, s.needs.Columns)
	s.ownKey.Mark(in)
}

// Layout says how the keys and the operator's columns follow from the part's input, which the part after the cut cannot
// see. Their types are left to that part.
func (s *scatterStage) Layout(in operator.Lineage, _ []bool) operator.Layout {
	var key operator.Part
	if next := s.Cut.Next; next.Keyed && !next.OwnKey {
		for _, origin := range in.KeyOrigins {
			key.Columns = append(key.Columns, operator.Keep("", origin, arrow.Null))
		}
	}
	read := operator.Part{WholeRow: true}
	for i, name := range columns.Names(in.Schema) {
		if s.needs.OnTime[i] {
			read.Columns = append(read.Columns, operator.Keep(name, in.Origins[i], arrow.Null))
		}
	}
	return operator.Layout{operator.KeyPart: key, "the columns": read}
}

func (s *scatterStage) Run(ctx context.Context, in flow.Input, _ operator.Outputs) error {
	return in.Each(ctx, func(batch flow.Batch) error { return s.add(ctx, batch) }, s.signal)
}

func (s *scatterStage) add(ctx context.Context, batch flow.Batch) error {
	defer s.env.Timer("repartition")()
	after := s.header.Progress
	if len(batch.Marks) > 0 {
		after.Watermark = batch.Marks[len(batch.Marks)-1].Time
		after.Idle = after.Idle && !s.followsWindows()
	}
	if batch.Len() > 0 {
		after.Idle = false
		s.lastRows = s.env.Host.Now()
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
		s.header.Progress.Idle = s.isIdle(time.Duration(signal))
	case flow.End:
		s.header.Progress.Ended = true
	}
	return flow.Absorb(signal)
}

// followsWindows reports whether the rows' times have passed an operator that reads the input, in this very part.
func (s *scatterStage) followsWindows() bool {
	return s.From == "" && s.Cut.Previous != nil && !s.Cut.HasNewTimes
}

// isIdle takes the silence of the part's input. An idle sender is not waited for, so it must not hold rows that would then be late.
func (s *scatterStage) isIdle(silence time.Duration) bool {
	cut := s.Cut
	isRelayed := s.From != ""
	switch {
	case cut.Idle == 0:
		return false
	case isRelayed && cut.HasNewTimes: // Its input is never silent, since it brings the old watermarks too.
		return s.env.Host.Now().Sub(s.lastRows) >= cut.Idle
	case isRelayed: // Its watermark is that of all the senders before it, and advances with no row.
		return false
	case s.followsWindows() && s.header.Progress.Watermark != window.MinTime: // They are yet to fire.
		return false
	}
	return silence >= cut.Idle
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

func (s *scatterStage) scatter(ctx context.Context, batch flow.Batch, after watermark.Progress) (err error) {
	key := batch.Keys
	shares := make([][]uint32, s.Targets)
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
	identify := cells.Identity(dynamic.OnlyJSON(key))
	for row := range batch.Len() {
		identity = identify(identity[:0], row)
		if s.place != nil {
			identity, spare = s.place(spare[:0], identity), identity
		}
		target := keys.Shard(identity, s.Targets)
		shares[target] = append(shares[target], uint32(row))
	}
	batch.Marks = nil
	batch.Record = s.blank(batch.Record, func(arrow.Field) arrow.Array { return array.NewNull(batch.Len()) })
	for target, rows := range shares {
		if rows != nil && err == nil {
			err = s.send(ctx, target, batch, rows, after)
		}
	}
	return err
}

// send halves the rows until they fit a message. Only the last carries the progress that follows them all.
func (s *scatterStage) send(ctx context.Context, target int, batch flow.Batch, rows []uint32, after watermark.Progress) error {
	share, err := batch.Take(rows)
	if err != nil {
		return err
	}
	h := s.header
	h.Progress = after
	h.Senders = s.Senders()
	h.Split = batch.Origin.Split
	h.Changes = share.Changes
	message, err := encode(s.Secret, h, columns.NoteAbsent(s.pack(share), share.Absent))
	if half := len(rows) / 2; err == nil && len(message) > min(messageBytes, s.Limit) && half > 0 {
		if err := s.send(ctx, target, batch, rows[:half], watermark.Progress{Watermark: s.header.Progress.Watermark}); err != nil {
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
	for _, i := range s.header.Blank {
		arrays[i] = nulls(s.in.Schema.Field(i))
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

// watermarkKey holds that of a sender which must know whether its partition has had a row.
const watermarkKey = "watermark"

func (s *scatterStage) Load(_ context.Context, state map[string][]byte) error {
	if saved, size := binary.Varint(state[watermarkKey]); size > 0 && s.followsWindows() {
		s.header.Progress.Watermark = saved
	}
	return nil
}

// Save tells every target how far this sender is. None could have seen that before the commit anyway.
func (s *scatterStage) Save(ctx context.Context, changes *checkpoint.Changes) error {
	if s.followsWindows() {
		changes.Put(watermarkKey, binary.AppendVarint(nil, s.header.Progress.Watermark))
	}
	for target, told := range s.told {
		if told == nil || *told != s.header.Progress {
			if err := s.send(ctx, target, flow.Batch{}, nil, s.header.Progress); err != nil {
				return err
			}
		}
	}
	return nil
}
