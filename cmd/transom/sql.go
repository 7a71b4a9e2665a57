package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/sql"
	"github.com/transom/transom/internal/terminal"
)

type sqlCommand struct {
	Query         string        `arg:"" help:"A SELECT, or EXPLAIN SELECT."`
	Table         []string      `group:"Query" required:"" placeholder:"NAME=INPUT" sep:"none" help:"Name a file, folder, pattern, kafka://host:port/topic, or - for standard input. Repeat a name to add files."`
	UDF           []string      `group:"Query" name:"udf" placeholder:"NAME=file.py:Class" sep:"none" help:"Name a Python aggregate or scalar function."`
	Changelog     bool          `group:"Query" help:"Print every change, with a first column op, in place of the final table."`
	Upsert        bool          `group:"Query" help:"Print the changelog without its -U rows."`
	StateTTL      time.Duration `group:"Query" name:"state-ttl" placeholder:"D" help:"Forget a GROUP BY key that has had no row for this long."`
	LocalTimeZone string        `group:"Query" placeholder:"ZONE" help:"Zone in which the query shows times and starts days (default UTC). It is also the default of --time-zone."`
	jobFlags
}

func (*sqlCommand) Help() string {
	return `Examples:

  transom sql 'SELECT id, avgTemp(temp) AS mean FROM t GROUP BY id' --table t=readings.csv --udf avgTemp=udafs.py:AvgTemp
  transom sql "SELECT id, window_end, MAX(temp) AS high
               FROM TABLE(TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' MINUTE))
               GROUP BY id, window_start, window_end" --table t=readings.csv --time ts`
}

func (c *sqlCommand) Run(ctx context.Context, console *console, given givenFlags) (err error) {
	c.TimeZone = cmp.Or(c.TimeZone, c.LocalTimeZone)
	j, err := c.newJob(console, given)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, j.host.Close()) }()
	table, err := c.query(ctx, j)
	if err != nil {
		return err
	}
	plan, mistake := table.Explain()
	if mistake == nil {
		c.warnOfUnused(j, plan)
	}
	switch {
	case table.IsExplain() && mistake != nil:
		return mistake
	case table.IsExplain():
		const explaining = "with EXPLAIN, which runs nothing"
		given.warnOfGroups(explaining, "Output", "Faults", "Speed")
		given.warn(explaining, "changelog", "upsert")
		fmt.Print(terminal.EscapeLines(plan))
		return nil
	case c.Upsert:
		return j.run(ctx, table.UpsertStream(), -1)
	case c.Changelog:
		return j.run(ctx, table.RetractStream(), -1)
	case j.endless && table.Updates():
		return usage("the input never ends, so this query has no final table; add --changelog")
	default:
		return j.run(ctx, table.Final(), -1)
	}
}

func (c *sqlCommand) setZone(catalog *sql.Catalog) error {
	if c.LocalTimeZone != "" {
		local, err := loadZone(c.LocalTimeZone)
		if err != nil {
			return err
		}
		catalog.LocalTimeZone(local)
	}
	input, err := loadZone(c.TimeZone)
	catalog.InputTimeZone(input)
	return err
}

func (c *sqlCommand) addTables(catalog *sql.Catalog, j *job) error {
	inputs := map[string][]string{}
	for _, table := range c.Table {
		name, input, ok := strings.Cut(table, "=")
		if !ok || name == "" || input == "" {
			return usage("--table: write %q as NAME=INPUT, such as t=readings.csv", table)
		}
		inputs[name] = append(inputs[name], input)
	}
	for name, paths := range inputs {
		source, err := j.source(paths...)
		if err != nil {
			return err
		}
		rows := engine.From(source)
		if c.Time != "" {
			rows = rows.EventTime(c.Time, j.timeOptions...)
		}
		catalog.Table(name, rows)
	}
	return nil
}

func (c *sqlCommand) functions() (functions []call, err error) {
	for _, udf := range c.UDF {
		function, err := parsePythonCall("--udf", udf)
		if err == nil && (function.name == "" || len(function.columns) > 0) {
			err = usage("--udf: write %q as NAME=file.py:Class or NAME=file.py:Class(size=5); the query gives its columns", udf)
		}
		if err != nil {
			return nil, err
		}
		functions = append(functions, function)
	}
	return functions, nil
}

// query asks Python which of the functions are aggregates. For --explain, those that do not load are what the query needs.
func (c *sqlCommand) query(ctx context.Context, j *job) (sql.Table, error) {
	catalog, err := c.catalog(j)
	if err != nil {
		return sql.Table{}, err
	}
	functions, err := c.functions()
	if err != nil {
		return sql.Table{}, err
	}
	py := j.py
	for _, f := range functions {
		j.host.Functions = append(j.host.Functions, py.Func(f.function, f.options()...).Function())
	}
	areAggregates := make([]bool, len(functions))
	var unloaded []int
	for i, f := range functions {
		areAggregates[i], err = py.IsAggregate(ctx, j.host, f.function)
		if err != nil && (!j.Explain || len(unloaded) == mostGuesses) {
			return sql.Table{}, err
		}
		if err != nil {
			unloaded = append(unloaded, i)
		}
	}
	for guess := 0; ; guess++ {
		for bit, i := range unloaded {
			areAggregates[i] = guess>>bit&1 == 1
		}
		register(catalog, py, functions, areAggregates)
		table := catalog.Query(c.Query)
		if guess+1 == 1<<len(unloaded) || table.Err() == nil {
			return table, nil
		}
		if catalog, err = c.catalog(j); err != nil {
			return sql.Table{}, err
		}
	}
}

// mostGuesses bounds the functions whose kinds are tried in every combination.
const mostGuesses = 10

func (c *sqlCommand) catalog(j *job) (*sql.Catalog, error) {
	catalog := sql.NewCatalog().StateTTL(c.StateTTL)
	if err := c.setZone(catalog); err != nil {
		return nil, err
	}
	return catalog, c.addTables(catalog, j)
}

func register(catalog *sql.Catalog, py *bridge.Python, functions []call, areAggregates []bool) {
	for i, f := range functions {
		if areAggregates[i] {
			catalog.Aggregate(f.name, py.Aggregate(f.function, f.options()...))
		} else {
			catalog.Function(f.name, py.Func(f.function, f.options(bridge.Value("arguments"))...))
		}
	}
}
