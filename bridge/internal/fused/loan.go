package fused

import (
	"context"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/bridge/internal/machine"
	"github.com/transom/transom/bridge/internal/pickle"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/proto/workerpb"
)

// A Loan is a column that stands for the objects of a pass. As an array it has only nulls.
type Loan struct {
	arrow.Array
	pass *pass
	rows []uint32
}

// Show implements fusion.Loan.
func (l *Loan) Show(ctx context.Context, row int) (arrow.Array, error) {
	return l.pass.Show(ctx, len(l.pass.outcomes), l.rows[row:row+1])
}

// Value returns a row's object, if the host has made it.
func (l *Loan) Value(row int) (machine.Value, bool) {
	last := len(l.pass.outcomes)
	at := l.pass.places[last][l.rows[row]]
	if objects := l.pass.parts[at.part].objects; objects != nil {
		return objects[last][at.row], true
	}
	return machine.Value{}, false
}

// IsMadeInPython reports whether the host makes no object of this loan or of any later one.
func (l *Loan) IsMadeInPython() bool { return l.pass.chain.hosting == nil }

// A Reader is one shard of the aggregate that objects are lent to.
type Reader struct {
	Shard, Shards int
	// Fields is as its worker has said.
	Fields string
}

// Encode gives a reader's step the objects of the rows that it adds. It returns their numbers in the step.
// Shards may call it at once, since no two have the same row.
func (l *Loan) Encode(ctx context.Context, step *workerpb.Step, added []uint32, reader *Reader) ([]uint32, error) {
	p, shard := l.pass, reader.Shard
	p.chain.fields.Store(&reader.Fields)
	// The first shards of an aggregate that has spread still give the number that it began with.
	p.chain.readerShards.Store(max(int64(reader.Shards), p.chain.readerShards.Load(), 1))
	distinct := slices.Clone(added)
	slices.Sort(distinct)
	distinct = slices.Compact(distinct)
	step.Exclusive = len(distinct) == len(added)

	// A row's windows may fall in two steps, and the first may have changed its object.
	areIntact := true
	rows := make([]uint32, len(distinct))
	for i, row := range distinct {
		rows[i] = l.rows[row]
		areIntact = areIntact && !p.spent[rows[i]]
		p.spent[rows[i]] = p.spent[rows[i]] || step.Exclusive
	}

	own, positions := byPart(len(p.parts), p.places[len(p.outcomes)], rows)
	numbers := make([]uint32, distinct[len(distinct)-1]-distinct[0]+1)
	count := uint32(0)
	crossing := crossings{}
	for number, part := range p.parts {
		for _, some := range part.byPack(own[number]) {
			piece, err := p.chain.piece(part, some, shard)
			if err != nil {
				return nil, err
			}
			step.Objects = append(step.Objects, piece)
			switch {
			case part.held == 0 || !areIntact:
			case part.lane.shard == shard:
				piece.Held, piece.Life = part.held, part.life
			default:
				crossing[part.lane] = append(crossing[part.lane], crossed{part, piece})
			}
		}
		for _, position := range positions[number] {
			numbers[distinct[position]-distinct[0]] = count
			count++
		}
	}
	renumbered := make([]uint32, len(added))
	for i, row := range added {
		renumbered[i] = numbers[row-distinct[0]]
	}
	return renumbered, crossing.fetch(ctx)
}

// byPack divides some of the rows that come out of a part, which are in order, into those that have one source.
func (p *part) byPack(rows []uint32) (groups [][]uint32) {
	for len(rows) > 0 {
		count := len(rows)
		if len(p.reply.GetPacked()) > 0 {
			count, _ = slices.BinarySearch(rows, (rows[0]/packRows+1)*packRows)
		}
		groups = append(groups, rows[:count])
		rows = rows[count:]
	}
	return groups
}

// piece describes some of the objects that come out of a part, for any worker of a shard.
func (c *Chain) piece(p *part, rows []uint32, shard int) (*workerpb.Objects, error) {
	if p.objects != nil {
		packed, ok := new(pickle.Writer).AppendList(nil, columns.Gather(p.objects[len(c.functions)], rows))
		if ok {
			return &workerpb.Objects{Source: &workerpb.Objects_Packed{Packed: packed}, Fresh: true}, nil
		}
	}
	piece, err := c.source(p, len(c.functions), rows[0], shard)
	if err == nil && len(rows) < p.survivors {
		piece.Rows = arrow.Uint32Traits.CastToBytes(rows)
	}
	return piece, err
}

// crossings are the pieces that other shards' workers hold.
type crossings map[*lane][]crossed

type crossed struct {
	part  *part
	piece *workerpb.Objects
}

// fetch makes each piece a pickle of its own rows alone. One that its worker cannot give stays as it is.
func (c crossings) fetch(ctx context.Context) error {
	waits := map[*lane]func(context.Context) (*workerpb.Reply, error){}
	for lane, pieces := range c {
		fetch := &workerpb.Fetch{}
		for _, each := range pieces {
			fetch.Objects = append(fetch.Objects, &workerpb.Objects{Held: each.part.held, Rows: each.piece.Rows})
		}
		waits[lane] = lane.fetch(ctx, fetch)
	}
	for lane, wait := range waits {
		reply, err := wait(ctx)
		if err != nil {
			return err
		}
		for i, each := range c[lane] {
			// A later worker may hold objects of that number from a repeat of the batch, which need not be the same.
			if len(reply.Packed[i]) > 0 && each.part.life == lane.session.Life() {
				each.piece.Source = &workerpb.Objects_Packed{Packed: reply.Packed[i]}
				each.piece.Rows, each.piece.First = nil, 0
			}
		}
	}
	return nil
}
