// Package script runs a whole PyFlink DataStream job as it is written, with no JVM.
//
//	job := script.New(bridge.New(bridge.ManagedEnv()), "job.py",
//		script.Source("orders", inbox),
//		script.Sink("totals", engine.Each(store)),
//	)
//	err := job.Run(ctx, engine.Checkpoint("state"))
//
// The script runs in a process of its own, and each job that it executes runs in this one. [Source], [Sink] and
// [Aggregate] lend it parts that are written in Go, which it names through the Python module transom.lent.
//
// It is apart from package bridge since it links the connectors for files, Kafka and S3.
package script

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/bridge/internal/process"
	"github.com/transom/transom/bridge/internal/scriptplan"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
)

// A Script describes a run of a Python file. It holds no process.
type Script struct {
	python *bridge.Python
	path   string
	args   []string
	stdio  process.Stdio
	loans  scriptplan.Loans
	runJob func(context.Context, Job) error
}

// An Option configures a [Script].
type Option func(*Script)

// New describes a script, which is looked for in the Python's bridge.FS and then on disk.
func New(python *bridge.Python, path string, options ...Option) *Script {
	s := &Script{
		python: python, path: path, stdio: process.Stdio{Out: os.Stdout, Err: os.Stderr},
		loans:  scriptplan.Loans{Sources: map[string]engine.Source{}, Sinks: map[string]engine.Sink{}, Aggregates: map[string]aggregate.Spec{}},
		runJob: func(ctx context.Context, job Job) error { return job.Run(ctx) },
	}
	for _, option := range options {
		option(s)
	}
	return s
}

// Args gives the script its command line.
func Args(args ...string) Option {
	return func(s *Script) { s.args = append(s.args, args...) }
}

// Stdio replaces the script's standard streams, which are otherwise no input and the program's own outputs. A nil one
// is the null device. stdout also gets the lines of print sinks, and what the functions print.
func Stdio(stdin io.Reader, stdout, stderr io.Writer) Option {
	return func(s *Script) { s.stdio = process.Stdio{In: stdin, Out: stdout, Err: stderr} }
}

// Source lends a source, for lent.source(name). A row of several columns arrives as a named Row.
func Source(name string, source engine.Source) Option {
	return func(s *Script) { s.loans.Sources[name] = source }
}

// Sink lends a sink, for lent.sink(name). A stream that is declared as a Row or a tuple gives it a typed column for each field.
func Sink(name string, sink engine.Sink) Option {
	return func(s *Script) { s.loans.Sinks[name] = sink }
}

// Aggregate lends an aggregate, for lent.aggregate(name). It takes the stream's values, or the fields of them that its On names.
func Aggregate(name string, spec aggregate.Spec) Option {
	return func(s *Script) { s.loans.Aggregates[name] = spec }
}

// EachJob has a function run each job, so that it can add options such as engine.Watch. Jobs may overlap.
func EachJob(run func(ctx context.Context, job Job) error) Option {
	return func(s *Script) { s.runJob = run }
}

// Run runs the script, and waits for it and its jobs. No process outlives it.
//
// The options apply to each job, and override the script's settings. Give those that two jobs cannot share, such as a file for
// engine.RejectTo, through [EachJob]. The second that takes checkpoints keeps them under
// job-2 in their location, and so on. If ctx ends, or engine.StopOn stops the jobs, the script gets a KeyboardInterrupt.
//
// The error is that of a job whose failure the script has not caught, or lists the calls that are not supported, or is an
// [*ExitError].
func (s *Script) Run(ctx context.Context, options ...engine.RunOption) error {
	return s.newSession(options, false).run(ctx)
}

// Examine runs the script but none of its jobs, and returns what engine.Job.Examine says of each. They seem to the script to
// finish with no results. The error lists all its calls that are not supported.
func (s *Script) Examine(ctx context.Context, options ...engine.RunOption) (string, error) {
	session := s.newSession(options, true)
	err := session.run(ctx)
	var plans []string
	for _, job := range session.jobs {
		if job.explanation != "" {
			plans = append(plans, job.explanation)
		}
	}
	return strings.Join(plans, "\n"), err
}

// An ExitError is that of a script that has ended with a status other than 0. It has written any traceback to standard error.
type ExitError struct{ Status int }

func (e *ExitError) Error() string {
	return fmt.Sprintf("the script has ended with the exit status %d", e.Status)
}
