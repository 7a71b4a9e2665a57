package row

import (
	"errors"
	"slices"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/operator"
)

// errFiltered is the fault of a row that the job does not want in any case.
var errFiltered = errors.New("the row is filtered out")

// dropFaulty rejects rows, which are in order, and returns the rest. If the run rejects nothing,
// the first fault is the error.
func dropFaulty(env operator.Env, batch flow.Batch, faults []*columns.RowError) (flow.Batch, error) {
	if len(faults) == 0 {
		return batch, nil
	}
	isBad := func(fault *columns.RowError) bool { return !errors.Is(fault.Err, errFiltered) }
	if at := slices.IndexFunc(faults, isBad); at >= 0 && env.Reject == nil {
		return batch, faults[at]
	}
	var kept []uint32
	batch.Rejected = slices.Clip(batch.Rejected)
	for row := range batch.Len() {
		if len(faults) == 0 || faults[0].Row != row {
			kept = append(kept, uint32(row))
			continue
		}
		if isBad(faults[0]) {
			batch = batch.Reject(row, faults[0].Err)
		} else {
			env.Fates.Filtered.Add(1)
		}
		faults = faults[1:]
	}
	return batch.Take(kept)
}
