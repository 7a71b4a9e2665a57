package run

import (
	"fmt"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/flow"
)

// advise completes the error of a run that has started with what only the run knows.
func (r *run) advise(err error) error {
	err = setting.AdviseType(err, r.declarer)
	if r.checkpointer == nil || !r.checkpointer.hasBegun || !flow.IsMisfit(err) {
		return err
	}
	err = fmt.Errorf("%w; the checkpoints in %s hold the old type, so a new type needs a new checkpoint folder and starts again from the first row",
		err, r.Checkpoints.Place)
	if setting.IsTypeWanted(err) { // The fault is a whole column's, and no row can be rejected for it.
		return err
	}
	return setting.Rejected.Advise(err, "to go on from here without the rows that do not fit, add %s instead")
}

// declarer returns the setting that gives a type to a column of the first source that has one for it.
func (r *run) declarer(column string) setting.Setting {
	for _, s := range r.sources {
		if declarer := s.Declarer(column); declarer.Exists() {
			return declarer
		}
	}
	return setting.Setting{}
}
