package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/topics"
)

// start is where reading begins. The zero value is the earliest offset.
type start topics.Position

// String is part of the stored format.
func (s start) String() string {
	switch {
	case s.Offsets != nil:
		return "offsets:" + strings.TrimPrefix(fmt.Sprint(s.Offsets), "map")
	case s.Group != "":
		return "committed:" + s.Group
	case !s.Time.IsZero():
		return s.Time.UTC().Format(time.RFC3339Nano)
	case s.Otherwise == topics.Latest:
		return "latest"
	}
	return "earliest"
}

// locate finds a position's offset in each partition. It also lists those that are read, for which the position has
// none, and no strategy to make one. With mustExist, an offset that retention has deleted goes by the strategy too.
func (t *topic) locate(ctx context.Context, at topics.Position, mustExist bool) (offsets []int64, unknown []int, _ error) {
	var known map[int32]int64
	err := retrying(ctx, t.logger, t.stop, func() (err error) { // A new cluster makes its coordinator when it is first asked.
		known, err = t.knownOffsets(ctx, at)
		return t.failed("find where to start or stop in "+t.topic, err)
	})
	for p, span := range t.spans {
		offset, isKnown := known[int32(p)]
		isDeleted := mustExist && offset < span.first
		switch {
		case isKnown && !isDeleted:
		case at.Otherwise == topics.Latest:
			offset = span.end
		case at.Otherwise == topics.Earliest:
			offset = span.first
		case !isKnown:
			offset = span.first
			if t.reads(p) && (at.Group != "" || at.Offsets != nil) {
				unknown = append(unknown, p)
			}
		}
		offsets = append(offsets, offset)
	}
	return offsets, unknown, err
}

func (t *topic) knownOffsets(ctx context.Context, at topics.Position) (known map[int32]int64, err error) {
	var timed kadm.ListedOffsets
	var committed kadm.OffsetResponses
	if !at.Time.IsZero() {
		timed, err = t.admin.ListOffsetsAfterMilli(ctx, at.Time.UnixMilli(), t.topic)
	} else if at.Group != "" {
		// A killed process of the job's own group may have left offsets pending, until this one joins and fences it.
		if at.Group != t.group {
			ctx = kadm.RequireStable(ctx)
		}
		committed, err = t.admin.FetchOffsets(ctx, at.Group)
	}
	if errors.Is(err, kerr.GroupIDNotFound) {
		err = nil
	}
	known = map[int32]int64{}
	for p, found := range timed[t.topic] {
		known[p] = found.Offset
	}
	for p, found := range committed[t.topic] {
		if found.At >= 0 {
			known[p] = found.At
		}
	}
	maps.Copy(known, at.Offsets)
	return known, cmp.Or(err, timed.Error(), committed.Error())
}

// named gives the start as the user would write it.
func (s start) named() string { return setting.OfTopic("start", s.String()) }

// checkStart is only for a job with no checkpoint, since the offsets that one started from may have expired.
func (t *topic) checkStart() error {
	if t.uncommitted != nil && t.start.Otherwise == topics.Fail {
		return t.lacksOffsets("start", t.start.Group, t.uncommitted)
	}
	if len(t.uncommitted) == len(t.spans) {
		return fmt.Errorf("the group %q has committed no offset in the topic %s; correct its name, or use %s", t.start.Group, t.topic, start{}.named())
	}
	if t.uncommitted != nil {
		t.toldOfStart.Do(func() {
			t.logger.Warn(fmt.Sprintf("the group %q has committed no offset in the partitions %v of %s, so they are read from their earliest", t.start.Group, t.uncommitted, t.topic))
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
