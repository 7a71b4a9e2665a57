package main

import (
	"context"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
)

// windowOnlyFlags have no meaning beside --process.
var windowOnlyFlags = []string{"window", "agg", "reduce", "window-fn", "offset", "trigger", "purge", "lateness", "timing", "late"}

// process is Run for a job that has a process function in place of a window.
func (c *runCommand) process(ctx context.Context, j *job, parsed *kong.Context) error {
	for _, flag := range j.given.flags {
		if slices.Contains(windowOnlyFlags, flag.Name) {
			return usage("--process takes the place of a window, so it cannot be given with --%s", flag.Name)
		}
	}
	if err := c.checkKeysAndTimes(); err != nil {
		return err
	}
	if c.keys() == 0 {
		return usage("--process keeps state and timers for each key; give --key COL or --key-fn F")
	}
	function, err := parsePythonCall("--process", c.Process)
	if err != nil {
		return err
	}
	if len(function.columns) > 0 {
		return usage("--process takes no columns: it gets whole rows")
	}
	value, err := c.option()
	if err != nil {
		return err
	}
	stream, err := c.rows(ctx, j, parsed, j.py, value)
	if err != nil {
		return err
	}
	processed := stream.Process(j.py.Process(function.function, append(function.options(), c.afterMaps(value))...), engine.AsResults())
	others, err := c.sideOutputs(j, processed.SideOutput)
	if err != nil {
		return err
	}
	j.warnOfInputs(c.Time != "" || c.TimeFn != nil, true)
	calls := slices.Concat([]string{c.Process}, c.Map, c.Filter, c.FlatMap, c.KeyFn, c.TimeFn)
	return adviseNaming(j.run(ctx, processed.Stream, c.keys(), others...), calls...)
}

// afterMaps returns the option for a function that follows the row functions. --value describes the input's rows, which a map replaces.
func (c *runCommand) afterMaps(value bridge.FunctionOption) bridge.FunctionOption {
	if len(c.Map)+len(c.FlatMap) > 0 {
		return bridge.Value("")
	}
	return value
}
