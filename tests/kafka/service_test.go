package kafka_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/kafka"
	"github.com/transom/transom/window"
)

func TestAReceiptFollowsTheTransactionThatHasItsRow(t *testing.T) {
	t.Parallel()
	out := newTopic(t, 1)
	inbox := engine.NewInbox[int](1)
	ctx, crash := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		ended <- engine.From(inbox).To(kafka.Sink(brokers, out.name)).Run(ctx, engine.Checkpoint(t.TempDir()))
	}()
	for n := range 3 {
		receipt, err := inbox.Submit(ctx, n)
		require.NoError(t, errors.Join(err, receipt.Wait(ctx)))
	}
	crash()
	require.ErrorIs(t, <-ended, context.Canceled)
	assert.Equal(t, []string{`{"value":0}`, `{"value":1}`, `{"value":2}`}, out.values(3))
}

type keySum struct {
	KafkaKey string
	Sum      int64
}

// A publisher has the rows of the commits that were confirmed.
type publisher struct {
	mutex     sync.Mutex
	staged    map[engine.Commit][]keySum
	published map[keySum]int
}

func (p *publisher) sink() engine.Sink {
	return engine.Batches[keySum]{
		Write: func(_ context.Context, next engine.Commit, rows []keySum) error {
			p.mutex.Lock()
			defer p.mutex.Unlock()
			p.staged[next] = append(p.staged[next], rows...)
			return nil
		},
		Confirm: func(_ context.Context, c engine.Commit) error {
			p.mutex.Lock()
			defer p.mutex.Unlock()
			for _, row := range p.staged[c] {
				p.published[row]++
			}
			delete(p.staged, c)
			return nil
		},
	}
}

func (p *publisher) rows() map[keySum]int {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return maps.Clone(p.published)
}

func TestEachMemberOfAGroupReadsItsOwnKeysAndCommitsItsOwnRows(t *testing.T) {
	t.Parallel()
	const keys = 24
	for name, options := range map[string][]kafka.Option{"in place": nil, "repartitioned": {kafka.Repartition()}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in := newTopic(t, 2)
			sendAll := func(v int) {
				var records []*kgo.Record
				for key := range keys {
					records = append(records, &kgo.Record{Key: fmt.Append(nil, "k", key), Value: fmt.Appendf(nil, `{"v":%d}`, v*key)})
				}
				in.send(records)
			}
			sendAll(1)
			options = append(options, kafka.Group(newName()))
			checkpoints := engine.Checkpoint(t.TempDir())
			out := &publisher{staged: map[engine.Commit][]keySum{}, published: map[keySum]int{}}
			var members sync.WaitGroup
			join := func(stop chan struct{}) engine.View[string, keySum] {
				results := engine.From(kafka.Source(brokers, in.name, options...)).KeyBy(kafka.KeyColumn).Window(window.Count(2)).Aggregate(aggregate.Sum("v").As("sum"))
				members.Go(func() {
					assert.NoError(t, results.To(out.sink()).Run(t.Context(), checkpoints, engine.CheckpointEvery(50*time.Millisecond), engine.StopOn(stop)))
				})
				return engine.NewView[string, keySum](results)
			}
			open := func(view engine.View[string, keySum]) []keySum {
				page, err := view.Page(t.Context(), "", keys)
				assert.NoError(t, err)
				return page.Rows
			}
			stopFirst, stopSecond := make(chan struct{}), make(chan struct{})
			first := join(stopFirst)
			await(t, func() bool { return t.Failed() || len(open(first)) == keys })
			require.False(t, t.Failed())
			second := join(stopSecond)
			await(t, func() bool { return len(open(second)) > 0 && len(open(first))+len(open(second)) == keys })

			for key := range int64(2 * keys) { // Half of them have had no row.
				name := fmt.Sprint("k", key)
				rows, err := first.Get(t.Context(), name)
				others, othersErr := second.Get(t.Context(), name)
				require.ErrorIs(t, errors.Join(err, othersErr), engine.ErrNotOwned)
				require.True(t, err == nil || othersErr == nil, name)
				rows = append(rows, others...)
				if key < keys {
					assert.Equal(t, []keySum{{name, key}}, rows)
				} else {
					assert.Empty(t, rows)
				}
			}

			sendAll(10)
			close(stopFirst)
			want := map[keySum]int{}
			for key := range int64(keys) {
				want[keySum{fmt.Sprint("k", key), 11 * key}] = 1
			}
			await(t, func() bool { return len(out.rows()) == keys })
			close(stopSecond)
			members.Wait()
			assert.Equal(t, want, out.rows())
		})
	}
}
