package file

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/transom/transom/internal/text/filemark"
	"github.com/transom/transom/internal/text/typed"
)

// restartRows is the least number of rows between two restarts of a columnar file.
const restartRows = 4096

// A columnarMarker has what the marks of a columnar file need. They have a restart only if the user has
// declared types, since no other row depends on those before it.
type columnarMarker struct {
	// whole sums up the whole file, since its footer decides what any part of it means.
	whole filemark.Sum
	// mark is that of the next batch, or nil without checkpoints. rowsBefore counts the rows before its restart.
	mark       []byte
	rowsBefore int64
	warnings   []filemark.Warning
}

func (s *columnarSplit) sumWhole() error {
	other := s.again()
	if err := other.openFile(); err != nil {
		return err
	}
	s.marker = columnarMarker{}
	err := s.marker.whole.AddAll(other.stream)
	s.marker.mark = filemark.Encode(s.marker.whole, nil)
	return errors.Join(err, other.Close())
}

func (s *columnarSplit) Verify(_ context.Context, mark []byte) error {
	if err := s.sumWhole(); err != nil {
		return err
	}
	whole, restart, err := filemark.Decode(mark)
	if err != nil || whole != s.marker.whole {
		return errors.New("its bytes differ")
	}
	s.restart = restart
	return nil
}

// SkipTo leaves out all the rows before the position.
func (s *columnarSplit) SkipTo(position int64) { s.covered = max(position-1, 0) }

// nextMark comes before the batch is read.
func (s *columnarSplit) nextMark() []byte {
	m := &s.marker
	if m.mark == nil || len(s.retyped) == 0 || s.rows-m.rowsBefore < restartRows {
		return m.mark
	}
	restart := filemark.Restart{Position: s.rows + 1, Warnings: m.warnings}
	for _, at := range slices.Sorted(maps.Keys(s.retyped)) {
		if s.needed[at] {
			restart.Columns = append(restart.Columns, filemark.ColumnOf(at, s.schema.Field(at).Name, s.retyped[at]))
		}
	}
	m.mark = filemark.Encode(m.whole, restart.Encode())
	m.rowsBefore = s.rows
	return m.mark
}

// restore returns how many of the covered rows need not be looked at, and leaves the split as they would.
func (s *columnarSplit) restore() (rows int64) {
	restart := s.restart
	rows = s.covered
	retyped := maps.Clone(s.retyped)
	for at, first := range s.retyped {
		if !s.needed[at] {
			continue
		}
		column, ok := restart.Column(at, s.schema.Field(at).Name)
		if ok {
			retyped[at], ok = column.Advance(first)
		}
		switch {
		case ok && restart.Position-1 <= s.covered:
			rows = restart.Position - 1
		case first.Kind == typed.Timestamp: // Only times are read by what earlier ones have shown.
			return 0
		}
	}
	s.retyped = retyped
	for _, warning := range restart.Warnings {
		if _, ok := s.retyped[warning.Column]; ok && s.needed[warning.Column] {
			s.warn(warning)
		}
	}
	return rows
}
