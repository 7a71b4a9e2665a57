package jobs_test

import (
	"bytes"
	"context"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/bridge/script"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
)

type reading struct {
	Sensor string  `json:"sensor"`
	Temp   float64 `json:"temp"`
}

func embedded(t *testing.T, body string, options ...script.Option) *script.Script {
	t.Parallel()
	files := fstest.MapFS{
		"job.py":   {Data: []byte(preamble + "from transom import lent\nimport units\n" + body)},
		"units.py": {Data: []byte("def kelvin(celsius):\n    return celsius + 273")},
	}
	return script.New(bridge.New(bridge.ManagedEnv(), bridge.FS(files)), "job.py", options...)
}

func TestAProgramLendsSourcesSinksAndAggregates(t *testing.T) {
	type mean struct {
		Name   string
		Kelvin float64
	}
	var typed, untyped []mean
	var sums []float64
	var stdout bytes.Buffer
	job := embedded(t, `
readings = env.add_source(lent.source("readings"))
MEAN = Types.ROW_NAMED(["name", "kelvin"], [Types.STRING(), Types.DOUBLE()])
readings.map(lambda r: Row(r.sensor, units.kelvin(int(r.temp))), MEAN).sink_to(lent.sink("typed"))
readings.map(lambda r: {"name": r[0], "kelvin": 0}).sink_to(lent.sink("untyped"))
readings.key_by(lambda r: r.sensor).count_window(2).aggregate(lent.aggregate("sum")).sink_to(lent.sink("sums"))
env.add_source(lent.source("words")).map(str.upper).print()
print(sys.argv[1:], input(), file=sys.stderr)
env.execute()
print("done")
`,
		script.Args("-v"), script.Stdio(strings.NewReader("typed"), &stdout, &stdout),
		script.Source("readings", engine.Slice([]reading{{"a", 1}, {"b", 5}, {"a", 2.5}})), script.Source("words", engine.Slice([]string{"x"})),
		script.Aggregate("sum", aggregate.Sum("temp")),
		script.Sink("typed", engine.Collect(&typed)), script.Sink("untyped", engine.Collect(&untyped)), script.Sink("sums", engine.Collect(&sums)))
	require.NoError(t, job.Run(t.Context()))
	assert.Equal(t, []mean{{"a", 274}, {"b", 278}, {"a", 275}}, typed)
	assert.Equal(t, []mean{{"a", 0}, {"b", 0}, {"a", 0}}, untyped)
	assert.Equal(t, []float64{3.5}, sums)
	assert.Equal(t, "['-v'] typed\nX\ndone\n", stdout.String())
}

func TestALiveScriptFiresByTheClockAndStops(t *testing.T) {
	inbox := engine.NewInbox[reading](8)
	results := make(chan float64, 8)
	job := embedded(t, `
windows = env.add_source(lent.source("in")).map(lambda r: r.temp).window_all(TumblingProcessingTimeWindows.of(Time.milliseconds(20)))
windows.reduce(max).sink_to(lent.sink("out"))
env.execute()
`, script.Source("in", inbox), script.Sink("out", engine.Each(func(temp float64) error {
		results <- temp
		return nil
	})))
	stop := make(chan struct{})
	ended := make(chan error)
	go func() { ended <- job.Run(t.Context(), engine.StopOn(stop), engine.Checkpoint(t.TempDir())) }()
	receipt, err := inbox.Submit(t.Context(), reading{"a", 21})
	require.NoError(t, err)
	require.NoError(t, receipt.Wait(t.Context()))
	assert.Equal(t, 21.0, <-results)
	close(stop)
	assert.NoError(t, <-ended)
}

func TestAProgramLearnsWhyItsScriptEnded(t *testing.T) {
	const body = `
if sys.argv[1] == "exit":
    sys.exit(4)
if sys.argv[1] == "sleep":
    time.sleep(600)
(env.add_source(lent.source("typo")) if sys.argv[1] == "typo" else numbers).map(lambda n: n / 0).print()
env.execute()
`
	for mode, check := range map[string]func(*testing.T, error){
		"exit":  func(t *testing.T, err error) { assert.Equal(t, &script.ExitError{Status: 4}, err) },
		"sleep": func(t *testing.T, err error) { assert.ErrorIs(t, err, context.DeadlineExceeded) },
		"raise": func(t *testing.T, err error) { assert.ErrorAs(t, err, new(*aggregate.Error)) },
		"typo": func(t *testing.T, err error) {
			assert.ErrorContains(t, err, `source "typo", which a Go program must lend it with script.Source; it lends ["in"]`)
		},
	} {
		t.Run(mode, func(t *testing.T) {
			inbox := engine.NewInbox[reading](1)
			job := embedded(t, body, script.Args(mode), script.Source("in", inbox))
			ctx := t.Context()
			if mode == "sleep" {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, time.Second)
				defer cancel()
			}
			check(t, job.Run(ctx))
			assert.ErrorIs(t, inbox.Ready(t.Context()), engine.ErrEnded)
		})
	}
}
