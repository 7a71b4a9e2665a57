package input

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
)

// include adds a split's columns to the source's, by name.
func (s *Source) include(f *feed) error {
	switch {
	case errors.Is(f.err, io.EOF):
		return nil
	case f.err != nil:
		return f.err
	}
	s.included = append(s.included, f)
	if s.schema == nil {
		s.schema = f.schema
		return nil
	}
	fields := s.schema.Fields()
	for _, field := range f.schema.Fields() {
		if at := columns.Index(s.schema, field.Name); at >= 0 {
			fields[at], _ = columns.Unite(fields[at], field) // Types that disagree are an error only if the column is read.
		} else {
			fields = append(fields, field)
		}
	}
	s.schema = arrow.NewSchema(partitionsLast(fields), nil)
	return nil
}

func partitionsLast(fields []arrow.Field) []arrow.Field {
	var own, partitions []arrow.Field
	for _, field := range fields {
		if columns.IsPartition(field) {
			partitions = append(partitions, field)
		} else {
			own = append(own, field)
		}
	}
	return append(own, partitions...)
}

// holder returns the first of the splits that gave the source its columns to have one in a type that is wanted, or nil.
func (s *Source) holder(column string, isWanted func(arrow.DataType) bool) (*feed, arrow.DataType) {
	for _, f := range s.included {
		if at := columns.Index(f.schema, column); at >= 0 && isWanted(f.schema.Field(at).Type) {
			return f, f.schema.Field(at).Type
		}
	}
	return nil, nil
}

// These stand for a column's place in a split.
const (
	unneeded = -1
	lacking  = -2
)

// project returns where the split has each of the source's columns.
func (s *Source) project(f *feed) ([]int, error) {
	places := slices.Repeat([]int{unneeded}, len(s.needed))
	needed := make([]bool, f.schema.NumFields())
	same := slices.Equal(columns.Names(f.schema), columns.Names(s.schema))
	for i, field := range s.schema.Fields() {
		if !s.needed[i] {
			continue
		}
		places[i] = i
		if !same {
			places[i] = columns.Index(f.schema, field.Name)
		}
		if places[i] >= 0 {
			needed[places[i]] = true
		} else {
			places[i] = lacking
		}
	}
	if at := slices.Index(places, lacking); at >= 0 {
		if err := s.judgeLack(f, s.schema.Field(at).Name); err != nil {
			return nil, err
		}
	}
	f.Project(needed)
	return places, nil
}

// judgeLack lets a split lack a column, as older files do. It refuses one that is nothing like the split
// that has the column, and warns if the column may only have another name.
func (s *Source) judgeLack(f *feed, column string) error {
	s.judging.Lock()
	defer s.judging.Unlock()
	other, known := s.holders[column]
	if !known {
		other, _ = s.holder(column, func(arrow.DataType) bool { return true })
		s.holders[column] = other
	}
	if other == nil { // Only a checkpoint has it.
		return nil
	}
	var shared, own []string
	for _, field := range f.schema.Fields() {
		switch {
		case columns.IsHidden(field):
		case columns.Index(other.schema, field.Name) >= 0:
			shared = append(shared, field.Name)
		default:
			own = append(own, field.Name)
		}
	}
	switch {
	case own == nil:
	case shared == nil:
		return fmt.Errorf("%s has no column %q, nor any other that %s has; its columns are %q", f.Name(), column, other.Name(), own)
	case !s.warnedOfLack:
		s.warnedOfLack = true
		s.Logger.Warn(fmt.Sprintf("%s has no column %q, which %s has, so it is null there; if %q is the same column, give both one name",
			f.Name(), column, other.Name(), own[0]))
	}
	return nil
}

// noteLacking adds the columns that a split lacks to those that some of a batch's rows do, which may be nil.
func (s *Source) noteLacking(absent arrow.Record, places []int, rows int) arrow.Record {
	for i, place := range places {
		if place != lacking {
			continue
		}
		builder := array.NewBooleanBuilder(memory.DefaultAllocator)
		builder.AppendValues(slices.Repeat([]bool{true}, rows), nil)
		absent = columns.Join(rows, absent, columns.Record([]string{s.schema.Field(i).Name}, []arrow.Array{builder.NewArray()}, rows))
	}
	return absent
}

func (s *Source) conform(record arrow.Record, places []int) (_ arrow.Record, err error) {
	rows := int(record.NumRows())
	arrays := make([]arrow.Array, len(places))
	for i, place := range places {
		switch place {
		case unneeded:
			arrays[i] = array.NewNull(rows)
		case lacking:
			arrays[i] = columns.Nulls(s.schema.Field(i).Type, rows)
		default:
			arrays[i], err = s.conformColumn(columns.Backed(record, place), s.schema.Field(i))
		}
		if err != nil {
			return nil, flow.Misfit(err)
		}
	}
	return columns.Record(columns.Names(s.schema), arrays, rows), nil
}

// wider is columns.Wider. A relay's columns may be computed, and then decimals and floats meet, as they
// also do where the first release computed floats.
func (s *Source) wider(a, b arrow.DataType) arrow.DataType {
	if s.relays() {
		return columns.WiderResult(a, b)
	}
	return columns.Wider(a, b)
}

func (s *Source) relays() bool { return len(s.feeds) > 0 && s.feeds[0].relays }

func (s *Source) conformColumn(column arrow.Array, to arrow.Field) (arrow.Array, error) {
	from := column.DataType()
	if wider := s.wider(to.Type, from); wider != nil {
		widened, err := columns.Widen(column, wider)
		if err != nil {
			if other, _ := s.holder(to.Name, func(t arrow.DataType) bool { return arrow.IsFloating(t.ID()) }); other != nil {
				err = fmt.Errorf("%w; %s has the fractions", err, other.Name())
			}
			return nil, columns.WouldRound(to.Name, err)
		}
		return widened, nil
	}
	var reason string
	isOther := func(t arrow.DataType) bool { return columns.Common(t, from) == nil }
	if !isOther(to.Type) {
		converted, err := columns.Convert(column, to.Type)
		if err == nil {
			return converted, nil
		}
		reason = fmt.Sprintf(", and cannot be read as %s (%s)", to.Type, err)
		isOther = func(t arrow.DataType) bool { return t.ID() != arrow.NULL && !arrow.TypeEqual(t, from) }
	}
	elsewhere := fmt.Sprintf("%s elsewhere", to.Type)
	if other, t := s.holder(to.Name, isOther); other != nil {
		elsewhere = fmt.Sprintf("%s in %s", t, other.Name())
	}
	err := fmt.Errorf("the column %q holds %s here and %s%s", to.Name, from, elsewhere, reason)
	return nil, setting.WantsType(err, to.Name, "string", "say which, as in %s")
}
