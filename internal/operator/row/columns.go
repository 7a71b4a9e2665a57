// Package row holds the operators that take each row on its own: functions, keys, times and the choice of columns.
package row

import (
	"errors"
	"fmt"
	"strings"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/operator"
)

// KeyBy makes columns the stream's key.
func KeyBy(names []string) operator.Spec {
	described := operator.Local("key by "+strings.Join(names, ", "), func(_ operator.Env, in operator.Shape) (*operator.Stateless, error) {
		if len(names) == 0 {
			return nil, errors.New("KeyBy needs a column; for a window with no key, use WindowAll")
		}
		refs, err := columns.FindAll(in.Schema, names)
		if err != nil {
			return nil, fmt.Errorf("the key: %w", err)
		}
		in.Keys = refs.Schema()
		return &operator.Stateless{Out: in, Reads: refs, Passes: in.Schema.NumFields(), Apply: func(batch flow.Batch) (_ flow.Batch, err error) {
			batch.Keys, err = refs.Get(batch.Record)
			return batch, err
		}}, nil
	})
	described.KeepsColumns = true
	described.SetsKey = true
	described.KeyColumns = names
	return described
}

// Select keeps the named columns.
func Select(names []string) operator.Spec {
	described := operator.Local("select", func(_ operator.Env, in operator.Shape) (*operator.Stateless, error) {
		refs, err := columns.FindAll(in.Schema, names)
		if err != nil {
			return nil, err
		}
		in.Schema = refs.Schema()
		kept := columns.Names(in.Schema)
		return &operator.Stateless{Out: in, Reads: refs, Passes: 0, Apply: func(batch flow.Batch) (_ flow.Batch, err error) {
			batch.Absent = columns.KeepAbsent(batch.Absent, kept)
			batch.Record, err = refs.Get(batch.Record)
			return batch, err
		}}, nil
	})
	described.Detail = strings.Join(names, ", ")
	return described
}
