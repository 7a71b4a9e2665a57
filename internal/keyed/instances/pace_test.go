package instances

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestBusyWorkersKeepSlotsThatWouldTakeLongerToMoveThanTheyHaveWorked(t *testing.T) {
	isBottleneck := func(slots int) bool {
		began := time.Unix(0, 0)
		busy := reading{at: began.Add(time.Second), worked: time.Second, operations: 100_000}
		return (&pace{shards: 1, judged: reading{at: began}, done: busy}).isBottleneck(slots)
	}
	require.True(t, isBottleneck(1000))
	require.False(t, isBottleneck(1_000_000))
}
