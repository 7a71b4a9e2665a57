package gomap_test

import (
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/gomap"
)

func fromDynamicCell[T any](t *testing.T, text string) (*T, error) {
	cells := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
	cells.AppendString(text)
	record := columns.Record([]string{"c"}, []arrow.Array{dynamic.Wrap(cells.NewArray())}, 1)
	reader, err := gomap.NewReader[T](record.Schema(), true)
	require.NoError(t, err)
	return reader.Bind(record)(0)
}

func TestBytesAndDurationsComeBackFromJSON(t *testing.T) {
	type timed struct {
		Blob []byte
		Took time.Duration
	}
	got, err := fromDynamicCell[[]timed](t, `[{"blob":"/w==","took":"-PT1.500000S"},["","1m"]]`)
	require.NoError(t, err)
	require.Equal(t, []timed{{[]byte{0xff}, -1500 * time.Millisecond}, {[]byte{}, time.Minute}}, *got)

	_, err = fromDynamicCell[[]byte](t, `"no base64"`)
	require.ErrorContains(t, err, `"no base64" does not fit`)
	_, err = fromDynamicCell[time.Duration](t, `"PT99999999999S"`)
	require.ErrorContains(t, err, "does not fit the type time.Duration")
}
