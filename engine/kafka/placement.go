package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/transom/transom/engine/kafka/internal/repartition"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/column/cells"
	"github.com/transom/transom/internal/keyed/keys"
)

// placementName is the object that holds a cells.Placement. It is part of the stored format.
const placementName = "placement.json"

// place returns the placement that sends each key to its state, at the cut that the first release made.
// It is found once, before anything is sent or committed, so that release can go on with a group that is refused.
func (p *parts) place(ctx context.Context, c *crossing, key []arrow.Field) (placement cells.Placement, err error) {
	survey := cells.NewSurvey(key)
	if survey.IsSettled() {
		return survey.Placement()
	}
	select {
	case p.placing <- struct{}{}:
		defer func() { <-p.placing }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	bucket := p.job.Checkpoints.Bucket
	data, err := bucket.Read(ctx, placementName)
	if errors.Is(err, fs.ErrNotExist) {
		if placement, err = p.surveyGroup(ctx, c, survey); err == nil {
			data, _ = json.Marshal(placement) // It has nothing that can fail.
			err = bucket.Create(ctx, placementName, data)
		}
		// Another process may have been first, and may since have committed what this one surveyed.
		if first, absent := bucket.Read(ctx, placementName); absent == nil {
			data = first
			err = nil
		}
	}
	placement = nil
	if err == nil {
		err = json.Unmarshal(data, &placement)
	}
	if err != nil {
		return nil, p.refuse(err)
	}
	return placement, nil
}

func (p *parts) surveyGroup(ctx context.Context, c *crossing, survey *cells.Survey) (cells.Placement, error) {
	offsets, err := p.awaitOffsets(ctx, p.group)
	if err != nil {
		return nil, err
	}
	for partition := range c.Starts {
		if err := p.surveyPartition(ctx, c, survey, partition, offsets); err != nil {
			return nil, err
		}
	}
	placement, err := survey.Placement()
	if err != nil {
		return nil, fmt.Errorf("%w, so their rows would miss the partition that has their state; go on with the release that began the group, or choose another place and group", err)
	}
	return placement, nil
}

// surveyPartition covers the keys that have state, and those of the rows that wait.
func (p *parts) surveyPartition(ctx context.Context, c *crossing, survey *cells.Survey, partition int, offsets kadm.OffsetResponses) error {
	at := p.routeAnchor(*c.route, partition)
	_, snapshot, err := checkpoint.OpenChain(ctx, p.job.Checkpoints.Bucket, at.prefix, p.noteOf(at, offsets).snapshot)
	if err != nil {
		return err
	}
	unread := at.start
	if snapshot != nil {
		const afterSource = 1
		for _, identity := range keys.Stored(snapshot.State[snapshot.Job[afterSource].Owner]) {
			survey.Add(identity)
		}
		unread = snapshot.Job[0].Source.Splits[0].Next
	}
	for message, err := range p.messages(ctx, c, partition, unread, committedSoFar) {
		if err == nil {
			err = repartition.Survey(survey, c.cut, c.Secret, message)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
