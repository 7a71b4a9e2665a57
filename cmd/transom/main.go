// Command transom runs windowed aggregates and SQL over files, with functions written in Python.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	_ "time/tzdata" // Named zones work on machines without a zone database.

	"github.com/alecthomas/kong"

	"github.com/transom/transom/bridge/script"
	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/terminal"
)

// The exit statuses.
const (
	exitFailed = 1
	exitUsage  = 2
)

type commands struct {
	Run        runCommand        `cmd:"" help:"Aggregate rows in windows."`
	SQL        sqlCommand        `cmd:"" name:"sql" help:"Run a query in Flink's SQL."`
	Job        scriptCommand     `cmd:"" help:"Run a whole PyFlink job, as it is."`
	Check      checkCommand      `cmd:"" help:"Test an aggregate's laws on your own rows."`
	Inspect    inspectCommand    `cmd:"" help:"Show what a checkpoint folder holds."`
	New        newCommand        `cmd:"" help:"Write a starter aggregate with a test."`
	Doctor     doctorCommand     `cmd:"" help:"Say which Python will be used and what it lacks."`
	Setup      setupCommand      `cmd:"" help:"Prepare the Python environment now, as when an image is built."`
	Completion completionCommand `cmd:"" help:"Print a completion script for a shell."`
	Version    kong.VersionFlag  `help:"Print the version."`
}

const description = `Windowed aggregates over files and streams, with PyFlink-style Python functions.

  transom job job.py
  transom run readings.csv --key sensor --time ts --window tumbling:5s --agg 'avg=average.py:Average(temp)'
  transom sql 'SELECT sensor, MAX(temp) FROM t GROUP BY sensor' --table t=readings.csv`

// A usageError is a mistake on the command line.
type usageError struct{ error }

func usage(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// errReported ends the command with a failure that it has already described.
var errReported = errors.New("reported")

// errReadEnough ends the command quietly, when the reader of its only output wants no more.
var errReadEnough = errors.New("the reader has read enough")

func main() {
	setting.NameFlags()
	parser := kong.Must(&commands{}, kong.Name("transom"), kong.Description(description), kong.Vars{"version": "transom " + version()},
		durationFlags(), kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 120}))
	if len(os.Args) == 1 {
		os.Args = append(os.Args, "--help")
		parser.Stdout = os.Stderr
		parser.Exit = func(int) { os.Exit(exitUsage) }
	}
	parsed, err := parser.Parse(os.Args[1:])
	if err != nil {
		os.Exit(report(usageError{err}))
	}
	paceCollector(slices.ContainsFunc(os.Args, func(arg string) bool { return strings.Contains(arg, kafkaScheme) }))
	console := newConsole()
	given := newGivenFlags(parsed, slog.New(console))
	parsed.BindTo(interruptible(), (*context.Context)(nil))
	os.Exit(report(parsed.Run(console, given)))
}

// interruptible returns a context that ends at the first SIGINT or SIGTERM. A second ends the process.
func interruptible() context.Context {
	// With a listener, a closed pipe is an error from a write, and the run ends tidily.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx
}

func report(err error) int {
	if err == nil || errors.Is(err, errReadEnough) {
		return 0
	}
	if errors.Is(err, errReported) {
		return exitFailed
	}
	if exit, ok := errors.AsType[*script.ExitError](err); ok {
		return exit.Status
	}
	fmt.Fprintln(os.Stderr, "transom:", terminal.EscapeLines(err.Error()))
	if _, ok := errors.AsType[usageError](err); ok {
		return exitUsage
	}
	return exitFailed
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
