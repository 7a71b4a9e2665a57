package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/transom/transom/bridge/script"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/engine/kafka"
	"github.com/transom/transom/internal/operator/sinks/outputs"
	"github.com/transom/transom/internal/run"
	"github.com/transom/transom/internal/terminal"
)

type scriptCommand struct {
	Script []string `arg:"" passthrough:"partial" help:"The Python file, and then its own arguments. Transom's flags go before it."`

	Rejected string `group:"Output" placeholder:"FILE" help:"Write bad rows here, or to kafka://host:port/topic, with the reason, and go on."`
	faultFlags
	loadFlags
	speedFlags

	hasStoppedJob atomic.Bool
}

func (*scriptCommand) Help() string {
	return `Examples:

  transom job job.py --input orders.log
  transom job --explain job.py
  transom job --checkpoint state --parallelism 2 job.py`
}

func (c *scriptCommand) Run(interrupted context.Context, given givenFlags) error {
	if err := c.checkSpeed(); err != nil {
		return err
	}
	if _, err := c.rejectOptions(1); err != nil {
		return usage("--rejected: %w", err)
	}
	given.warn("on a script, whose state is named by uid and which runs whole", "name", "load")
	options, err := c.faultOptions(interrupted, c.Rejected != "")
	if err != nil {
		return err
	}
	options = append(append(options, c.speedOptions()...), engine.Logger(given.logger))
	whole := script.New(c.python(), c.Script[0], script.Args(c.Script[1:]...), script.Stdio(os.Stdin, os.Stdout, os.Stderr),
		script.EachJob(func(ctx context.Context, job script.Job) error { return c.runJob(ctx, interrupted, job, given.logger) }))
	if c.Explain {
		plans, err := whole.Examine(interrupted, options...)
		fmt.Print(terminal.EscapeLines(plans))
		if plans == "" && err == nil {
			given.logger.Warn("the script has executed no job")
		}
		return err
	}
	err = whole.Run(run.Impatient(context.WithoutCancel(interrupted)), append(options, engine.StopOn(interrupted.Done()))...)
	if err == nil && !c.hasStoppedJob.Load() {
		return context.Cause(interrupted) // It may have cut the script's own work short.
	}
	return err
}

func (c *scriptCommand) runJob(ctx, interrupted context.Context, job script.Job, logger *slog.Logger) error {
	var monitor engine.Monitor
	options, _ := c.rejectOptions(job.Number) // Run has checked the flag.
	options = append(options, engine.Watch(&monitor))
	// A signal stops a job that can resume, or that has no other end, and cancels any other.
	if job.Checkpoint == "" && !job.Endless {
		var cancel context.CancelCauseFunc
		ctx, cancel = context.WithCancelCause(ctx)
		defer cancel(nil)
		defer context.AfterFunc(interrupted, func() { cancel(context.Cause(interrupted)) })()
		options = append(options, engine.StopOn(nil))
	}
	if c.Metrics != "" {
		stop, err := serveMetrics(c.Metrics, &monitor, logger)
		if err != nil {
			return err
		}
		defer stop()
	}
	began := time.Now()
	err := job.Run(ctx, options...)
	switch {
	case errors.Is(err, outputs.ErrReaderGone) && job.OnlyPrints:
		return errReadEnough
	case err != nil:
		return err
	}
	ended := ending{stats: monitor.Stats(), took: time.Since(began), checkpoint: job.Checkpoint, wasStopped: interrupted.Err() != nil}
	if ended.wasStopped {
		c.hasStoppedJob.Store(true)
	}
	advice := ""
	if job.Outputs > 1 {
		advice = fmt.Sprintf("; those are the results of the first of %d outputs", job.Outputs)
	}
	if ended.stats.Late > 0 && ended.stats.Disorder > 0 {
		advice += fmt.Sprintf("; rows were up to %s out of order", ended.stats.Disorder)
	}
	ended.print(c.Profile, advice)
	return nil
}

func (c *scriptCommand) rejectOptions(job int) ([]engine.RunOption, error) {
	switch {
	case c.Rejected == "":
		return nil, nil
	case !isTopic(c.Rejected):
		return []engine.RunOption{engine.RejectTo(file.Sink(numbered(c.Rejected, job)))}, file.CheckSink(c.Rejected)
	}
	address, err := kafka.ParseAddress(c.Rejected)
	if err != nil {
		return nil, err
	}
	sink, err := address.Sink()
	return []engine.RunOption{engine.RejectTo(sink)}, err
}

// numbered gives each job after the first a file of its own, as bad-2.csv for bad.csv.
func numbered(path string, job int) string {
	folder, name := filepath.Split(path)
	stem, extension, hasExtension := strings.Cut(name, ".")
	if job == 1 || !hasExtension {
		return path
	}
	return fmt.Sprintf("%s%s-%d.%s", folder, stem, job, extension)
}
