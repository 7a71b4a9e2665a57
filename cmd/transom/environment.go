package main

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
)

type doctorCommand struct{ pythonFlags }

func (c *doctorCommand) Run(ctx context.Context) error {
	found, err := c.python().Inspect(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("transom   %s\npython    %s (%s)\n", version(), found.Executable, found.Version)
	if len(found.Missing) == 0 {
		fmt.Println("packages  it has all that the worker needs")
	} else {
		fmt.Printf("packages  it lacks %s\n", strings.Join(found.Missing, ", "))
	}
	switch {
	case found.Managed != "":
		fmt.Printf("managed   %s supplies what it lacks\n", found.Managed)
	case len(found.Missing)+len(c.Requirement)+len(c.Requirements) > 0:
		fmt.Println("managed   the first run, or 'transom setup', downloads what it lacks into your cache folder")
	}
	return nil
}

type setupCommand struct{ pythonFlags }

func (c *setupCommand) Run(ctx context.Context) error {
	if err := c.python().Prepare(ctx, slog.New(newConsole())); err != nil {
		return err
	}
	return (*doctorCommand)(c).Run(ctx)
}
