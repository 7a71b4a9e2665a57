package repartition

import (
	"context"
	"iter"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/column/columns"
)

func TestOldRowsWaitForANewMessageOnlyIfTheirTypesMayChange(t *testing.T) {
	text := arrow.BinaryTypes.String
	for column, waits := range map[arrow.DataType]bool{
		text: false, columns.Timestamp: false, arrow.MapOf(text, text): false,
		arrow.PrimitiveTypes.Float64: true, arrow.BinaryTypes.Binary: true, arrow.ListOf(arrow.PrimitiveTypes.Int64): true,
	} {
		synctest.Test(t, func(t *testing.T) {
			one := columns.Times([]int64{1})
			rows := columns.Record([]string{"v", "time", "position"}, []arrow.Array{columns.Nulls(column, 1), one, one}, 1)
			old, err := encode(secret, header{Senders: 1, Columns: 1}, rows)
			require.NoError(t, err)
			g := gathering(old)
			var log strings.Builder
			g.Logger = slog.New(slog.NewTextHandler(&log, nil))
			g.Ahead = func(ctx context.Context) iter.Seq2[[]byte, error] {
				return func(yield func([]byte, error) bool) {
					<-ctx.Done()
					yield(nil, ctx.Err())
				}
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			batch, err := g.Next(ctx)
			synctest.Wait()
			if waits {
				require.ErrorIs(t, err, context.DeadlineExceeded, column)
				require.Contains(t, log.String(), "if the input topic is empty", column)
				return
			}
			require.NoError(t, err, column)
			require.Equal(t, 1, batch.Len())
			require.Empty(t, log.String())
		})
	}
}
