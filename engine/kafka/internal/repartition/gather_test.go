package repartition

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/input/watermark"
	"github.com/transom/transom/window"
)

const secret = "secret"

// messageOf returns a message from one of two senders, with one row in the named column.
func messageOf(t *testing.T, sender int, column string, after watermark.Progress) []byte {
	one := columns.Times([]int64{1})
	rows := columns.Record([]string{column, "time", "position"}, []arrow.Array{one, one, one}, 1)
	message, err := encode(secret, header{Sender: sender, Senders: 2, Progress: after, Columns: 1, Timed: true, Marks: marks{}}, rows)
	require.NoError(t, err)
	return message
}

func gathering(messages ...[]byte) *Gather {
	next := 0
	return &Gather{
		Secret:     secret,
		SenderName: func(sender int) string { return fmt.Sprint("sender ", sender) },
		Receive: func(context.Context) ([]byte, int64, error) {
			next++
			return messages[next-1], int64(next), nil
		},
	}
}

func TestTheWatermarkIsTheLeastOfTheSendersThatCount(t *testing.T) {
	g := gathering(
		messageOf(t, 0, "v", watermark.Progress{Watermark: 50}),
		messageOf(t, 1, "v", watermark.Progress{Watermark: 20}),
		messageOf(t, 1, "v", watermark.Progress{Watermark: 20, Idle: true}),
		messageOf(t, 0, "v", watermark.Progress{Watermark: 70, Idle: true}),
		messageOf(t, 1, "v", watermark.Progress{Watermark: window.MaxTime, Ended: true}),
		messageOf(t, 0, "v", watermark.Progress{Watermark: window.MaxTime, Ended: true}),
	)
	for i, want := range [][]flow.Mark{nil, {{Row: 1, Time: 20}}, {{Row: 1, Time: 50}}, nil, {{Row: 1, Time: 70}}, {{Row: 1, Time: window.MaxTime}}} {
		batch, err := g.Next(t.Context())
		require.NoError(t, err)
		require.Equal(t, want, batch.Marks, "message %d", i)
	}
	_, err := g.Next(t.Context())
	require.ErrorIs(t, err, io.EOF)
}

func TestAnOperatorThatHasMovedWaitsOnlyForItsNewSenders(t *testing.T) {
	one := columns.Times([]int64{1})
	rows := columns.Record([]string{"v", "time", "position"}, []arrow.Array{one, one, one}, 1)
	moved, err := encode(secret, header{From: "other", Senders: 1, Progress: watermark.Progress{Watermark: 30}, Columns: 1, Timed: true, Marks: marks{}}, rows)
	require.NoError(t, err)
	before, err := gathering(messageOf(t, 0, "v", watermark.Progress{Watermark: 50})).Next(t.Context())
	require.NoError(t, err)
	require.JSONEq(t, fmt.Sprintf(`{"senders":[{"watermark":50},{"watermark":%d}],"watermark":%[1]d}`, window.MinTime), string(before.Progress.Mark))

	g := gathering(moved)
	require.NoError(t, g.Restore(before.Progress.Mark))
	after, err := g.Next(t.Context())
	require.NoError(t, err)
	require.Equal(t, []flow.Mark{{Row: 1, Time: 30}}, after.Marks)
}

func TestAStallNamesTheSlowestSender(t *testing.T) {
	ahead := messageOf(t, 0, "v", watermark.Progress{Watermark: 50})
	g := gathering(ahead, ahead, ahead)
	var log strings.Builder
	var now time.Time
	g.Logger = slog.New(slog.NewTextHandler(&log, nil))
	g.Stall = &watermark.Stall{}
	g.Now = func() time.Time {
		now = now.Add(time.Minute)
		return now
	}
	for range 3 {
		_, err := g.Next(t.Context())
		require.NoError(t, err)
	}
	require.Contains(t, log.String(), "sender 1 holds the watermark back")
}

func TestAMessageThatCannotBeUsedIsRefused(t *testing.T) {
	sound := messageOf(t, 0, "v", watermark.Progress{})
	newer := fmt.Appendf(nil, `{"version":%d}`, checkpoint.Version+1)
	for want, message := range map[error][]byte{
		ErrForeign:          slices.Concat(sign("another job's", sound[sha256.Size:]), sound[sha256.Size:]),
		checkpoint.ErrNewer: slices.Concat(sign(secret, newer), newer),
	} {
		_, err := gathering(message).Schema(t.Context())
		require.ErrorIs(t, err, want)
	}

	g := gathering(sound, messageOf(t, 1, "w", watermark.Progress{}))
	_, err := g.Next(t.Context())
	require.NoError(t, err)
	_, err = g.Next(t.Context())
	require.ErrorContains(t, err, `sender 1 has not found the column "v" in its first records; declare it with kafka.Column`)
}
