package main

import (
	"context"
	"slices"

	"github.com/alecthomas/kong"
	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/transform"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/operator/row"
	"github.com/transom/transom/internal/plan"
)

type rowFunctions struct {
	Map     []string `group:"Row functions, run in the order given" placeholder:"F" sep:"none" help:"Replace each row. F is file.py:name, with columns in brackets if it takes only some."`
	Filter  []string `group:"Row functions, run in the order given" placeholder:"F" sep:"none" help:"Keep the rows for which F is true."`
	FlatMap []string `group:"Row functions, run in the order given" placeholder:"F" sep:"none" help:"Replace each row with any number of rows."`
	KeyFn   []string `group:"Row functions, run in the order given" placeholder:"F" sep:"none" help:"Give each row's key."`
	TimeFn  []string `group:"Row functions, run in the order given" placeholder:"F" sep:"none" help:"Give each row's event time."`
}

// A rowStage is one flag that acts on rows.
type rowStage struct {
	flag  string
	apply func(engine.Stream) engine.Stream
	// columns is set for --key and --time.
	columns []string
}

func (s rowStage) replacesRows() bool { return s.flag == "map" || s.flag == "flat-map" }

// rows builds the pipeline up to its window. --key and --time read the rows as they are at the next
// map after them on the command line or, if the input lacks their columns, after every function.
// An input that shows no columns, such as an empty pipe, leaves them where a checkpoint has them.
func (c *runCommand) rows(ctx context.Context, j *job, parsed *kong.Context, py *bridge.Python, value bridge.FunctionOption) (engine.Stream, error) {
	stages, err := c.rowStages(j, parsed, py, value)
	if err != nil {
		return engine.Stream{}, err
	}
	source, err := j.source(c.Inputs...)
	if err != nil {
		return engine.Stream{}, err
	}
	var input *arrow.Schema
	var early []string
	firstMap := slices.IndexFunc(stages, rowStage.replacesRows)
	if firstMap > 0 && slices.ContainsFunc(stages[:firstMap], func(s rowStage) bool { return s.columns != nil }) {
		if j.Explain {
			input = j.glance(ctx, source, c.Inputs)
		} else if input, source, err = j.peek(ctx, source); err != nil {
			return engine.Stream{}, err
		}
		switch {
		case input == nil && j.Explain:
			j.host.Logger.Warn("the input's columns are not known yet; if it lacks those of --key or --time, that step follows the functions")
			early = []string{"key", "time"}
		case input == nil:
			early = flagsBeforeSavedMap(ctx, j.Checkpoint)
		}
	}
	stream := engine.From(source)
	var waiting, last []rowStage
	for i, s := range stages {
		switch {
		case s.columns != nil && i < firstMap && !hasColumns(input, s.columns) && !slices.Contains(early, s.flag):
			last = append(last, s)
		case s.columns != nil:
			waiting = append(waiting, s)
		case s.replacesRows():
			stream = applyAll(stream, append(waiting, s))
			waiting = nil
		default:
			stream = withSpareKey(s.apply(stream), waiting)
		}
	}
	stream = applyAll(stream, append(waiting, last...))
	if c.ProcessingTime {
		stream = stream.ProcessingTime()
	}
	return stream, nil
}

// withSpareKey lets a filter have keyed state, though the --key before it is still waiting for a map.
func withSpareKey(stream engine.Stream, waiting []rowStage) engine.Stream {
	key := slices.IndexFunc(waiting, func(s rowStage) bool { return s.flag == "key" })
	if key < 0 {
		return stream
	}
	return engine.Stream(plan.Handle(stream).WithSpareKey(row.KeyBy(waiting[key].columns)))
}

func applyAll(stream engine.Stream, stages []rowStage) engine.Stream {
	for _, s := range stages {
		stream = s.apply(stream)
	}
	return stream
}

// hasColumns does not count those of folders, since a map may make one of the same name.
func hasColumns(schema *arrow.Schema, names []string) bool {
	if schema == nil {
		return false
	}
	_, err := columns.FindAll(columns.SelectSchema(schema, columns.Without(schema, columns.IsOfFolder)), names)
	return err == nil
}

func (c *runCommand) rowStages(j *job, parsed *kong.Context, py *bridge.Python, value bridge.FunctionOption) (stages []rowStage, err error) {
	targets := map[string][]string{"map": c.Map, "filter": c.Filter, "flat-map": c.FlatMap, "key-fn": c.KeyFn, "time-fn": c.TimeFn}
	methods := map[string]func(engine.Stream, transform.Spec) engine.Stream{
		"map": engine.Stream.Map, "filter": engine.Stream.Filter, "flat-map": engine.Stream.FlatMap, "key-fn": engine.Stream.KeyByFunc,
		"time-fn": func(s engine.Stream, f transform.Spec) engine.Stream { return s.EventTimeFunc(f, j.timeOptions...) },
	}
	keys := splitLists(c.Key...)
	for _, step := range parsed.Path {
		if step.Flag == nil {
			continue
		}
		switch flag := step.Flag.Name; {
		case flag == "key" && keys != nil:
			stages = append(stages, rowStage{flag, func(s engine.Stream) engine.Stream { return s.KeyBy(keys...) }, keys})
		case flag == "time" && c.Time != "":
			stages = append(stages, rowStage{flag, func(s engine.Stream) engine.Stream { return s.EventTime(c.Time, j.timeOptions...) }, []string{c.Time}})
		case methods[flag] != nil:
			function, err := parsePythonCall("--"+flag, targets[flag][0])
			if err != nil {
				return nil, err
			}
			targets[flag] = targets[flag][1:]
			getsInputRows := !slices.ContainsFunc(stages, rowStage.replacesRows)
			spec := py.Func(function.function, appendIf(function.options(), getsInputRows, value)...)
			if len(function.columns) > 0 {
				spec = spec.On(function.columns...)
			}
			stages = append(stages, rowStage{flag: flag, apply: func(s engine.Stream) engine.Stream { return methods[flag](s, spec) }})
		}
	}
	return stages, nil
}
