package gomap_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/column/gomap"
	"github.com/transom/transom/internal/column/jsoncell"
)

type moody struct{ mood string }

func (m moody) MarshalText() ([]byte, error) {
	switch m.mood {
	case "fails":
		return nil, errors.New("no text")
	case "panics":
		panic("no text")
	}
	return []byte(m.mood), nil
}

func TestAValueThatFailsLeavesNoPartBehind(t *testing.T) {
	type row struct {
		N     int
		Moods []moody
	}
	builder, err := gomap.NewBuilder[row]()
	require.NoError(t, err)
	require.ErrorContains(t, builder.Append(row{1, []moody{{"a"}, {"fails"}}}), "field Moods: no text")
	require.Panics(t, func() { _ = builder.Append(row{2, []moody{{"b"}, {"panics"}}}) })
	require.NoError(t, builder.Append(row{3, []moody{{"c"}}}))
	column := builder.NewArray()
	require.Equal(t, 1, column.Len())
	require.JSONEq(t, `{"N": 3, "Moods": ["c"]}`, string(jsoncell.Encoder(column)(nil, 0)))
}
