package input

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/text/doubt"
)

// shareDoubts tells a split what the job does with its columns.
func (s *Source) shareDoubts(f *feed, all []*doubt.Column) {
	if f.Doubter == nil {
		return
	}
	doubts := all
	names := columns.Names(f.schema)
	if !slices.Equal(names, columns.Names(s.schema)) {
		doubts = make([]*doubt.Column, len(names))
		for i, name := range names {
			doubts[i] = &doubt.Column{}
			if at := columns.Index(s.schema, name); at >= 0 {
				doubts[i] = all[at]
			}
		}
	}
	f.Doubter.Doubt(doubts)
}

// warnOfWidening tells of a column that turns from integers to floats, if a function in another language has
// had the integers, or if a float cannot hold one of them.
func (r *Reader) warnOfWidening(f *feed, batch flow.Batch) {
	if batch.Len() == 0 || !f.ColumnSetting.Exists() {
		return
	}
	for i, column := range r.doubts {
		if column.Use == 0 {
			continue
		}
		values := batch.Record.Column(i)
		if integers, ok := values.(*array.Int64); ok {
			column.NoteIntegers(integers.Int64Values())
		}
		if values.DataType().ID() != arrow.FLOAT64 || !column.HadIntegers.Load() {
			continue
		}
		name := r.schema.Field(i).Name
		if column.Has(doubt.Remote) && !column.IsTold(doubt.Widening) {
			text := "Python gets floats from here on, and got integers before; for floats in every row, use " + f.ColumnSetting.With(name, "float64")
			column.Warn(r.Logger, batch.Origin.Describe(0), name, doubt.Doubt{Topic: doubt.Widening, Text: text})
		}
		if long := column.Long.Load(); long != 0 && !column.IsTold(doubt.Digits) {
			text := fmt.Sprintf("it holds floats from here on, which cannot tell an earlier %d from its neighbours; to keep every digit, use %s", long, f.ColumnSetting.With(name, "decimal(38,9)"))
			column.Warn(r.Logger, batch.Origin.Describe(0), name, doubt.Doubt{Topic: doubt.Digits, Text: text})
		}
	}
}

// ExplainRefusal follows an operator's refusal to open. A column that the error mentions may be text only
// for the sake of some cell, which its split then points to.
func (s *Source) ExplainRefusal(refusal error) {
	if s.schema == nil {
		return
	}
	message := strings.ToLower(refusal.Error())
	var doubts []*doubt.Column
	for _, name := range columns.Names(s.schema) {
		column := &doubt.Column{}
		if strings.Contains(message, strings.ToLower(name)) {
			column.Use = doubt.Computed | doubt.Refused
		}
		doubts = append(doubts, column)
	}
	for _, f := range s.feeds {
		select {
		case <-f.described:
			if f.err == nil && f.Doubter != nil {
				s.shareDoubts(f, doubts)
				f.Project(slices.Repeat([]bool{true}, f.schema.NumFields()))
			}
		default:
		}
	}
}

// Declarer returns the setting that gives a type to one of the source's columns. Go values and Arrow records have none.
func (s *Source) Declarer(column string) setting.Setting {
	if s.schema != nil && columns.Index(s.schema, column) < 0 {
		return setting.Setting{}
	}
	for _, f := range s.feeds {
		if f.ColumnSetting.Exists() {
			return f.ColumnSetting
		}
	}
	return setting.Setting{}
}
