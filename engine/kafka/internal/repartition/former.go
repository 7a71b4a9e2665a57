package repartition

import (
	"context"
	"slices"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/cells"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/plan"
)

// The first release may have left messages unread, in which some columns have other types than they do now.

// shapePatience is how long findShape waits, beyond a commit interval, before it gives up, or says why it cannot.
const shapePatience = 5 * time.Second

// findShape takes a run's first message. If that is of the first release, it waits for a later one to show the
// present types, unless the senders end first. If no type can have changed, only marks are at stake, and the wait is short.
func (g *Gather) findShape(ctx context.Context, h header, rows arrow.Record) (operator.Shape, error) {
	shape := h.shape(rows)
	var ahead Gather
	ahead.adopt(g.state())
	ahead.note(h)
	if h.Marks != nil || ahead.senders.HasEnded() {
		return shape, nil
	}
	waiting, giveUp := context.WithCancel(ctx)
	defer giveUp()
	overdue := giveUp
	if mayChange(shape.Schema) || mayChange(shape.Keys) {
		overdue = func() {
			g.Logger.Warn("the rows that an earlier release left in the repartition topic wait for a commit of this one, which shows their present types; " +
				"if the input topic is empty, that follows its next record")
		}
	}
	defer time.AfterFunc(g.CommitEvery+shapePatience, overdue).Stop()
	for message, err := range g.Ahead(waiting) {
		if waiting.Err() != nil && ctx.Err() == nil {
			break
		}
		if err == nil {
			h, rows, err = decode(g.Secret, message)
		}
		if err != nil {
			return operator.Shape{}, err
		}
		if h.Marks != nil {
			rows, _ = columns.CutAbsent(rows)
			now := h.shape(rows)
			shape.Schema = renewSchema(shape.Schema, now.Schema, succeeds)
			shape.Keys = renewSchema(shape.Keys, now.Keys, succeedsAsKey)
			break
		}
		ahead.note(h)
		if ahead.senders.HasEnded() {
			break
		}
	}
	return shape, nil
}

// mayChange takes a schema of the first release, or nil. Hidden columns are the source's own, and stay.
func mayChange(was *arrow.Schema) bool {
	return was != nil && slices.ContainsFunc(was.Fields(), func(field arrow.Field) bool {
		return !columns.IsHidden(field) && cells.MayBeSucceeded(field.Type)
	})
}

type succession func(now arrow.Field, was arrow.DataType) bool

func succeeds(now arrow.Field, was arrow.DataType) bool { return cells.Succeeds(now, was.String()) }

// succeedsAsKey adds decimals. Among columns they widen to floats, but nothing widens keys.
func succeedsAsKey(now arrow.Field, was arrow.DataType) bool {
	return succeeds(now, was) || arrow.IsDecimal(now.Type.ID()) && was.ID() == arrow.FLOAT64
}

func successor(field arrow.Field, now *arrow.Schema, follows succession) arrow.Field {
	if found, _ := now.FieldsByName(field.Name); len(found) > 0 && follows(found[0], field.Type) {
		return found[0]
	}
	return field
}

func renewSchema(was, now *arrow.Schema, follows succession) *arrow.Schema {
	if was == nil || now == nil {
		return was
	}
	fields := was.Fields()
	for i, field := range fields {
		fields[i] = successor(field, now, follows)
	}
	return arrow.NewSchema(fields, nil)
}

// renew gives the rows of the first release the types of the shape.
func (g *Gather) renew(values, keys arrow.Record) (_, _ arrow.Record, err error) {
	values, _ = renewRecord(values, g.shape.Schema, succeeds) // A column that stays is refused later, if it is read.
	if g.shape.Keys != nil {
		keys, err = renewRecord(keys, g.shape.Keys, succeedsAsKey)
	}
	return values, keys, err
}

// renewRecord leaves a column as it is if it fails on it.
func renewRecord(record arrow.Record, now *arrow.Schema, follows succession) (_ arrow.Record, fault error) {
	arrays := slices.Clone(record.Columns())
	for i, field := range record.Schema().Fields() {
		if to := successor(field, now, follows); !arrow.TypeEqual(to.Type, field.Type) {
			if renewed, err := cells.RenewColumn(arrays[i], to); err != nil {
				fault = err
			} else {
				arrays[i] = renewed
			}
		}
	}
	return columns.Record(columns.Names(record.Schema()), arrays, int(record.NumRows())), fault
}

// Survey shows a survey the keys of a message's rows.
func Survey(survey *cells.Survey, cut *plan.Cut, secret string, message []byte) error {
	h, rows, err := decode(secret, message)
	if err != nil {
		return err
	}
	rows, _ = columns.CutAbsent(rows)
	values, key := h.split(rows)
	ownKey, err := findOwnKey(cut, h.shape(rows))
	if ownKey != nil {
		key, err = ownKey.Get(values)
	}
	if err != nil {
		return err
	}
	identify := cells.Identity(dynamic.OnlyJSON(key))
	for row := range int(rows.NumRows()) {
		survey.Add(string(identify(nil, row)))
	}
	return nil
}
