package service_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
)

func TestProcessingTimeIsThatOfAPushsAcceptance(t *testing.T) {
	for name, inboxes := range map[string]int{"one inbox": 1, "merged inboxes": 3} {
		t.Run(name, func(t *testing.T) {
			var minutes atomic.Int64
			clock := engine.Clock(func() time.Time { return time.Unix(60*minutes.Load(), 0) })
			var all []*engine.Inbox[event]
			var sources []engine.Source
			for range inboxes {
				all = append(all, engine.NewInbox[event](1000))
				sources = append(sources, all[len(all)-1])
			}
			pushed := make(chan struct{})
			held := engine.Func(func(e event) bool {
				<-pushed
				return e.V > 0
			})
			var got, want []sum
			job := sums(engine.From(engine.Merge(sources...)).Filter(held).ProcessingTime().KeyBy("Key")).To(engine.Collect(&got))
			wait := start(t.Context(), job, clock)
			require.NoError(t, all[0].Ready(t.Context()))
			for n := range int64(200) {
				for _, v := range []int64{n, 0, 1} {
					require.NoError(t, all[int(n)%inboxes].Push(t.Context(), event{Key: "a", V: v}))
				}
				want = append(want, sum{"a", n + 1})
				minutes.Add(1)
			}
			close(pushed)
			for _, inbox := range all {
				inbox.Close()
			}
			require.NoError(t, wait())
			assert.Equal(t, want, got)
		})
	}
}
