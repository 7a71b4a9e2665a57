package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/laws"
	"github.com/transom/transom/internal/terminal"
)

type checkCommand struct {
	Function string   `arg:"" help:"file.py:Class or file.py:Class(COL,...)."`
	Inputs   []string `arg:"" name:"input" help:"The rows to try it on."`
	Rows     int      `default:"2000" help:"How many rows to read."`
	inputFlags
	loadFlags
	valueFlag
}

func (*checkCommand) Help() string {
	return `Each broken law is shown with the smallest input found that breaks it. Exit status 1 means that one is.

  transom check 'average.py:Average(temp)' readings.csv`
}

func (c *checkCommand) Run(ctx context.Context, given givenFlags) error {
	value, err := c.option()
	if err != nil {
		return err
	}
	spec, err := parseAggregate("FUNCTION", c.Function, c.python().Aggregate, value)
	if err != nil {
		return err
	}
	host := aggregate.NewHost(spec.Function())
	host.Logger = given.logger
	c.warnOfUnused(given)
	rows, err := c.sample(ctx, host.Logger, spec.Columns() == nil)
	if err != nil {
		return err
	}
	findings, err := laws.Check(c.withSpelling(ctx), host, spec, rows)
	if err = errors.Join(err, host.Close()); err != nil {
		return adviseNaming(err, c.Function)
	}
	fmt.Printf("%s on %d rows\n", terminal.Escape(c.Function), rows.NumRows())
	for _, finding := range findings {
		fmt.Println(terminal.EscapeLines(finding.String()))
		if finding.Broken {
			err = errReported
		}
	}
	return err
}

func (c *checkCommand) sample(ctx context.Context, logger *slog.Logger, wholeRow bool) (arrow.Record, error) {
	options, err := c.options()
	if err != nil {
		return nil, err
	}
	if c.Rows < 1 {
		return nil, usage("--rows must be at least 1")
	}
	var records []arrow.Record
	left := int64(c.Rows)
	enough := errors.New("enough rows")
	rows := engine.From(sourceOf(c.Inputs, options))
	if wholeRow {
		rows = rows.Select() // The columns of folders are no part of it.
	}
	err = rows.To(engine.EachRecord(func(record arrow.Record) error {
		records = append(records, record.NewSlice(0, min(left, record.NumRows())))
		left -= record.NumRows()
		if left <= 0 {
			return enough
		}
		return nil
	})).Run(ctx, engine.Logger(logger))
	if err != nil && !errors.Is(err, enough) {
		return nil, err
	}
	if records == nil {
		return nil, errors.New("the input has no rows to try the aggregate on")
	}
	return columns.ConcatenateRecords(records)
}
