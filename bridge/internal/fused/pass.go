package fused

import (
	"context"
	"runtime"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/bridge/internal/machine"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/fusion"
	"github.com/transom/transom/proto/workerpb"
)

// A pass is a fusion.Pass.
type pass struct {
	chain *Chain
	parts []*part
	// places has those of the rows that reach each function, and last of those that come out.
	places   [][]place
	outcomes []fusion.Outcome
	fatal    *fusion.Fatal
	cells    arrow.Array
	// spent flags the objects that a function may have changed where they lie.
	spent []bool
	// release frees the objects that the workers hold.
	release func()
}

func (p *pass) Outcome(function int) fusion.Outcome { return p.outcomes[function] }
func (p *pass) Fatal() *fusion.Fatal                { return p.fatal }
func (p *pass) Cells() arrow.Array                  { return p.cells }

// keep has the objects held until they are returned or, if the last of them is dropped on the way, until the pass is collected.
func (p *pass) keep() {
	chain, parts := p.chain, p.parts
	p.release = sync.OnceFunc(func() {
		for _, part := range parts {
			if part.held != 0 {
				part.lane.release(part.held)
				chain.heldBytes.Add(-int64(len(part.batch.Args)))
			}
		}
	})
	if chain.lent {
		runtime.AddCleanup(p, func(release func()) { release() }, p.release)
	}
}

func (p *pass) Return(rows []uint32) {
	if int(rows[len(rows)-1]) == len(p.spent)-1 {
		p.release()
		p.chain.hosting.recycle(p.parts[len(p.parts)-1])
	}
}

func (p *pass) Objects(rows []uint32) arrow.Array {
	return &Loan{Array: nulls(len(rows)), pass: p, rows: rows}
}

func (p *pass) Show(ctx context.Context, function int, rows []uint32) (arrow.Array, error) {
	cells := make([][]byte, len(rows))
	own, positions := byPart(len(p.parts), p.places[function], rows)
	for number, part := range p.parts {
		if own[number] == nil {
			continue
		}
		shown, err := p.chain.show(ctx, part, function, own[number])
		if err != nil {
			return nil, err
		}
		for i, position := range positions[number] {
			cells[position] = shown[i]
		}
	}
	return cellsOf(cells), nil
}

// show returns the JSON of some rows of a part as they reached a function.
func (c *Chain) show(ctx context.Context, p *part, function int, rows []uint32) (cells [][]byte, err error) {
	for _, row := range rows {
		if cell, isKnown := p.shown(function, row); isKnown {
			cells = append(cells, cell)
		}
	}
	if len(cells) == len(rows) {
		return cells, nil
	}
	lane := c.firstLane()
	var piece *workerpb.Objects
	if c.canRerun() { // A pickle may have only some fields.
		piece, err = c.rerun(p, function, lane.shard)
	} else {
		piece, err = c.source(p, function, rows[0], lane.shard)
	}
	if err != nil {
		return nil, err
	}
	piece.Rows = arrow.Uint32Traits.CastToBytes(rows)
	reply, err := lane.fetch(ctx, &workerpb.Fetch{Objects: []*workerpb.Objects{piece}, Spell: true})(ctx)
	if err != nil {
		return nil, err
	}
	column, err := decodeCells(reply.Main)
	if err != nil {
		return nil, err
	}
	cells = make([][]byte, len(rows))
	for i := range cells {
		cells[i] = column.(*dynamic.Array).Cell(i)
	}
	return cells, nil
}

func (p *part) shown(function int, row uint32) (cell []byte, isKnown bool) {
	switch {
	case p.reply == nil && int(row) < len(p.objects[function]):
		return machine.AppendJSON(nil, p.objects[function][row])
	case function < len(p.reply.GetApplied()):
		cell, isKnown = p.reply.Applied[function].Shown[row]
	}
	return cell, isKnown
}

// source says how a shard's worker can get the objects of a part that reach a function, with no help from another.
// If they come out of the last, it may have only those of one row's pack.
func (c *Chain) source(p *part, function int, row uint32, shard int) (*workerpb.Objects, error) {
	if p.reply != nil {
		packed, first := p.packed(function, row)
		if len(packed) > 0 || !c.canRerun() {
			piece := p.describe()
			piece.Source, piece.First = &workerpb.Objects_Packed{Packed: packed}, first
			return piece, nil
		}
	}
	return c.rerun(p, function, shard)
}

// rerun is the source that makes the objects anew.
func (c *Chain) rerun(p *part, function, shard int) (_ *workerpb.Objects, err error) {
	rerun := &workerpb.Rerun{Batch: p.batch, Functions: uint32(function), Digest: p.reply.GetDigest()}
	if function == len(c.functions) {
		rerun.Held = p.held
	}
	if p.reply == nil {
		rerun.Batch, err = c.batchOf(p)
	}
	if err == nil {
		rerun.Open, err = c.opening(shard)
	}
	piece := p.describe()
	piece.Source = &workerpb.Objects_Rerun{Rerun: rerun}
	return piece, err
}

// describe says what a reader may do with the part's objects.
func (p *part) describe() *workerpb.Objects {
	return &workerpb.Objects{Fresh: p.reply.GetFresh(), Wears: p.reply.GetWears()}
}

// packed returns the pickle that has a row as it reaches a function, if the worker has sent one, and its first row.
func (p *part) packed(function int, row uint32) (packed []byte, first uint32) {
	switch {
	case function < len(p.reply.Applied):
		return p.reply.Applied[function].Arguments, 0
	case len(p.reply.Packed) > 0:
		return p.reply.Packed[row/packRows], row - row%packRows
	}
	return nil, 0
}

// batchOf returns the input of a part of the host's, for a worker.
func (c *Chain) batchOf(own *part) (*workerpb.Batch, error) {
	in, err := own.input.take(own.rows)
	if err != nil {
		return nil, err
	}
	in.args = c.functions[0].Note(in.args)
	p, err := newPart(in, 0, len(own.rows))
	return p.batch, err
}

func (l *lane) fetch(ctx context.Context, fetch *workerpb.Fetch) func(context.Context) (*workerpb.Reply, error) {
	return l.session.Send(ctx, &workerpb.Request{Kind: &workerpb.Request_Fetch{Fetch: fetch}})
}
