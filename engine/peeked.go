package engine

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/input"
	"github.com/transom/transom/internal/text/doubt"
)

// A peekedSource hands the splits that [Peek] has opened to one run.
type peekedSource struct {
	origin Source
	splits []Split
	taken  atomic.Bool
}

func (s *peekedSource) Open(context.Context, SourceOptions) ([]Split, error) {
	if s.taken.Swap(true) {
		return nil, errors.New("the source from Peek has been run already; run the original, or peek again")
	}
	return s.splits, nil
}

func (s *peekedSource) Covers(path string) bool { return covers(s.origin, path) }
func (s *peekedSource) Origin() string          { return originOf(s.origin) }

// A peekedSplit repeats the answer that its Schema gave, and passes on all that the split can do.
type peekedSplit struct {
	Split
	// adapted has the defaults of the methods that a split may lack.
	adapted   *adaptedSplit
	able      input.Abilities
	schema    *arrow.Schema
	schemaErr error
}

func newPeekedSplit(split Split) *peekedSplit {
	adapted := &adaptedSplit{Split: split}
	return &peekedSplit{Split: split, adapted: adapted, able: adapted.Abilities()}
}

// describe asks for the columns as a run would, which resumes from saved unless that is nil.
func (s *peekedSplit) describe(ctx context.Context, saved *checkpoint.Source) error {
	if saved != nil {
		if err := s.restore(saved); err != nil {
			return err
		}
	}
	s.schema, s.schemaErr = s.Split.Schema(ctx)
	if errors.Is(s.schemaErr, io.EOF) || ctx.Err() != nil {
		return nil
	}
	return s.schemaErr
}

// restore does what a resumed run would before Schema. It tells the split the types that its columns had, and
// gives a pipe what the last run held of it, which may be all that names its columns.
func (s *peekedSplit) restore(saved *checkpoint.Source) error {
	if s.able.Recall != nil && saved.Columns != nil {
		s.able.Recall(checkpoint.TypesOf(saved.Columns))
	}
	if s.able.Holder == nil {
		return nil
	}
	for _, place := range saved.Splits {
		if place.Name == s.Name() && place.Held != nil {
			return s.able.Holder.Restore(place.Held)
		}
	}
	return nil
}

func (s *peekedSplit) Schema(context.Context) (*arrow.Schema, error) { return s.schema, s.schemaErr }

func (s *peekedSplit) Live() bool                     { return s.adapted.Live() }
func (s *peekedSplit) Lag() int64                     { return s.adapted.Lag() }
func (s *peekedSplit) Replays() bool                  { return s.adapted.Replays() }
func (s *peekedSplit) Project(needed []bool)          { s.adapted.Project(needed) }
func (s *peekedSplit) Holder() input.Holder           { return s.able.Holder }
func (s *peekedSplit) ColumnSetting() setting.Setting { return s.able.ColumnSetting }

func (s *peekedSplit) Verify(ctx context.Context, mark []byte) error {
	return s.adapted.Verify(ctx, mark)
}

func (s *peekedSplit) Doubt(columns []*doubt.Column) {
	if s.able.Doubter != nil {
		s.able.Doubter.Doubt(columns)
	}
}

func (s *peekedSplit) limit(rows int) {
	if s.able.Limit != nil {
		s.able.Limit(rows)
	}
}

func (s *peekedSplit) Watcher() input.Watcher[Split] {
	if watching, ok := s.Split.(input.Watching[Split]); ok {
		return watching.Watcher()
	}
	return nil
}
