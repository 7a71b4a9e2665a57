package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/transom/transom/internal/advice/setting"
)

// findStarts notes where a job with no checkpoint starts in each partition.
func (t *topic) findStarts(ctx context.Context) (err error) {
	var timed kadm.ListedOffsets
	var committed kadm.OffsetResponses
	if !t.start.at.IsZero() {
		timed, err = t.admin.ListOffsetsAfterMilli(ctx, t.start.at.UnixMilli(), t.topic)
	} else if t.start.group != "" {
		committed, err = t.admin.FetchOffsets(kadm.RequireStable(ctx), t.start.group)
	}
	if errors.Is(err, kerr.GroupIDNotFound) {
		err = nil
	}
	for p, span := range t.spans {
		offset := span.first
		if found, ok := timed.Lookup(t.topic, int32(p)); ok {
			offset = found.Offset
		} else if found, ok := committed.Lookup(t.topic, int32(p)); ok && found.At >= 0 {
			offset = found.At
		} else if t.start.latest {
			offset = span.end
		} else if t.start.group != "" {
			t.uncommitted = append(t.uncommitted, p)
		}
		t.starts = append(t.starts, offset)
	}
	return t.failed("find where to start in "+t.topic, cmp.Or(err, timed.Error(), committed.Error()))
}

// named gives the start as the user would write it.
func (s start) named() string { return setting.OfTopic("start", s.String()) }

// checkStart is only for a job with no checkpoint, since the offsets that one started from may have expired.
func (t *topic) checkStart() error {
	if len(t.uncommitted) == len(t.spans) {
		return fmt.Errorf("the group %q has committed no offset in the topic %s; correct its name, or use %s", t.start.group, t.topic, start{}.named())
	}
	if t.uncommitted != nil {
		t.toldOfStart.Do(func() {
			t.logger.Warn(fmt.Sprintf("the group %q has committed no offset in the partitions %v of %s, so they are read from their earliest", t.start.group, t.uncommitted, t.topic))
		})
	}
	return nil
}

// warnOfOverriddenStart takes the start that a resumed job first had, or "" if its checkpoint does not say.
func (t *topic) warnOfOverriddenStart(first string) {
	if t.start.String() != cmp.Or(first, start{}.String()) {
		t.logger.Warn(fmt.Sprintf("%s has no effect on the topic %s: the job goes on from its checkpoint", t.start.named(), t.topic))
	}
}
