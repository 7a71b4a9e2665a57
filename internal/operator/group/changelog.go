package group

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/cells"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/keyed/keys"
)

// An event is a change to a group, in the order of the step's operations.
type event struct {
	what eventKind
	slot aggregate.Slot
	// row is that of the group's key.
	row uint32
}

type eventKind uint8

const (
	updated eventKind = iota // The step has a result for it.
	emptied
	expired
)

// present starts every remembered result, so that one of no columns is not empty.
const present = "!"

// renewedTogether is how many saved results are decoded at once.
const renewedTogether = 1 << 14

// lastResults turns the results of groups into a changelog. It belongs to the goroutine that delivers.
type lastResults struct {
	schema *arrow.Schema
	// bySlot holds each group's last result, or "".
	bySlot []string
}

func (l *lastResults) of(slot aggregate.Slot) *string {
	l.bySlot = keys.Grow(l.bySlot, int(slot)+1)
	return &l.bySlot[slot]
}

// changes compares each result with the group's last. results is nil if no event has one.
func (l *lastResults) changes(keyColumns arrow.Record, events []event, results arrow.Record) (batch flow.Batch, err error) {
	var encode cells.Encoder
	if results != nil {
		results = columns.Record(columns.Names(l.schema), results.Columns()[:l.schema.NumFields()], int(results.NumRows()))
		l.schema = results.Schema()
		encode = cells.Row(results)
	}
	var rows []uint32
	values := cells.NewBuilder(l.schema)
	give := func(change flow.Change, result string, row uint32) {
		values.Append(result[len(present):])
		batch.Changes = append(batch.Changes, change)
		rows = append(rows, row)
	}
	var encoded []byte
	next := 0
	for _, e := range events {
		last := l.of(e.slot)
		if e.what != updated {
			if e.what == emptied && *last != "" {
				give(flow.Delete, *last, e.row)
			}
			*last = ""
			continue
		}
		encoded = encode(append(encoded[:0], present...), next)
		next++
		switch *last {
		case string(encoded):
		case "":
			*last = string(encoded)
			give(flow.Insert, *last, e.row)
		default:
			give(flow.UpdateBefore, *last, e.row)
			*last = string(encoded)
			give(flow.UpdateAfter, *last, e.row)
		}
	}
	if rows == nil {
		return flow.Batch{}, nil
	}
	keyColumns, err = columns.TakeRecord(keyColumns, rows)
	if err != nil {
		return flow.Batch{}, err
	}
	batch.Record = columns.Join(len(rows), keyColumns, values.NewRecord())
	return batch, nil
}

// renew writes loaded results as new ones are written, so that one that stays is not seen to change.
func (l *lastResults) renew() {
	for part := range slices.Chunk(l.bySlot, renewedTogether) {
		var places []int
		var rows []string
		for i, last := range part {
			if last != "" {
				places = append(places, i)
				rows = append(rows, last[len(present):])
			}
		}
		_, rows = cells.Renew(l.schema, rows)
		for n, i := range places {
			part[i] = present + rows[n]
		}
	}
}
