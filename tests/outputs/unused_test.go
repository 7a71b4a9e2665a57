package outputs_test

import (
	"bytes"
	"io"
	"log/slog"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/tests/internal/harness"
)

var unusedSetting = regexp.MustCompile(`(?:warning: |msg=")(.*) has no effect`)

func unusedIn(log string) (settings []string) {
	for _, match := range unusedSetting.FindAllStringSubmatch(log, -1) {
		settings = append(settings, match[1])
	}
	return settings
}

func TestAFlagWithNoEffectDrawsOneWarning(t *testing.T) {
	t.Parallel()
	f := harness.NewFolder(t, "in.csv", rows(1, 3))
	f.Shell("for n in 1 2; do transom sql 'SELECT * FROM t' --table t=in.csv -o $n.parquet; done").OK()
	query := func(text, flags string) []string {
		return append([]string{"sql", text, "--table=t=in.csv"}, strings.Fields(flags)...)
	}
	counting := strings.Fields("run in.csv --window=count:2 --agg=n=count() --out-of-order=1s --max-ahead=1h --time-zone=UTC")
	for _, c := range []struct {
		args []string
		want []string
	}{
		{job("in.csv", "--out-of-order=1s --time-unit=ms --delimiter=, --raw-text -o o.csv --late=l.jsonl --parallelism=2"), nil},
		{job("in.csv", "--plot --raw-text --purge --idle-timeout=1s"), []string{"--plot", "--raw-text", "--purge", "--idle-timeout"}},
		{job("in.csv", "--unsorted --out-of-order=1s --lateness=1s"), []string{"--out-of-order", "--lateness"}},
		{job("in.csv", "--no-recovery --value=dict --python=p"), []string{"--no-recovery", "--value", "--python"}},
		{job("1.parquet 2.parquet", "--delimiter=; --encoding=latin1"), []string{"--delimiter", "--encoding"}},
		{counting, []string{"--out-of-order", "--max-ahead", "--time-zone"}},
		{query("SELECT k, COUNT(*) FROM t GROUP BY k", "--state-ttl=1h --upsert --schema=ts:timestamp --time-unit=ms"), nil},
		{query("SELECT k FROM t", "--state-ttl=1h --changelog --upsert --table=u=in.csv"), []string{"--state-ttl", "--changelog", "--table u"}},
		{query("SELECT k FROM t", "--time=ts --out-of-order=1s --max-live-state=5"), []string{"--out-of-order", "--max-live-state"}},
		{query("EXPLAIN SELECT k FROM t", "-o o.csv"), []string{"--output"}},
	} {
		require.ElementsMatch(t, c.want, unusedIn(f.Transom(c.args...).OK().Stderr), c.args)
	}
}

func TestAnOptionWithNoEffectDrawsOneWarning(t *testing.T) {
	t.Parallel()
	f := harness.NewFolder(t, "in.csv", rows(1, 3))
	var log bytes.Buffer
	sink := file.Writer(io.Discard, file.Delimiter(';'), file.RawText(), file.Follow())
	finish(f, sink, engine.CheckpointEvery(time.Second), engine.Logger(slog.New(slog.NewTextHandler(&log, nil))))
	require.ElementsMatch(t, []string{"engine.CheckpointEvery", "file.Delimiter", "file.RawText", "file.Follow"}, unusedIn(log.String()))
}
