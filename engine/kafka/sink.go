package kafka

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/jsoncell"
)

// abortPatience is how long a run that was cancelled, or has failed, waits for the results it has already given.
const abortPatience = 5 * time.Second

// latestStamp is the last millisecond that the client can write. The result of a global window is later.
const latestStamp = math.MaxInt64 / int64(time.Millisecond)

// Sink writes each row to a topic, as a JSON object. With checkpoints it writes in transactions, so that
// a consumer of committed records sees each row once. Without them, a second run writes its rows again.
// A type that wraps the sink must embed it, and pass on the context of Open, or checkpoints are refused.
func Sink(brokers, topic string, options ...Option) engine.Sink {
	return sink{newSettings(brokers, topic, asOutput, options)}
}

type sink struct{ *settings }

// Target lets a changed job know the sink again. Writing to a topic replaces nothing.
func (s sink) Target() (target string, isOccupied bool) { return targetOf(s.topic), false }

func targetOf(topic string) string { return "topic " + topic }

// WritesText tells the run that a column may hold values of any type.
func (sink) WritesText() bool { return true }

// CheckColumns lets a group refuse a changed job before it gives up the old one.
func (s sink) CheckColumns(schema *arrow.Schema) error {
	_, err := s.newWriter(schema)
	return err
}

// newWriter returns one that has no producer yet.
func (s sink) newWriter(schema *arrow.Schema) (*writer, error) {
	w := &writer{settings: s.settings}
	if schema.NumFields() == 0 {
		return w, nil
	}
	var errs [3]error
	w.row, errs[0] = columns.FindAll(schema, nil)
	w.key, errs[1] = findIfNamed(schema, s.keyFrom)
	w.value, errs[2] = findIfNamed(schema, s.valueFrom)
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, fmt.Errorf("cannot write to %s: %w", s.topic, err)
	}
	return w, nil
}

func (s sink) Open(ctx context.Context, schema *arrow.Schema, options engine.SinkOptions) (engine.Writer, error) {
	w, err := s.newWriter(schema)
	if err != nil {
		return nil, err
	}
	if t, ok := ctx.Value(transactionKey{}).(*transaction); ok && slices.Contains(t.outputs.sinks, s.settings) {
		w.producer = t.producer
		return w, nil
	}
	if options.Checkpoints {
		return nil, fmt.Errorf("cannot write to %s in transactions, which checkpoints need, since its sink is hidden in another; give the job the sink itself, or a type that embeds it and passes on the context of Open", s.topic)
	}
	c, err := s.connect(ctx, options.Logger)
	if err != nil {
		return nil, err
	}
	// What was handed over is still sent for a while after the run has ended.
	sending, cancel := afterStop(context.WithoutCancel(ctx), ctx.Done(), abortPatience)
	w.release = func() {
		cancel()
		c.close()
	}
	w.producer, err = c.newProducer(sending, c.stop, map[string]target{s.topic: {id: c.found.id, limit: c.limitOf(ctx, s.topic)}})
	if err != nil {
		w.release()
		return nil, err
	}
	return w, nil
}

func findIfNamed(schema *arrow.Schema, name string) (columns.Refs, error) {
	if name == "" {
		return nil, nil
	}
	return columns.FindAll(schema, []string{name})
}

type writer struct {
	*settings
	row, key, value columns.Refs
	producer        *producer
	// release is nil if the producer is a transaction's.
	release func()
}

// InTransaction reports whether rows are taken back unless a checkpoint commits them.
func (w *writer) InTransaction() bool { return w.release == nil }

// Concurrent says that the runs of a group need not take turns.
func (*writer) Concurrent() {}

func (w *writer) Write(ctx context.Context, record arrow.Record) error {
	return w.WriteTimed(ctx, record, nil)
}

// WriteTimed uses the times only for a script's sink that asks for them.
func (w *writer) WriteTimed(ctx context.Context, record arrow.Record, times []int64) error {
	whole, err := w.row.Get(record)
	keyOf, keyErr := rawEncoder(w.key, record)
	valueOf, valueErr := rawEncoder(w.value, record)
	if err = cmp.Or(err, keyErr, valueErr); err != nil {
		return err
	}
	if w.value == nil {
		valueOf = objectEncoder(whole)
	}
	// What was handed over must still be sent when the run's stages have ended.
	sending, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)()
	defer context.AfterFunc(w.producer.ctx, cancel)()
	for row := range int(record.NumRows()) {
		result := &kgo.Record{Topic: w.topic, Key: keyOf(row), Value: valueOf(row)}
		if w.stamps && times != nil && times[row] >= 0 && times[row] <= latestStamp {
			result.Timestamp = time.UnixMilli(times[row])
		}
		w.producer.send(sending, result, func() string { return "the result " + columns.Describe(whole, row) })
	}
	return w.producer.err()
}

// objectEncoder gives whole rows as JSON.
func objectEncoder(record arrow.Record) func(row int) []byte {
	object := jsoncell.Object(record.Schema().Fields(), record.Columns())
	var scratch []byte
	return func(row int) []byte {
		scratch = object(scratch[:0], row)
		return bytes.Clone(scratch)
	}
}

// rawEncoder gives the cells of one column, or nil if there is none.
func rawEncoder(refs columns.Refs, record arrow.Record) (func(row int) []byte, error) {
	if refs == nil {
		return func(int) []byte { return nil }, nil
	}
	column, err := refs[0].Get(record)
	if err != nil {
		return nil, err
	}
	asJSON := jsoncell.Encoder(column)
	return func(row int) []byte {
		if columns.IsNull(column, row) {
			return nil
		}
		switch column := column.(type) {
		case *array.String:
			return append([]byte{}, column.Value(row)...)
		case *array.Binary:
			return append([]byte{}, column.Value(row)...)
		case *dynamic.Array:
			var text string
			if json.Unmarshal(column.JSON(row), &text) == nil {
				return append([]byte{}, text...)
			}
		}
		return asJSON(nil, row)
	}, nil
}

func (w *writer) Commit() error { return w.end() }

func (w *writer) Abort() {
	if w.InTransaction() {
		return
	}
	w.producer.ending.Store(true)
	if err := w.end(); err != nil {
		w.producer.logger.Warn("some results were not written: " + err.Error())
	}
}

func (w *writer) end() error {
	if w.InTransaction() {
		return nil
	}
	defer w.release()
	defer w.producer.close()
	return w.producer.flush()
}
