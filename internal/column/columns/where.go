package columns

import "github.com/apache/arrow/go/v17/arrow"

// Where returns the rows of a record that are to be kept, each with its label.
func Where[Label any](record arrow.Record, labels []Label, keeps func(row int) bool) (arrow.Record, []Label, error) {
	var kept []uint32
	for row := range labels {
		if keeps(row) {
			kept = append(kept, uint32(row))
		}
	}
	if len(kept) == len(labels) {
		return record, labels, nil
	}
	record, err := TakeRecord(record, kept)
	return record, Gather(labels, kept), err
}
