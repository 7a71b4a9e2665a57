// Package sorting is the operator that orders and limits rows.
package sorting

import (
	"context"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/scalar"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/operator"
)

// sortedRows is how many rows leave a sort together.
const sortedRows = 1 << 15

// A Sort is ORDER BY, LIMIT and OFFSET on rows that do not change. Rows that tie keep their order.
type Sort struct {
	// By is nil if rows leave as they come.
	By []Key
	// Limit is negative if there is none.
	Limit, Offset int64
}

// A Key is one column of an order.
type Key struct {
	// Text names it, with its direction, in the operator's identity.
	Text string
	// Find returns its position among the input's columns.
	Find                   func(*arrow.Schema) (int, error)
	Descending, NullsFirst bool
}

// Operator returns the sort as a node of a plan.
func (s Sort) Operator() operator.Spec {
	var texts []string
	for _, key := range s.By {
		texts = append(texts, key.Text)
	}
	return operator.Spec{Name: "sort by " + strings.Join(texts, ", "), Open: s.open}
}

func (s Sort) open(_ context.Context, env operator.Env, in operator.Shape) (operator.Stage, error) {
	sorter := &sortStage{Sort: s, env: env, out: operator.Shape{Schema: in.Schema}}
	for _, key := range s.By {
		column, err := key.Find(in.Schema)
		if err != nil {
			return nil, err
		}
		sorter.columns = append(sorter.columns, column)
	}
	return sorter, nil
}

type sortStage struct {
	Sort
	env     operator.Env
	out     operator.Shape
	columns []int
	held    []arrow.Record
	// heldRows counts the rows in held, and passed those that have left or been skipped.
	heldRows, passed int64
	// stored counts the records in the last checkpoint, and unchanged those that held still starts with.
	stored, unchanged int
}

func (s *sortStage) Shape(string) operator.Shape { return s.out }
func (*sortStage) Close(context.Context) error   { return nil }

func (s *sortStage) Needs(in []bool, out map[string][]bool) {
	operator.Pass(in, out[operator.Main])
	for _, column := range s.columns {
		in[column] = true
	}
}

func (s *sortStage) Run(ctx context.Context, in flow.Input, out operator.Outputs) error {
	return in.Each(ctx, func(batch flow.Batch) error { return s.add(ctx, batch, out) }, func(signal flow.Signal) error {
		if _, isEnd := signal.(flow.End); isEnd {
			if err := s.end(ctx, out[operator.Main]); err != nil {
				return err
			}
		}
		return out.Signal(ctx, signal)
	})
}

func (s *sortStage) add(ctx context.Context, batch flow.Batch, out operator.Outputs) error {
	s.env.Fates.Used.Add(int64(batch.Len()))
	if err := s.env.CheckLive(int(s.heldRows)); err != nil {
		return err
	}
	if err := out.Reject(ctx, batch.Rejected); err != nil || batch.Len() == 0 {
		return err
	}
	if s.By == nil {
		return s.pass(ctx, batch.Record, out[operator.Main])
	}
	s.held = append(s.held, batch.Record)
	s.heldRows += int64(batch.Len())
	if s.Limit >= 0 && s.heldRows > 2*(s.Limit+s.Offset)+sortedRows {
		return s.sort()
	}
	return nil
}

func (s *sortStage) end(ctx context.Context, out flow.Output) error {
	if s.held == nil {
		return nil
	}
	if err := s.sort(); err != nil {
		return err
	}
	for from := int64(0); from < s.heldRows; from += sortedRows {
		if err := s.pass(ctx, s.held[0].NewSlice(from, min(from+sortedRows, s.heldRows)), out); err != nil {
			return err
		}
	}
	s.held = nil
	s.heldRows = 0
	s.unchanged = 0
	return nil
}

// pass sends the rows that lie between the offset and the limit.
func (s *sortStage) pass(ctx context.Context, record arrow.Record, out flow.Output) error {
	from := max(0, s.Offset-s.passed)
	to := record.NumRows()
	if s.Limit >= 0 {
		to = min(to, s.Offset+s.Limit-s.passed)
	}
	s.passed += record.NumRows()
	if from >= to {
		return nil
	}
	return out.Send(ctx, flow.Batch{Record: record.NewSlice(from, to)})
}

// sort leaves one record, without the rows that are past the limit.
func (s *sortStage) sort() error {
	all, err := columns.ConcatenateRecords(s.held)
	if err != nil {
		return err
	}
	rows := make([]uint32, s.heldRows)
	for row := range rows {
		rows[row] = uint32(row)
	}
	readers := make([]func(int) scalar.Value, len(s.By))
	for i, column := range s.columns {
		readers[i] = scalar.Reader(all.Column(column))
	}
	slices.SortFunc(rows, func(a, b uint32) int {
		for i, read := range readers {
			x, y := read(int(a)), read(int(b))
			reversed := s.By[i].Descending
			if x.Kind == scalar.Null || y.Kind == scalar.Null {
				reversed = !s.By[i].NullsFirst
			}
			if reversed {
				x, y = y, x
			}
			if order := scalar.Compare(x, y); order != 0 {
				return order
			}
		}
		return int(a) - int(b)
	})
	if s.Limit >= 0 {
		s.heldRows = min(s.heldRows, s.Offset+s.Limit)
	}
	all, err = columns.TakeRecord(all, rows[:s.heldRows])
	s.held = []arrow.Record{all}
	s.unchanged = 0
	return err
}
