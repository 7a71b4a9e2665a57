package repartition

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/input/watermark"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/plan"
)

// needing returns the Gather of a job that reads the column "v" of every row.
func needing(message []byte) *Gather {
	g := gathering(message)
	shape := operator.Shape{Schema: arrow.NewSchema([]arrow.Field{columns.Field("v", columns.Timestamp)}, nil), Timed: true}
	g.Needs = &plan.Needs{Shape: shape, Columns: []bool{true}, OnTime: []bool{true}}
	return g
}

func checkUnread(message []byte) error {
	return needing(message).CheckUnread(func(yield func([]byte, error) bool) { yield(message, nil) })
}

func TestAColumnThatWasLeftOutIsNeverRead(t *testing.T) {
	one := columns.Times([]int64{1})
	rows := columns.Record([]string{"v", "time", "position"}, []arrow.Array{columns.Nulls(columns.Timestamp, 1), one, one}, 1)
	for name, c := range map[string]struct {
		blank                    []int
		stopsChange, stopsTheRun bool
	}{
		"it was left out":        {[]int{0}, true, true},
		"it is null":             {[]int{}, false, false},
		"version 1 does not say": {nil, true, false},
	} {
		message, err := encode(secret, header{Senders: 1, Columns: 1, Blank: c.blank, Timed: true, Marks: marks{}}, rows)
		require.NoError(t, err)
		require.Equal(t, c.stopsChange, checkUnread(message) != nil, name)
		g := needing(message)
		_, err = g.Schema(t.Context())
		require.NoError(t, err)
		_, err = g.Next(t.Context())
		require.Equal(t, c.stopsTheRun, err != nil, name)
	}
}

func TestAColumnThatASenderDidNotHaveStopsAChangeAndOtherwiseDrawsAWarning(t *testing.T) {
	message := messageOf(t, 0, "w", watermark.Fresh)
	require.ErrorContains(t, checkUnread(message), `lack the column "v"`)

	var log strings.Builder
	g := needing(message)
	g.Logger = slog.New(slog.NewTextHandler(&log, nil))
	_, err := g.Schema(t.Context())
	require.NoError(t, err)
	batch, err := g.Next(t.Context())
	require.NoError(t, err)
	require.True(t, batch.Record.Column(0).IsNull(0))
	require.Contains(t, log.String(), "so it is null in them")
}
