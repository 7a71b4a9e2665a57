package fused

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/transom/transom/bridge/internal/exchange"
	"github.com/transom/transom/bridge/internal/machine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/transform"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/wire"
	"github.com/transom/transom/proto/workerpb"
)

// mostHeldBytes limits the input whose objects the workers hold for a chain, as they would for many splits at once.
// Objects take several times the room of their pickles, which serve beyond that.
const mostHeldBytes = 12 << 20

// packRows is how many objects share a pickle. A step gets only those pickles that it reads, however many rows a flat map has made.
const packRows = 2048

var heldNumbers atomic.Uint64

// input is some rows of a batch.
type input struct {
	args  arrow.Record
	times []int64
	// rows has the number of each in the batch, or is nil if they are the whole of it.
	rows []uint32
}

// take returns some rows of a whole batch, or else of a sample, whose numbers do not matter.
func (in input) take(rows []uint32) (input, error) {
	args, err := columns.TakeRecord(in.args, rows)
	return input{args: args, times: columns.Gather(in.times, rows), rows: rows}, err
}

// A part is some rows of a pass that ran together, in one worker or in the host.
type part struct {
	// rows has their numbers in the batch.
	rows []uint32
	// gave has an entry for each function before any fatal failure.
	gave     []given
	fatal    *aggregate.Error
	fatalRow int
	// cells has the values that come out, if they are spelt.
	cells arrow.Array
	// survivors counts the rows that come out.
	survivors int

	// These are for a part that the host runs. objects has what reaches each function that may need to show it, and
	// last what comes out, if that is read.
	input   input
	heap    *machine.Heap
	objects [][]machine.Value

	// The rest is for a part that a worker runs.
	batch *workerpb.Batch
	reply *workerpb.Reply
	lane  *lane
	// held is the number under which the lane's worker of that life keeps the objects, or 0.
	held uint64
	life int64
	run  func(l *lane, sent func())
	wait func(context.Context) error
}

// given is what one function gave for the rows of a part that reached it.
type given struct {
	// values is nil for objects, and for a filter, which has verdicts.
	values   arrow.Array
	verdicts []byte
	parents  []uint32
	failures []*aggregate.Error
}

func newPart(in input, first, end int) (_ *part, err error) {
	p := &part{rows: make([]uint32, end-first), batch: &workerpb.Batch{RowCount: uint32(end - first)}}
	for i := range p.rows {
		p.rows[i] = uint32(first + i)
	}
	if in.rows != nil {
		p.rows = in.rows[first:end]
	}
	if in.times != nil {
		p.batch.Times = in.times[first:end]
	}
	p.batch.Args, err = wire.Encode(in.args.NewSlice(int64(first), int64(end)))
	return p, err
}

// request sends a part to a lane, and returns the function that takes in the reply.
func (c *Chain) request(ctx context.Context, p *part, l *lane) func(context.Context) error {
	p.lane = l
	p.life = l.session.Life()
	batch := &workerpb.Batch{Args: p.batch.Args, RowCount: p.batch.RowCount, Times: p.batch.Times, Spell: !c.lent, Release: l.takeReleased()}
	if c.lent && c.isRead {
		if int64(l.shard) < cmp.Or(c.readerShards.Load(), c.firstShards) && c.heldBytes.Load() < mostHeldBytes {
			p.held = heldNumbers.Add(1)
			c.heldBytes.Add(int64(len(batch.Args)))
		}
		batch.Hold = p.held
		if fields := c.fields.Load(); fields != nil && c.canRerun() { // A message shows the whole value, from a rerun.
			batch.Fields = *fields
		}
		if p.held == 0 || !c.canRerun() {
			batch.Pack = packRows
		}
	}
	wait := l.session.Send(ctx, &workerpb.Request{Kind: &workerpb.Request_Batch{Batch: batch}})
	return func(ctx context.Context) (err error) {
		p.reply, err = wait(ctx)
		if failure, isUsers := err.(*aggregate.Error); isUsers && failure.Position >= 0 { //nolint:errorlint // It is never wrapped.
			failure.Position = int(p.rows[failure.Position])
		}
		if err != nil {
			return err
		}
		c.weigh(p.reply, len(p.rows))
		return c.decode(p)
	}
}

func (c *Chain) decode(p *part) (err error) {
	for i, applied := range p.reply.Applied {
		if applied.Fatal != nil {
			p.fatal = exchange.Raised(applied.Fatal)
			p.fatalRow = int(p.rows[applied.FatalRow])
			return nil
		}
		gave := given{verdicts: applied.Verdicts, parents: arrow.Uint32Traits.CastFromBytes(applied.Rows.GetOrigins())}
		if len(applied.Rows.GetRecord()) > 0 {
			if gave.values, err = c.functions[i].values(applied.Rows); err != nil {
				return err
			}
		}
		for _, failure := range applied.Failures {
			gave.failures = append(gave.failures, exchange.Raised(failure))
		}
		p.gave = append(p.gave, gave)
	}
	if p.reply.Main != nil {
		p.cells, err = decodeCells(p.reply.Main)
	}
	return err
}

// values may give whole numbers for keys and times of no declared type.
func (f *Function) values(rows *workerpb.Rows) (arrow.Array, error) {
	if dynamic.Is(f.Type) && (f.Role == transform.Key || f.Role == transform.Time) {
		return decodeCells(rows)
	}
	return f.Decode(rows)
}

func decodeCells(rows *workerpb.Rows) (arrow.Array, error) {
	record, err := wire.Decode(rows.Record, nil)
	if err != nil {
		return nil, err
	}
	if column := record.Column(0); column.DataType().ID() == arrow.INT64 {
		return column, nil
	}
	return dynamic.Wrap(record.Column(0)), nil
}

func cellsOf(cells [][]byte) arrow.Array {
	builder := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
	builder.AppendValues(cells, nil)
	return dynamic.Wrap(builder.NewArray())
}
