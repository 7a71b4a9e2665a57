package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/ability"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/input"
	"github.com/transom/transom/internal/text/doubt"
)

// Merge reads several sources as one. Each keeps its own watermark, and columns are matched by name.
func Merge(sources ...Source) Source {
	if len(sources) == 1 {
		return sources[0]
	}
	return merged(sources)
}

type merged []Source

func (m merged) Open(ctx context.Context, options SourceOptions) (all []Split, err error) {
	options.BatchSize = flow.ShareBatch(options.BatchSize, len(m))
	for _, source := range m {
		splits, err := source.Open(ctx, options)
		if err != nil {
			for _, split := range all {
				err = errors.Join(err, split.Close())
			}
			return nil, err
		}
		all = append(all, splits...)
	}
	return all, nil
}

// Covers reports whether any of the sources would read a file.
func (m merged) Covers(path string) bool {
	return slices.ContainsFunc(m, func(source Source) bool { return covers(source, path) })
}

// IsAtRest implements ability.Resting.
func (m merged) IsAtRest() bool {
	return !slices.ContainsFunc(m, func(source Source) bool {
		resting, knows := source.(ability.Resting)
		return !knows || !resting.IsAtRest()
	})
}

// Origin names the sources in a plan.
func (m merged) Origin() string {
	var origins []string
	for _, source := range m {
		if origin := originOf(source); origin != "" {
			origins = append(origins, origin)
		}
	}
	return strings.Join(origins, ", ")
}

func originOf(source Source) string {
	if named, found := ability.Find[ability.Origin](source); found {
		return named.Origin()
	}
	return ""
}

func openSplits(source Source) input.Opener {
	if source == nil {
		return nil
	}
	return func(ctx context.Context, options input.Options) ([]input.Split, error) {
		splits, err := source.Open(ctx, SourceOptions(options))
		return adaptSplits(splits), err
	}
}

func adaptSplits(splits []Split) []input.Split {
	adapted := make([]input.Split, len(splits))
	for i, split := range splits {
		adapted[i] = &adaptedSplit{Split: split}
	}
	return adapted
}

// A liveSplit says whether it is live, and a limiter takes no more from its stream than the run wants.
type (
	liveSplit interface{ Live() bool }
	limiter   interface{ limit(rows int) }
)

// An adaptedSplit gives a Split the defaults of the methods that it lacks.
type adaptedSplit struct {
	Split
	rows int64
}

// Abilities are those of Transom's own splits. They name internal types, and are no part of the API.
func (s *adaptedSplit) Abilities() (able input.Abilities) {
	if holding, ok := s.Split.(input.Holding); ok {
		able.Holder = holding.Holder()
	}
	if declaring, ok := s.Split.(input.Declaring); ok {
		able.ColumnSetting = declaring.ColumnSetting()
	}
	able.Doubter, _ = s.Split.(doubt.Doubter)
	if recalling, ok := s.Split.(input.Recalling); ok {
		able.Recall = recalling.Recall
	}
	if skipper, ok := s.Split.(input.Skipper); ok {
		able.SkipTo = func(position int64) {
			s.rows = max(position-1, 0)
			skipper.SkipTo(position)
		}
	}
	able.Intake, _ = ability.Find[input.Intake](s.Split)
	if keeper, found := ability.Find[input.LedgerKeeper](s.Split); found {
		able.Ledger = keeper.Ledger()
	}
	if limited, ok := s.Split.(limiter); ok {
		able.Limit = limited.limit
	}
	if watching, ok := s.Split.(input.Watching[Split]); ok && watching.Watcher() != nil {
		able.Watcher = func(ctx context.Context) ([]input.Split, error) {
			found, err := watching.Watcher()(ctx)
			return adaptSplits(found), err
		}
	}
	return able
}

func (s *adaptedSplit) Live() bool {
	live, ok := s.Split.(liveSplit)
	return ok && live.Live()
}

func (s *adaptedSplit) Replays() bool {
	if replayer, ok := s.Split.(Replayer); ok {
		return replayer.Replays()
	}
	return !s.Live()
}

func (s *adaptedSplit) Verify(ctx context.Context, mark []byte) error {
	if replayer, ok := s.Split.(Replayer); ok {
		return replayer.Verify(ctx, mark)
	}
	return nil
}

func (s *adaptedSplit) Position() (position int64, seeks bool) {
	if seeker, ok := s.Split.(Seeker); ok {
		return seeker.Position(), true
	}
	return 0, false
}

func (s *adaptedSplit) Resume(place checkpoint.Split) error {
	return s.Split.(Seeker).Resume(place.Next)
}

func (s *adaptedSplit) Lag() int64 {
	if lagger, ok := s.Split.(Lagger); ok {
		return lagger.Lag()
	}
	return 0
}

func (s *adaptedSplit) Project(needed []bool) {
	if projector, ok := s.Split.(Projector); ok {
		projector.Project(needed)
	}
}

func (s *adaptedSplit) Next(ctx context.Context) (flow.Batch, error) {
	read, err := s.Split.Next(ctx)
	if err == nil {
		err = read.checkAbsent(s.Name())
	}
	batch := flow.Batch{Record: read.Record, Absent: read.Absent, Origin: flow.Origin{Split: s.Name(), Positions: read.Lines, First: s.rows + 1}}
	batch.Progress = flow.Progress{Next: read.Next, Mark: read.Mark}
	if read.Lines != nil {
		batch.Origin.Unit = cmp.Or(read.Unit, "line")
	}
	s.rows += int64(batch.Len())
	for _, row := range read.Rejected {
		batch.Rejected = append(batch.Rejected, flow.Rejection{Split: s.Name(), Position: row.Line, Reason: row.Reason.Error(), Row: row.Text})
	}
	return batch, err
}

func (b Batch) checkAbsent(split string) error {
	if b.Absent == nil || b.Record == nil {
		return nil
	}
	rows := b.Record.NumRows()
	if b.Absent.NumRows() != rows {
		return fmt.Errorf("%s: a batch's Absent has %d rows, and its Record has %d", split, b.Absent.NumRows(), rows)
	}
	for i, flags := range b.Absent.Columns() {
		if flags.DataType().ID() != arrow.BOOL || flags.NullN() > 0 || int64(flags.Len()) != rows {
			return fmt.Errorf("%s: the column %q of a batch's Absent must have true or false for each of %d rows; it has %d cells of %s, of which %d are null",
				split, b.Absent.ColumnName(i), rows, flags.Len(), flags.DataType(), flags.NullN())
		}
	}
	return nil
}
