package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/internal/operator/sinks/outputs"
	"github.com/transom/transom/internal/run"
)

// jobFlags are those that run and sql share.
type jobFlags struct {
	Time        string        `group:"Time" placeholder:"COL" help:"Column of event times: timestamps, text or epoch numbers."`
	OutOfOrder  time.Duration `group:"Time" placeholder:"D" help:"How far a row may be behind the greatest time before it."`
	Unsorted    bool          `group:"Time" help:"Hold every window until the input ends, so that no row is late."`
	IdleTimeout time.Duration `group:"Time" placeholder:"D" help:"Let time go on when a live input is silent for this long."`
	MaxAhead    time.Duration `group:"Time" placeholder:"D" help:"Treat a time this far ahead of the clock as a bad row."`
	inputFlags
	Follow bool `group:"Input" help:"Keep reading files as they grow."`

	Output       string `group:"Output" short:"o" placeholder:"FILE" help:"Write results here, in the format of the extension, or to kafka://host:port/topic."`
	OutputFormat string `group:"Output" placeholder:"NAME" help:"Override the results' format: csv, tsv, jsonl, json, parquet, arrow or table."`
	Rejected     string `group:"Output" placeholder:"FILE" help:"Write bad rows here with the reason, and go on."`
	RawText      bool   `group:"Output" help:"In CSV, do not guard text that a spreadsheet would run as a formula."`
	Plot         bool   `group:"Output" help:"On a terminal, chart each key's results over time."`

	faultFlags
	loadFlags
	Reload bool `group:"Python" help:"At SIGHUP, load the Python files again and go on with the state."`

	speedFlags
}

type speedFlags struct {
	Parallelism *int   `group:"Speed" placeholder:"N" help:"Spread keys over N shards and workers (default: by the machine and the load)."`
	BatchSize   *int   `group:"Speed" placeholder:"N" help:"Most rows that travel together."`
	Explain     bool   `group:"Speed" help:"Print the plan, with what is fused and compiled and why the rest is not, and run nothing."`
	Profile     bool   `group:"Speed" help:"Say where the time went."`
	Metrics     string `group:"Speed" placeholder:"ADDR" help:"Serve Prometheus metrics at PORT on the loopback, or at HOST:PORT."`
}

func (f speedFlags) checkSpeed() error {
	if f.BatchSize != nil && *f.BatchSize < 1 || f.Parallelism != nil && *f.Parallelism < 1 {
		return usage("--batch-size and --parallelism must be at least 1")
	}
	return nil
}

func (f speedFlags) speedOptions() (options []engine.RunOption) {
	if f.BatchSize != nil {
		options = append(options, engine.BatchSize(*f.BatchSize))
	}
	if f.Parallelism != nil {
		options = append(options, engine.Parallelism(*f.Parallelism))
	}
	return options
}

// A job gathers what a command needs to run its pipeline.
type job struct {
	jobFlags
	console     *console
	given       givenFlags
	host        *aggregate.Host
	py          *bridge.Python
	fileOptions []file.Option
	timeOptions []engine.TimeOption
	outputs     []string
	topics      []topicInput
	// endless is set if an input has no end.
	endless bool

	readsFiles, writesDelimited bool
	// kept counts the outputs that are of use even if nobody reads standard output.
	kept int
}

func (f jobFlags) newJob(console *console, given givenFlags) (*job, error) {
	j := &job{jobFlags: f, console: console, given: given, host: aggregate.NewHost(), py: f.python(), endless: f.Follow}
	j.host.Logger = given.logger
	if f.OutOfOrder < 0 || f.IdleTimeout < 0 || f.MaxAhead < 0 {
		return nil, usage("--out-of-order, --idle-timeout and --max-ahead cannot be negative")
	}
	if err := f.checkSpeed(); err != nil {
		return nil, err
	}
	options, err := f.options()
	if err != nil {
		return nil, err
	}
	j.fileOptions = appendIf(options, f.Follow, file.Follow())
	zone, unit, err := f.times()
	if err != nil {
		return nil, err
	}
	j.timeOptions = []engine.TimeOption{
		engine.OutOfOrder(f.OutOfOrder), engine.IdleTimeout(f.IdleTimeout), engine.MaxAhead(f.MaxAhead), engine.TimeZone(zone), engine.TimeFormat(f.TimeFormat),
	}
	j.timeOptions = appendIf(j.timeOptions, unit != 0, engine.TimeUnit(unit))
	j.timeOptions = appendIf(j.timeOptions, f.Unsorted, engine.Unsorted())
	return j, nil
}

func (j *job) source(paths ...string) (engine.Source, error) {
	var sources []engine.Source
	for _, path := range paths {
		source, err := j.oneSource(path)
		if err != nil {
			return nil, err
		}
		sources = append(sources, source)
	}
	if j.endless && j.Unsorted {
		return nil, usage("--unsorted waits for the end of the input, and with --follow or a topic there is none")
	}
	return engine.Merge(sources...), nil
}

func (j *job) oneSource(path string) (engine.Source, error) {
	if isTopic(path) {
		return j.topicSource(path)
	}
	j.readsFiles = true
	return file.Source(path, append(slices.Clip(j.fileOptions), file.Progress(j.console.meter()))...), nil
}

// delimitedName matches a format, or the name of a file, that is CSV or TSV.
var delimitedName = regexp.MustCompile(`(?i)^(csv|tsv)$|\.(csv|tsv|tab)(\.(gz|gzip|zst|zstd))?$`)

// sink writes in the format of the path's extension.
func (j *job) sink(flag, path string) (engine.Sink, error) { return j.sinkInFormat(flag, path, "") }

// sinkInFormat refuses a file that another output already has.
func (j *job) sinkInFormat(flag, path, format string) (engine.Sink, error) {
	if !slices.Contains([]string{"-", "/dev/stdout", "/dev/fd/1", os.DevNull}, path) {
		j.kept++
	}
	if isTopic(path) {
		return j.topicSink(flag, path)
	}
	options := appendIf(nil, format != "", file.Format(format))
	if delimitedName.MatchString(cmp.Or(format, path)) {
		options = appendIf(options, j.RawText, file.RawText())
		j.writesDelimited = true
	}
	if err := file.CheckSink(path, options...); err != nil {
		return nil, usage("%s: %w", flag, err)
	}
	whole, _ := filepath.Abs(path) // It fails only with no working folder.
	if slices.Contains(j.outputs, whole) && path != os.DevNull {
		return nil, usage("%s: two outputs would write to %s; give each its own file", flag, path)
	}
	j.outputs = append(j.outputs, whole)
	if path == "-" && j.console.showsResults {
		return file.Writer(j.console.above(os.Stdout), append([]file.Option{file.Format("table")}, options...)...), nil
	}
	return file.Sink(path, options...), nil
}

// runOptions are those that follow from the flags alone.
func (j *job) runOptions(ctx context.Context) ([]engine.RunOption, error) {
	if err := j.checkNeedsCheckpoint(); err != nil {
		return nil, err
	}
	options, err := j.faultOptions(ctx, j.Rejected != "")
	if err != nil {
		return nil, err
	}
	options = append(options, j.speedOptions()...)
	return append(options, engine.Logger(j.host.Logger)), nil
}

// run writes results, runs the other outputs with them, and ends with the summary.
func (j *job) run(ctx context.Context, results engine.Stream, keys int, others ...engine.Job) error {
	sink, err := j.sinkInFormat("-o", cmp.Or(j.Output, "-"), j.OutputFormat)
	if err != nil {
		return err
	}
	chart := &plot{keyColumns: keys}
	switch {
	case j.topics != nil || isTopic(j.Output):
		j.given.warn("with a topic", "plot")
	case !j.console.isTerminal:
		j.given.warn("when standard error is not a terminal", "plot")
	case j.Plot:
		sink = plotted{sink, chart}
	}
	whole := results.Named(j.Name).To(sink).And(others...)
	if j.Explain {
		return j.explain(ctx, whole)
	}
	var monitor engine.Monitor
	options, err := j.runOptions(ctx)
	if err != nil {
		return err
	}
	options = append(options, engine.Watch(&monitor), engine.OnHost(j.host))
	// A signal stops a job that can resume, or that has no other end, and cancels any other.
	interrupted := ctx
	if j.Checkpoint != "" || j.endless {
		options = append(options, engine.StopOn(ctx.Done()))
		ctx = run.Impatient(context.WithoutCancel(ctx))
	}
	if j.Rejected != "" {
		rejected, err := j.sink("--rejected", j.Rejected)
		if err != nil {
			return err
		}
		options = append(options, engine.RejectTo(rejected))
	}
	if j.Metrics != "" {
		stop, err := serveMetrics(j.Metrics, &monitor, j.host.Logger)
		if err != nil {
			return err
		}
		defer stop()
	}
	if j.Reload {
		defer j.reloadOnHangUp(ctx)()
	}
	j.warnOfOutputs()
	began := time.Now()
	hideProgress := j.console.showProgress(&monitor)
	err = whole.Run(j.withSpelling(ctx), options...)
	hideProgress()
	switch {
	case errors.Is(err, outputs.ErrReaderGone) && j.kept == 0:
		return errReadEnough
	case errors.Is(err, outputs.ErrReaderGone):
		return fmt.Errorf("%w; the run has ended early, so no output is complete", err)
	case err != nil:
		return err
	}
	stats := monitor.Stats()
	if chart.lines == nil && stats.Out > 0 {
		j.given.warn("when no result holds a number", "plot")
	}
	chart.draw(os.Stderr)
	ended := ending{stats: stats, took: time.Since(began), checkpoint: j.Checkpoint, wasStopped: interrupted.Err() != nil}
	ended.print(j.Profile, j.lateAdvice(stats))
	return nil
}

func (j *job) lateAdvice(stats engine.Stats) string {
	if stats.Late == 0 || stats.Disorder <= j.OutOfOrder {
		return ""
	}
	advice := fmt.Sprintf("; --out-of-order %s would have kept them all", stats.Disorder)
	if !j.endless {
		advice += ", as would --unsorted"
	}
	return advice
}
