package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/operator/windowing"
	"github.com/transom/transom/window"
)

type runCommand struct {
	Inputs []string `arg:"" name:"input" help:"Files, folders, patterns, kafka://host:port/topic, or - for standard input."`

	Key      []string      `group:"Window" placeholder:"COL[,COL]" sep:"none" help:"Key columns. Without a key, all rows share their windows."`
	Window   string        `group:"Window" placeholder:"SPEC" help:"tumbling:5s, sliding:10s/2s, cumulate:1h/10m, session:30s, session:@GAP_MS_COLUMN, count:100, count:100/10, day:ZONE, week:ZONE, month:ZONE or global."`
	Agg      []string      `group:"Window" placeholder:"NAME=FUNCTION" sep:"none" help:"file.py:Class, file.py:Class(COL,...), file.py:Class(COL,size=5), package.module:Class(COL,...), or a built-in such as sum(COL) or count()."`
	Reduce   []string      `group:"Window" placeholder:"NAME=F" sep:"none" help:"A Python function that combines two values into one."`
	WindowFn string        `group:"Window" placeholder:"F" help:"A window function, which gets the aggregate's result or else the window's rows."`
	Offset   time.Duration `group:"Window" placeholder:"D" help:"Shift the windows' starts. Write a negative one as --offset=-8h."`
	Trigger  string        `group:"Window" placeholder:"count:N|every:D|F" help:"Fire by this rule, or by a Python Trigger such as file.py:Class(size=5), in place of the window's own."`
	Purge    bool          `group:"Window" help:"Empty a window each time it fires."`
	Lateness time.Duration `group:"Window" placeholder:"D" help:"Keep a finished window this long, and fire it again for each row that joins."`
	Timing   bool          `group:"Window" help:"Add a column that says early, on_time or late."`
	Process  string        `group:"Window" placeholder:"F" help:"In place of a window, a KeyedProcessFunction such as file.py:Class. What it yields is the column result."`

	rowFunctions
	ProcessingTime bool `group:"Time" help:"Give each row the time at which it arrives."`
	jobFlags
	Late       string   `group:"Output" placeholder:"FILE" help:"Write the rows that came too late here."`
	SideOutput []string `group:"Output" placeholder:"TAG=FILE" sep:"none" help:"Write a side output of the window function or the process function."`
	valueFlag
}

func (*runCommand) Help() string {
	return `Examples:

  transom run readings.csv --key sensor --time ts --window tumbling:5s --agg 'avg=average.py:Average(temp)'
  transom run 'logs/*.csv.gz' --key user --time ts --window session:30m --agg 'n=count()' -o visits.parquet
  transom run events.log --map job.py:parse --time-fn job.py:Stamp --key-fn job.py:user \
      --window sliding:10m/1m --agg top=job.py:TopPages`
}

func (c *runCommand) Run(ctx context.Context, parsed *kong.Context, console *console, given givenFlags) error {
	j, err := c.newJob(console, given)
	if err != nil {
		return err
	}
	if c.Process != "" {
		return c.process(ctx, j, parsed)
	}
	if c.Window == "" {
		return usage("give a window, as in --window tumbling:5s, or a process function with --process F")
	}
	value, err := c.option()
	if err != nil {
		return err
	}
	py := j.py
	windowValue := c.afterMaps(value)
	assigner, options, err := c.window(py, windowValue)
	if err != nil {
		return err
	}
	compute, err := c.computation(py, windowValue)
	if err != nil {
		return err
	}
	stream, err := c.rows(ctx, j, parsed, py, value)
	if err != nil {
		return err
	}
	windowed := stream.WindowAll(assigner, options...)
	if c.keys() > 0 {
		windowed = stream.Window(assigner, options...)
	}
	results := compute(windowed)
	others, err := c.otherOutputs(j, results)
	if err != nil {
		return err
	}
	c.warnOfUnused(j, assigner)
	calls := slices.Concat(c.Agg, c.Reduce, []string{c.WindowFn}, c.Map, c.Filter, c.FlatMap, c.KeyFn, c.TimeFn)
	return adviseNaming(j.run(ctx, results.Stream, c.keys(), others...), calls...)
}

func (c *runCommand) window(py *bridge.Python, value bridge.FunctionOption) (window.Assigner, []engine.WindowOption, error) {
	assigner, err := parseWindow(c.Window, c.Offset)
	if err != nil {
		return nil, nil, err
	}
	trigger, err := parseTrigger(c.Trigger, c.Purge, py, value)
	if err != nil {
		return nil, nil, err
	}
	if err := (windowing.Window{Assigner: assigner, Trigger: trigger, Lateness: c.Lateness}).Check(); err != nil {
		return nil, nil, usageError{err}
	}
	if c.clocks() == 0 && (assigner.Kind().Timed() || strings.HasPrefix(c.Trigger, "every:")) {
		return nil, nil, usage("this window needs the rows' times; give --time COL, --time-fn F or --processing-time")
	}
	if err := c.checkKeysAndTimes(); err != nil {
		return nil, nil, err
	}
	return assigner, appendIf([]engine.WindowOption{engine.Trigger(trigger), engine.Lateness(c.Lateness)}, c.Timing, engine.WithTiming()), nil
}

func (c *runCommand) checkKeysAndTimes() error {
	switch {
	case c.clocks() > 1:
		return usage("give only one of --time, --time-fn and --processing-time")
	case len(c.KeyFn) > 1 || len(c.KeyFn) > 0 && len(c.Key) > 0:
		return usage("give either --key or one --key-fn")
	}
	return nil
}

// keys counts the key columns of the results.
func (c *runCommand) keys() int { return len(splitLists(c.Key...)) + len(c.KeyFn) }

// clocks counts the flags that give rows their times.
func (c *runCommand) clocks() int {
	count := len(c.TimeFn)
	if c.Time != "" {
		count++
	}
	if c.ProcessingTime {
		count++
	}
	return count
}

func (c *runCommand) computation(py *bridge.Python, value bridge.FunctionOption) (func(engine.WindowedStream) engine.Results, error) {
	var specs []aggregate.Spec
	for i, text := range append(c.Agg, c.Reduce...) {
		flag := "--agg"
		describe := py.Aggregate
		if i >= len(c.Agg) {
			flag = "--reduce"
			describe = py.Reduce
		}
		spec, err := parseAggregate(flag, text, describe, value)
		if err != nil {
			return nil, err
		}
		specs = append(specs, spec)
	}
	if c.WindowFn == "" {
		if specs == nil {
			return nil, usage("say what to compute, as in --agg 'n=count()' or --agg 'avg=file.py:Class(COL)'")
		}
		return func(w engine.WindowedStream) engine.Results { return w.Aggregate(specs...) }, nil
	}
	function, err := parsePythonCall("--window-fn", c.WindowFn)
	if err == nil && len(function.columns) > 0 {
		err = usage("--window-fn takes no columns: it gets the aggregate's result, or whole rows")
	}
	described := py.WindowFunction(function.function, appendIf(function.options(), specs == nil, value)...)
	return func(w engine.WindowedStream) engine.Results { return w.Process(described, specs...) }, err
}

func (c *runCommand) otherOutputs(j *job, results engine.Results) (others []engine.Job, err error) {
	if c.Late != "" {
		sink, err := j.sink("--late", c.Late)
		if err != nil {
			return nil, err
		}
		others = append(others, results.Late().To(sink))
	}
	sides, err := c.sideOutputs(j, results.SideOutput)
	return append(others, sides...), err
}

func (c *runCommand) sideOutputs(j *job, named func(tag string) engine.Stream) (others []engine.Job, err error) {
	for _, side := range c.SideOutput {
		tag, path, ok := strings.Cut(side, "=")
		if !ok || c.WindowFn == "" && c.Process == "" {
			return nil, usage("write --side-output as TAG=FILE, with a --window-fn or a --process that yields to that tag")
		}
		sink, err := j.sink("--side-output", path)
		if err != nil {
			return nil, err
		}
		others = append(others, named(tag).To(sink))
	}
	return others, nil
}
