package sorting

import (
	"context"
	"fmt"
	"strings"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/checkpoint/gocodec"
	"github.com/transom/transom/internal/column/cells"
	"github.com/transom/transom/internal/keyed"
	"github.com/transom/transom/internal/operator"
)

// The field names of these types are part of the stored format.
type (
	savedSort struct {
		passed  int64
		records int
	}
)

func sortKey(record int) string { return fmt.Sprint("rows", record) }

func (s *sortStage) Save(_ context.Context, changes *checkpoint.Changes) error {
	for i := s.unchanged; i < max(len(s.held), s.stored); i++ {
		var rows []byte
		if i < len(s.held) {
			encode := cells.Row(s.held[i])
			for row := range int(s.held[i].NumRows()) {
				rows = encode(rows, row)
			}
		}
		changes.Put(sortKey(i), rows)
	}
	s.unchanged = len(s.held)
	s.stored = len(s.held)
	return gocodec.Put(changes, keyed.OperatorKey, savedSort{s.passed, len(s.held)})
}

func (s *sortStage) Load(_ context.Context, state map[string][]byte) error {
	saved, err := gocodec.Get[savedSort](state[keyed.OperatorKey])
	if err != nil {
		return err
	}
	s.passed = saved.passed
	s.unchanged = saved.records
	s.stored = saved.records
	checker := cells.NewChecker(s.out.Schema)
	for i := range saved.records {
		rows := cells.NewBuilder(s.out.Schema)
		for rest := cells.Respell(s.out.Schema.Fields(), string(state[sortKey(i)])); rest != ""; {
			if _, err := checker.Next(rest); err != nil {
				return err
			}
			rest = rows.Append(rest)
		}
		s.heldRows += int64(rows.Len())
		s.held = append(s.held, rows.NewRecord())
	}
	return nil
}

func (s *sortStage) Layout(in operator.Lineage, _ []bool) operator.Layout {
	layout := operator.Layout{"the limit": {Setting: s.describeLimit()}}
	if s.By == nil {
		return layout
	}
	var order []string
	for _, key := range s.By {
		if key.NullsFirst {
			order = append(order, key.Text+" NULLS FIRST")
		} else {
			order = append(order, key.Text+" NULLS LAST")
		}
	}
	layout["the order"] = operator.Part{Setting: strings.Join(order, ", ")}
	layout[operator.RowsPart] = operator.StoredRows(in, func(int) bool { return true })
	return layout
}

func (s Sort) describeLimit() string {
	if s.Limit < 0 {
		return fmt.Sprintf("OFFSET %d and no LIMIT", s.Offset)
	}
	return fmt.Sprintf("LIMIT %d OFFSET %d", s.Limit, s.Offset)
}
