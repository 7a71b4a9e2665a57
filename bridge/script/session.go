package script

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/transom/transom/bridge/internal/process"
	"github.com/transom/transom/bridge/internal/scripting"
	"github.com/transom/transom/bridge/internal/scriptplan"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/plan"
	"github.com/transom/transom/internal/run"
)

// exitPatience is how long an interrupted script has to end.
const exitPatience = 5 * time.Second

// A request is a message from the driver.
type request struct {
	Kind     string
	Job      int
	Plan     scriptplan.Plan
	Refusals []string
}

type message = map[string]any

// A session is one run of a script. Only the goroutine of run changes it.
type session struct {
	*Script
	runtime  scripting.Runtime
	options  []engine.RunOption
	given    run.Settings
	explains bool

	stdout *output
	logger *slog.Logger
	driver scripting.Launched
	// warm has the workers that have started beside the driver, until a job takes it.
	warm *aggregate.Host

	// seated has the latest job at each place for checkpoints.
	jobs, seated []*submitted
	running      int
	finished     chan *submitted
	// verdict is what the driver has said of its end.
	verdict error
}

func (s *Script) newSession(options []engine.RunOption, explains bool) *session {
	session := &session{
		Script: s, runtime: s.python.Func("").Runtime().(scripting.Runtime), options: options, explains: explains,
		given: run.Settings{Logger: slog.Default()}, finished: make(chan *submitted),
	}
	for _, option := range options {
		run.Option(option).Apply(&session.given)
	}
	return session
}

func (s *session) run(ctx context.Context) (err error) {
	if !s.explains {
		defer func() { s.abandonSources(err) }()
	}
	group, err := process.NewGroup()
	if err != nil {
		return err
	}
	defer closeInto(&err, group.Close)
	if s.stdout, err = openOutput(s.stdio.Out); err != nil {
		return err
	}
	defer closeInto(&err, s.stdout.Close)
	s.logger = slog.New(printRedirect{s.given.Logger.Handler(), s.stdout})

	interrupted, interrupt := untilStop(ctx, s.given.Stop)
	s.warm = aggregate.NewHost()
	s.warm.Logger = s.logger
	defer closeInto(&err, s.closeWarm)
	defer interrupt()
	s.runtime.Warm(interrupted, s.warm, s.shardsToWarm())

	stdio, closeInput, err := driversStdio(s.stdio, s.stdout)
	if err != nil {
		return err
	}
	defer closeInto(&err, closeInput)
	s.driver, err = s.runtime.Launch(interrupted, scripting.Launch{Script: s.path, Folder: group.Dir(), Stdio: stdio, Logger: s.logger})
	if err != nil {
		if interrupted.Err() != nil {
			return context.Cause(ctx)
		}
		return err
	}
	defer closeInto(&err, s.driver.Close)
	argv := append([]string{s.path}, s.args...)
	s.driver.Send(message{
		"script": s.driver.Script, "argv": argv, "import_path": append([]string{}, s.driver.ImportPath...),
		"explains": s.explains, "has_location": s.given.Checkpoints.Taken(),
	})
	return s.serve(ctx, interrupted.Done())
}

// mostWarmed keeps a parallelism that the run will refuse from starting its workers.
const mostWarmed = 8

func (s *session) shardsToWarm() int {
	if s.explains {
		return 1
	}
	return min(max(s.given.Parallelism, 1), mostWarmed)
}

func (s *session) closeWarm() error {
	if s.warm == nil {
		return nil
	}
	return s.warm.Close()
}

func closeInto(err *error, closeIt func() error) {
	if failure := closeIt(); failure != nil {
		*err = errors.Join(*err, failure)
	}
}

// untilStop returns a context that also ends when stop, which may be nil, is closed.
func untilStop(ctx context.Context, stop <-chan struct{}) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		select {
		case <-stop:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

// serve answers the driver until it ends.
func (s *session) serve(ctx context.Context, interrupted <-chan struct{}) error {
	for {
		select {
		case <-interrupted:
			return s.interrupt(ctx, nil)
		case job := <-s.finished:
			s.running--
			job.hasFailed = job.err != nil
			if s.isInterrupted(ctx) {
				return s.interrupt(ctx, []*submitted{job})
			}
			s.driver.Send(job.ending())
		case line, isAlive := <-s.driver.Messages():
			if !isAlive {
				return s.conclude(ctx)
			}
			s.answer(ctx, line)
		}
	}
}

func (s *session) isInterrupted(ctx context.Context) bool {
	select {
	case <-s.given.Stop:
		return true
	default:
		return ctx.Err() != nil
	}
}

func (s *session) answer(ctx context.Context, line []byte) {
	var asked request
	if err := json.Unmarshal(line, &asked); err != nil {
		s.verdict = fmt.Errorf("the script's job has a setting of the wrong type: %w", err)
		s.driver.Kill()
		return
	}
	switch asked.Kind {
	case "submit", "skip":
		s.submit(ctx, asked)
	case "cancel":
		s.jobs[asked.Job].cancel(errCancelled)
	case "more":
		select {
		case s.jobs[asked.Job].wanted <- struct{}{}:
		default: // A job that is stopping does not wait to be asked.
		}
	case "failed":
		s.verdict = s.jobs[asked.Job].err
	case "refused":
		s.verdict = fmt.Errorf("%s cannot run as it is:\n  %s", s.path, strings.Join(asked.Refusals, "\n  "))
	}
}

// interrupt waits for the jobs, which have heard of it too, and only then lets the script's own cleaning up begin.
func (s *session) interrupt(ctx context.Context, ended []*submitted) (err error) {
	for ; s.running > 0; s.running-- {
		ended = append(ended, <-s.finished)
	}
	s.driver.Send(message{"kind": "interrupt"})
	for _, job := range ended {
		s.driver.Send(message{"kind": "end", "job": job.Number - 1, "status": "SUSPENDED"})
		if !errors.Is(job.err, errCancelled) {
			err = cmp.Or(err, job.err)
		}
	}
	impatience := time.AfterFunc(exitPatience, s.driver.Kill)
	defer impatience.Stop()
	for range s.driver.Messages() {
	}
	return cmp.Or(err, context.Cause(ctx))
}

// conclude cancels the jobs that a script has left behind.
func (s *session) conclude(ctx context.Context) error {
	if s.isInterrupted(ctx) {
		return s.interrupt(ctx, nil)
	}
	for _, job := range s.jobs {
		job.cancel(errCancelled)
	}
	for ; s.running > 0; s.running-- {
		<-s.finished
	}
	if status := s.driver.Status(); s.verdict == nil && status != 0 {
		return &ExitError{status}
	}
	return s.verdict
}

// abandonSources frees the goroutines that wait on an inbox which no job has read.
func (s *session) abandonSources(cause error) {
	for _, source := range s.loans.Sources {
		plan.Handle(engine.From(source)).Abandon(cause)
	}
}
