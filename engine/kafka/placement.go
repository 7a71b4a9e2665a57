package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/transom/transom/engine/kafka/internal/repartition"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/column/cells"
	"github.com/transom/transom/internal/keyed/keys"
)

// placementName is the object that holds a cells.Placement. It is part of the stored format.
const placementName = "placement.json"

// place returns the placement that sends each key to its state, in a group that the first release began.
// It is found once, before anything is sent or committed, so that release can go on with a group that is refused.
func (p *parts) place(ctx context.Context, key []arrow.Field) (placement cells.Placement, err error) {
	if !p.charter.isOfFirstRelease() {
		return nil, nil
	}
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
		if placement, err = p.surveyGroup(ctx, survey); err == nil {
			data, _ = json.Marshal(placement) // It has nothing that can fail.
			err = bucket.Create(ctx, placementName, data)
		}
		// Another process may have been first, and may since have committed what this one surveyed.
		if first, absent := bucket.Read(ctx, placementName); absent == nil {
			data, err = first, nil
		}
	}
	if placement = nil; err == nil {
		err = json.Unmarshal(data, &placement)
	}
	if err != nil {
		return nil, p.refuse(err)
	}
	return placement, nil
}

func (p *parts) surveyGroup(ctx context.Context, survey *cells.Survey) (cells.Placement, error) {
	offsets, err := p.awaitOffsets(ctx)
	if err != nil {
		return nil, err
	}
	for partition := range p.charter.RepartitionStarts {
		if err := p.surveyPartition(ctx, survey, partition, offsets); err != nil {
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
func (p *parts) surveyPartition(ctx context.Context, survey *cells.Survey, partition int, offsets kadm.OffsetResponses) error {
	part := p.of(partition)[1]
	_, snapshot, err := checkpoint.OpenChain(ctx, p.job.Checkpoints.Bucket, part.prefix, p.noteOf(part, offsets).snapshot)
	if err != nil {
		return err
	}
	unread := part.start
	if snapshot != nil {
		const afterSource = 1
		for _, identity := range keys.Stored(snapshot.State[snapshot.Job[afterSource].Owner]) {
			survey.Add(identity)
		}
		unread = snapshot.Job[0].Source.Splits[0].Next
	}
	for message, err := range p.messages(ctx, partition, unread, true) {
		if err == nil {
			err = repartition.Survey(survey, p.cut, p.charter.Secret, message)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// messages reads a partition of the repartition topic with a reader of its own. Its end lies after any open
// transaction, since committed messages may follow one that a killed sender left. That sender's next run aborts it.
func (p *parts) messages(ctx context.Context, partition int, start int64, stopAtEnd bool) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		topic := p.repartitionTopic()
		span, err := p.spanOf(ctx, topic, partition)
		if err == nil && stopAtEnd {
			span.end, err = p.writtenEnd(ctx, topic, partition)
		}
		r := p.newReader(topic, p.outputs.topics[topic].id, partition, span, start, stopAtEnd)
		defer r.closeConsumer()
		for err == nil {
			var records []*kgo.Record
			if records, err = r.poll(ctx, 1); len(records) > 0 && !yield(records[0].Value, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(nil, err)
		}
	}
}
