package input

import (
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
)

func TestASkippedRowTakesNoOtherFromAMessageThatACheckpointCut(t *testing.T) {
	positions := []int64{1, 2, 2, 2, 3}
	message := flow.Batch{
		Record: columns.Record([]string{"v"}, []arrow.Array{columns.Times(positions)}, len(positions)),
		Origin: flow.Origin{Split: "in", Positions: positions},
		Marks:  []flow.Mark{{Row: 5, Time: 7}},
	}
	f := &feed{relays: true, start: checkpoint.Split{Used: 2}}
	rest, err := dropUnwanted(f.dropRelayed(message), 0, []Row{{"in", 2}})
	require.NoError(t, err)
	queue := newQueue(f)
	queue.batches = []flow.Batch{rest}
	require.Equal(t, []int64{3}, queue.first().Origin.Positions)
	require.Equal(t, []flow.Mark{{Row: 1, Time: 7}}, queue.first().Marks)
	require.Len(t, rest.Rejected, 2)
	require.Equal(t, 5, f.dropRelayed(message).Len())
}
