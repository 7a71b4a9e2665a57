package engine

import (
	"context"
	"fmt"
	"reflect"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/gomap"
	"github.com/transom/transom/internal/panics"
)

// Collect appends each row to a slice, which may be read once the run has ended.
//
// A struct takes its fields from the columns of their names, in any letter case and with or without
// underscores, so WindowStart fits window_start. It may leave columns out. A map takes the whole row.
func Collect[T any](into *[]T) Sink {
	return Each(func(row T) error {
		*into = append(*into, row)
		return nil
	})
}

// Each calls a function with each row, as [Collect] would store it. An error ends the run.
func Each[T any](receive func(row T) error) Sink {
	return sinkFunc(func(schema *arrow.Schema) (writerFunc, error) { return openEach(theSink, schema, receive) })
}

const theSink = "the sink"

// openEach takes what to call the receiver in an error.
func openEach[T any](role string, schema *arrow.Schema, receive func(row T) error) (writerFunc, error) {
	if schema.NumFields() == 0 { // the input was empty
		return nil, nil
	}
	reader, err := gomap.NewReader[T](schema, false)
	// The columns of folders do not keep T from taking the only other one.
	own := columns.Without(schema, columns.IsOfFolder)
	takesOwn := len(own) == 1 && schema.NumFields() > 1 && (err != nil || !takesByName(reflect.TypeFor[T]()))
	if takesOwn {
		reader, err = gomap.NewReader[T](columns.SelectSchema(schema, own), false)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", role, err)
	}
	return func(ctx context.Context, record arrow.Record) error {
		if takesOwn {
			record = columns.Select(record, own)
		}
		done := ctx.Done()
		read := reader.Bind(record)
		for row := range int(record.NumRows()) {
			select {
			case <-done:
				return context.Cause(ctx)
			default:
			}
			value, err := read(row)
			if err != nil {
				return fmt.Errorf("%s: %w", role, err)
			}
			if err := receive(*value); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

func takesByName(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.Kind() == reflect.Struct || t.Kind() == reflect.Map
}

// EachRecord calls a function with each batch of rows. It may keep the record, and must not release it.
// A Python result of no declared type is a column of the extension type "transom.dynamic", whose
// method ValueStr gives a cell as JSON.
func EachRecord(receive func(record arrow.Record) error) Sink {
	return sinkFunc(func(*arrow.Schema) (writerFunc, error) {
		return func(_ context.Context, record arrow.Record) error { return receive(record) }, nil
	})
}

type sinkFunc func(*arrow.Schema) (writerFunc, error)

func (f sinkFunc) Open(_ context.Context, schema *arrow.Schema, _ SinkOptions) (Writer, error) {
	return f(schema)
}

func (f sinkFunc) CheckColumns(schema *arrow.Schema) error {
	_, err := f(schema)
	return err
}

type writerFunc func(context.Context, arrow.Record) error

func (writerFunc) Commit() error { return nil }
func (writerFunc) Abort()        {}

func (f writerFunc) Write(ctx context.Context, record arrow.Record) (err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("the sink failed: %w", panics.Error(panicked))
		}
	}()
	return f(ctx, record)
}
