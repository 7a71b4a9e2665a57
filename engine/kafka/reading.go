package kafka

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/transom/transom/internal/column/cells"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/scalar"
	"github.com/transom/transom/internal/keyed/keys"
	"github.com/transom/transom/internal/plan"
	"github.com/transom/transom/internal/reading"
)

// divideDesks tells those who read the job's windows which partition has each key.
func (p *parts) divideDesks() {
	for _, cut := range p.cuts {
		switch {
		case cut.Next.Desk == nil:
		case p.revision.Job[cut.Next.Index].Owner == p.revision.Resident:
			cut.Next.Desk.Divide(p.residentDivision(cut))
		default:
			cut.Next.Desk.Divide(p.routedDivision(p.crossingAt(cut)))
		}
	}
}

// residentDivision is for a window whose rows stay where their producers have put them.
func (p *parts) residentDivision(cut *plan.Cut) reading.Division {
	partitions := len(p.charter.Starts)
	partitioner := p.charter.Partitioner
	return reading.Division{Partitions: partitions, Place: func(key arrow.Record) (int, bool) {
		contents := scalar.Contents(key.Column(slices.Index(cut.SourceKey, KeyColumn)))
		place := partitionerNamed(partitioner)
		if contents == nil || place == nil {
			return 0, false
		}
		return place.Partition(&kgo.Record{Key: []byte(contents(0))}, partitions), true
	}}
}

// routedDivision cannot place the keys of a route that the first release made, which may have spelt them otherwise.
func (p *parts) routedDivision(c *crossing) reading.Division {
	partitions := len(c.Starts)
	isKnown := partitions == 1 || !p.charter.isOfFirstRelease() || c.Secret != p.charter.Secret
	return reading.Division{Partitions: partitions, Place: func(key arrow.Record) (int, bool) {
		return keys.Shard(cells.Identity(dynamic.OnlyJSON(key))(nil, 0), partitions), isKnown
	}}
}
