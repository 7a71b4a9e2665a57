package kafka_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/kafka"
	"github.com/transom/transom/tests/internal/harness"
)

func TestADeadlineThatMeetsAPollLosesNoRecord(t *testing.T) {
	t.Parallel()
	in := newTopic(t, 1)
	var values []string
	var want, got []int64
	for offset := range int64(20_000) {
		values = append(values, fmt.Sprint(offset))
		want = append(want, offset)
	}
	in.put(0, values...)
	source := kafka.Source(brokers, in.name, kafka.Format("text"), kafka.StopAtEnd())
	splits, err := source.Open(t.Context(), engine.SourceOptions{BatchSize: 3, Logger: slog.Default()})
	require.NoError(t, err)
	split := splits[0]
	defer func() { require.NoError(t, split.Close()) }()
	_, err = split.Schema(t.Context())
	require.NoError(t, err)
	split.(engine.Projector).Project([]bool{true, false, false, false})

	for try := 0; t.Context().Err() == nil; try++ {
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(try%50)*time.Microsecond)
		if try%2 == 0 {
			go cancel()
		}
		batch, err := split.Next(ctx)
		cancel()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			require.ErrorIs(t, err, ctx.Err())
		}
		got = append(got, batch.Lines...)
	}
	require.Equal(t, len(want), len(got))
	require.Equal(t, want, got)
}

// Each partition of the repartition topic is polled with a deadline, and most are nearly always silent.
func TestAGroupCountsEveryRecordOfATrickle(t *testing.T) {
	t.Parallel()
	const perRound, pause = 100, 250 * time.Millisecond
	rounds := 12
	if harness.Full {
		rounds = int(4 * time.Minute / pause)
	}
	f, in, out := newFolder(t), newTopic(t, 24), newTopic(t, 1)
	p := start(f, "run", in.url("group="+newName()), "-o", out.url(), "--checkpoint=state", "--key=k", "--window=count:1", "--agg=n=count()")
	producer := in.producer()
	for round := range rounds {
		var values []string
		for i := range perRound {
			values = append(values, fmt.Sprintf(`{"k":%d}`, round*perRound+i))
		}
		producer(0, values...)
		if round == 0 {
			out.committed(perRound)
		}
		time.Sleep(pause)
	}
	results := out.values(rounds * perRound)
	p.stop()
	counts := map[int]int{}
	for _, result := range results {
		row := harness.Lines[struct{ K, N int }](t, result)[0]
		counts[row.K] += row.N
	}
	t.Logf("%d records gave %d results for %d keys", rounds*perRound, len(results), len(counts))
	for k := range rounds * perRound {
		require.Equal(t, 1, counts[k], "the count of the key %d", k)
	}
}
