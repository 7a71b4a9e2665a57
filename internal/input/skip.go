package input

import (
	"errors"
	"slices"

	"github.com/transom/transom/internal/flow"
)

// A Row names one row of the input.
type Row struct {
	Split    string
	Position int64
}

var errSkipped = errors.New("skipped on request")

// dropUnwanted drops the rows before a position, which a checkpoint covers, and rejects the skipped ones.
func dropUnwanted(batch flow.Batch, from int64, skipped []Row) (flow.Batch, error) {
	batch.Rejected = slices.DeleteFunc(batch.Rejected, func(r flow.Rejection) bool { return r.Position < from })
	if batch.Len() == 0 || batch.Origin.Position(0) >= from && skipped == nil {
		return batch, nil
	}
	var kept []uint32
	for row := range batch.Len() {
		switch position := batch.Origin.Position(row); {
		case position < from:
		case slices.Contains(skipped, Row{batch.Origin.Split, position}):
			batch = batch.Reject(row, errSkipped)
		default:
			kept = append(kept, uint32(row))
		}
	}
	return batch.Take(kept)
}

// progressOf returns the position that follows a batch's rows and rejections.
func progressOf(batch flow.Batch) (next int64) {
	if batch.Len() > 0 {
		next = batch.Origin.Position(batch.Len()-1) + 1
	}
	for _, rejection := range batch.Rejected {
		next = max(next, rejection.Position+1)
	}
	return next
}
