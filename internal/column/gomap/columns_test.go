package gomap_test

import (
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/gomap"
)

func build[T any](t *testing.T, value T) arrow.Record {
	t.Helper()
	builder, err := gomap.NewBuilder[T]()
	require.NoError(t, err)
	require.NoError(t, builder.Append(value))
	return builder.NewRecord()
}

func TestPlainValuesAreNotKept(t *testing.T) {
	record := build(t, struct {
		Key   string
		Value *float64
		Pair  [2]struct{ N int }
	}{})
	require.Nil(t, columns.Originals(record))
}

func TestOmittedNamesAFieldThatIsNoColumn(t *testing.T) {
	type line struct {
		N    int
		Note string `json:"-"`
	}
	record := build(t, struct{ Lines []*line }{})
	require.Equal(t, "Note of gomap_test.line", gomap.Omitted(record))
	record = build(t, struct{ At time.Time }{})
	require.Empty(t, gomap.Omitted(record))
}
