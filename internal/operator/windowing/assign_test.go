package windowing_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/column/gomap"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/operator/windowing"
	"github.com/transom/transom/internal/stats"
	"github.com/transom/transom/window"
)

func TestRepeatedRowsLeaveInSmallBatchesWithTheirMarks(t *testing.T) {
	type row struct{ Text string }
	builder, err := gomap.NewBuilder[row]()
	require.NoError(t, err)
	for range 2 {
		require.NoError(t, builder.Append(row{strings.Repeat("x", 5000)}))
	}
	record := builder.NewRecord()
	env := operator.Env{Fates: &stats.Fates{}, Limits: operator.Limits{WindowsPerRow: 3600}}
	assign, err := windowing.Assign(window.Sliding(time.Hour, time.Second), "time").Open(t.Context(), env, operator.Shape{Schema: record.Schema(), Timed: true})
	require.NoError(t, err)

	in, out := make(chan flow.Message, 1), make(chan flow.Message, 100)
	in <- flow.Message{Batch: flow.Batch{Record: record, Times: []int64{0, 1000}, Marks: []flow.Mark{{Row: 1, Time: -1}, {Row: 2, Time: 999}}}}
	close(in)
	require.NoError(t, assign.Run(t.Context(), in, operator.Outputs{operator.Main: {out}}))
	close(out)
	var marks []flow.Mark
	rows := 0
	for message := range out {
		batch := message.Batch
		require.Less(t, batch.Len(), 1000)
		for _, mark := range batch.Marks {
			marks = append(marks, flow.Mark{Row: rows + mark.Row, Time: mark.Time})
		}
		rows += batch.Len()
	}
	require.Equal(t, 7200, rows)
	require.Equal(t, []flow.Mark{{Row: 3600, Time: -1}, {Row: 7200, Time: 999}}, marks)
}
