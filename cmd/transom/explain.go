package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/terminal"
)

func (j *job) explain(ctx context.Context, job engine.Job) error {
	options := []engine.RunOption{engine.Logger(j.host.Logger), engine.OnHost(j.host)}
	if j.Parallelism != nil {
		options = append(options, engine.Parallelism(*j.Parallelism))
	}
	plan, err := job.Examine(ctx, options...)
	if err != nil {
		return err
	}
	fmt.Print(terminal.EscapeLines(plan))
	return nil
}

// glance is peek for --explain. It takes nothing from a stream and asks no broker, and has no schema if it would have to.
func (j *job) glance(ctx context.Context, source engine.Source, inputs []string) *arrow.Schema {
	isStream := func(path string) bool {
		info, err := os.Stat(path)
		return path == "-" || isTopic(path) || err == nil && !info.Mode().IsRegular() && !info.IsDir()
	}
	if j.Follow || slices.ContainsFunc(inputs, isStream) {
		return nil
	}
	schema, _, _ := engine.Peek(ctx, source, engine.Logger(j.host.Logger)) // The process ends with the file open, and a run reports any fault.
	return schema
}
