// Package windowing is the window operator. Its scheduler decides which windows a row joins, and when they fire.
package windowing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/keyed"
	"github.com/transom/transom/internal/keyed/instances"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/operator/windowing/dropping"
	"github.com/transom/transom/internal/operator/windowing/schedule"
	"github.com/transom/transom/internal/panics"
	"github.com/transom/transom/internal/reading"
	"github.com/transom/transom/window"
)

// The ports of a window besides its results. A side output's name follows SidePort.
const (
	LatePort = "late"
	SidePort = "side:"
)

// Window describes a window operator.
type Window struct {
	instances.Work
	Assigner window.Assigner
	Trigger  window.Trigger
	Lateness time.Duration
	Keyed    bool
	// Timing adds a column that says whether each firing was early, on time or late.
	Timing bool
	// SQL gives every window a row, and refuses sessions over a function that cannot merge.
	SQL bool
	// ByClock is set if the rows have processing time.
	ByClock bool

	desk *reading.Desk
}

// Check reports settings that make no sense together.
func (w Window) Check() error {
	_, err := w.inspect()
	return err
}

// inspect is Check, and also returns what the assigner has said of itself.
func (w Window) inspect() (windows schedule.Windows, err error) {
	if w.Assigner == nil {
		return windows, errors.New("the window has no assigner; give one such as window.Tumbling(time.Minute)")
	}
	if err := ask("assigner", w.Assigner, func() (err error) {
		windows, err = schedule.Inspect(w.Assigner)
		return err
	}); err != nil {
		return windows, err
	}
	if trigger, ok := w.Trigger.(interface{ Validate() error }); ok {
		if err := ask("trigger", trigger, func() error { return trigger.Validate() }); err != nil {
			return windows, err
		}
	}
	return windows, w.checkSettings(windows.Kind())
}

// ask returns the error of a question to an assigner or a trigger, which may be a user's own.
func ask(role string, part any, question func() error) (answer error) {
	if err := panics.Guard(func() error {
		answer = question()
		return nil
	}); err != nil {
		return fmt.Errorf("the %s %T failed: %w", role, part, err)
	}
	return answer
}

func (w Window) checkSettings(kind window.Kind) error {
	switch {
	case w.Lateness < 0 || w.Lateness%time.Millisecond != 0:
		return fmt.Errorf("the lateness is %s; it must be a whole number of milliseconds, and not negative", w.Lateness)
	case w.Lateness > 0 && !kind.Timed():
		return errors.New("count and global windows have no end in time, so no row is late for them; drop the lateness")
	case w.Trigger != nil && kind == window.KindCount:
		return errors.New("a count window fires when it is full, so it takes no trigger; use a global window with a count trigger")
	case w.WindowFunction != nil && w.WindowFunction.Runtime() == nil:
		return errors.New("the window function is the zero WindowSpec; make one with aggregate.Process or package bridge")
	}
	return nil
}

// Operator returns the window as a node of a plan.
func (w Window) Operator() operator.Spec {
	var assigner, trigger string
	if err := errors.Join(describeInto(&assigner, "assigner", w.Assigner), describeInto(&trigger, "trigger", w.Trigger)); err != nil {
		return operator.Fail(err)
	}
	name := "window " + assigner
	if !w.Keyed {
		name += " with no key"
	}
	if w.Trigger != nil {
		name += ", trigger " + trigger
	}
	if w.WindowFunction != nil {
		name += strings.TrimSpace(", function " + operator.FunctionName(w.WindowFunction.Function()))
	}
	if len(w.Specs) == 0 {
		name += ", on rows"
	}
	w.desk = &reading.Desk{}
	return operator.Spec{
		Name: name, Aggregates: operator.Identify(w.Specs), Functions: append(w.Functions(), w.remoteTrigger()...), Keyed: w.Keyed, Lenient: w.isLenient(),
		AwaitsTime: w.awaitsTime(trigger), AwaitsClock: w.remoteTrigger() != nil, Desk: w.desk, Open: w.open,
	}
}

// awaitsTime takes the trigger's description. A user's own trigger may wait for the watermark.
func (w Window) awaitsTime(trigger string) bool {
	windows, err := w.inspect()
	if err != nil {
		return false // The window never opens.
	}
	counts := strings.HasPrefix(strings.TrimPrefix(trigger, "purging "), "count:")
	return windows.Kind().Timed() || w.Trigger != nil && !counts
}

func (w Window) isLenient() bool {
	return gapColumn(w.Assigner) == "" && !slices.ContainsFunc(w.Readers(), func(function any) bool { return !operator.IsLenient(function) })
}

func describeInto(name *string, role string, part any) error {
	return ask(role, part, func() error {
		*name = Describe(part)
		return nil
	})
}

// Describe names an assigner or a trigger, by its String method or else its type.
func Describe(part any) string {
	if named, ok := part.(fmt.Stringer); ok {
		return named.String()
	}
	return fmt.Sprintf("%T", part)
}

// CheckOverlap refuses windows that a row would join too many of.
func CheckOverlap(assigner window.Assigner, limits operator.Limits) error {
	overlapping, ok := assigner.(interface{ Overlap() int64 })
	if !ok {
		return nil
	}
	return ask("assigner", assigner, func() error { return checkWindowsPerRow(overlapping.Overlap(), limits) })
}

func checkWindowsPerRow(windows int64, limits operator.Limits) error {
	if windows > limits.WindowsPerRow {
		return fmt.Errorf("each row would belong to %d windows, and the limit is %d; use a longer slide or step, or raise %s", windows, limits.WindowsPerRow, setting.MaxWindowsPerRow)
	}
	return nil
}

// gapColumn returns the column that gives each row's session gap, or "".
func gapColumn(assigner window.Assigner) string {
	switch session := assigner.(type) {
	case window.DynamicSession:
		return session.GapColumn
	case *window.DynamicSession:
		return session.GapColumn
	}
	return ""
}

type windowStage struct {
	Window
	keyed.Stage
	in        operator.Shape
	readers   []any
	gap       columns.Refs
	scheduler *schedule.Scheduler
	// trigger is nil unless it runs in workers. It reads elements.
	trigger  *schedule.Remote
	elements columns.Refs
	shapes   map[string]operator.Shape
	// ledger is nil while the stage runs, unless it drops failed windows or has some.
	ledger *dropping.Ledger
	// reported is this stage's share of the run's live windows.
	reported int64
}

func (w Window) open(ctx context.Context, env operator.Env, in operator.Shape) (_ operator.Stage, err error) {
	windows, err := w.inspect()
	if err != nil {
		return nil, err
	}
	if err := w.checkInput(in, windows.Kind()); err != nil {
		return nil, err
	}
	if err := CheckOverlap(w.Assigner, env.Limits); err != nil {
		return nil, err
	}
	s := &windowStage{Window: w, Stage: keyed.Stage{Env: env}, in: in, readers: w.Readers()}
	if column := gapColumn(w.Assigner); column != "" {
		if s.gap, err = columns.FindAll(in.Schema, []string{column}); err != nil {
			return nil, fmt.Errorf("the session gap: %w", err)
		}
	}
	plan := aggregate.Plan{
		Keys:     arrow.NewSchema(nil, nil),
		Windows:  windows.Kind(),
		Tolerant: env.DropsFailedWindows,
		Sole:     len(w.Specs) == 1 && !w.SQL,
		Merges:   w.SQL && windows.Kind() == window.KindSession,
	}
	if w.Keyed {
		plan.Keys = in.Keys
	}
	for _, port := range env.Ports {
		if name, ok := strings.CutPrefix(port, SidePort); ok {
			plan.SideOutputs = append(plan.SideOutputs, name)
		}
	}
	if plan.SideOutputs != nil && w.WindowFunction == nil {
		return nil, fmt.Errorf("only a window function has side outputs, so nothing can write to %q", plan.SideOutputs[0])
	}
	config, err := s.OpenFunctions(ctx, w.Work, in.Schema, plan)
	if err != nil {
		return nil, err
	}
	if err := s.describeOutputs(plan); err != nil {
		return nil, errors.Join(err, s.Instance.Close(ctx))
	}
	if err := s.openTrigger(ctx, plan, &config); err != nil {
		return nil, errors.Join(err, s.Instance.Close(ctx))
	}
	config.FormerKeys = true
	s.scheduler = schedule.New(schedule.Config{
		Config:         config,
		Windows:        windows,
		Trigger:        w.Trigger,
		Remote:         s.trigger,
		Lateness:       w.Lateness.Milliseconds(),
		OrderFree:      s.Instance.OrderFree(),
		WindowFunction: w.WindowFunction != nil,
		CheckLive:      env.CheckLive,
		CheckOverlap:   func(count int64) error { return checkWindowsPerRow(count, env.Limits) },
	})
	s.ledger = dropping.NewLedger(env, s.scheduler, w.Keyed)
	s.Bind(s.scheduler.Ledger(), s)
	s.borrow()
	return s, nil
}

func (w Window) checkInput(in operator.Shape, kind window.Kind) error {
	switch {
	case w.Keyed && in.Keys == nil:
		return errors.New("the window has no key; call KeyBy before it, or use WindowAll")
	case kind.Timed() && !in.Timed:
		return errors.New("a time window needs the rows' times; call EventTime or ProcessingTime before it")
	case in.Updating:
		return errors.New("a window cannot read updating input, such as the result of a GROUP BY with no window")
	case len(w.Specs) == 0 && w.WindowFunction == nil && !w.SQL:
		return errors.New("the window computes nothing; give it an aggregate or a window function")
	}
	return nil
}

func (s *windowStage) Shape(port string) operator.Shape { return s.shapes[port] }

func (s *windowStage) Run(ctx context.Context, in flow.Input, out operator.Outputs) error {
	s.startLedger()
	return s.Stage.Run(ctx, in, out)
}

func (s *windowStage) Close(ctx context.Context) error {
	s.Env.Counters.LiveWindows.Add(-s.reported)
	return errors.Join(s.Stage.Close(ctx), s.closeTrigger(ctx))
}

func (s *windowStage) Save(ctx context.Context, changes *checkpoint.Changes) error {
	return s.scheduler.Save(ctx, s.withLedger(s.keeper()), changes)
}

func (s *windowStage) Load(ctx context.Context, state map[string][]byte) error {
	defer s.setAlarm()
	return s.scheduler.Load(ctx, s.withLedger(s.keeper()), state)
}

func (s *windowStage) Needs(in []bool, out map[string][]bool) {
	operator.Pass(in, out[LatePort])
	slices.Concat(s.Args, s.gap, s.elements).Mark(in)
}

func (s *windowStage) Add(ctx context.Context, batch flow.Batch) error {
	tally := s.beginTally(&batch)
	input, err := s.input(batch)
	if err != nil {
		return batch.Origin.Locate(err)
	}
	stop := s.Env.Timer("keys and windows")
	outcome, err := s.scheduler.Schedule(ctx, input, func(step schedule.Step) error {
		stop()
		defer func() { stop = s.Env.Timer("keys and windows") }()
		return s.Dispatch(step.Step, batch.Origin, func(ctx context.Context, results aggregate.Results) error {
			if err := s.Env.CheckLive(instances.StatefulKeys(s.Instance)); err != nil {
				return err
			}
			return s.deliver(ctx, tally, step, results)
		})
	})
	if err != nil {
		return err
	}
	s.setAlarm()
	live := int64(s.scheduler.Live())
	s.Env.Counters.LiveWindows.Add(live - s.reported)
	s.reported = live
	s.Env.Fates.Late.Add(int64(len(outcome.Late)))
	s.Env.Fates.Filtered.Add(int64(outcome.Between))
	if err := s.countUsed(tally, batch.Len()-len(outcome.Late)-outcome.Between); err != nil {
		return err
	}
	if s.Out[LatePort] == nil {
		return s.giveBack(batch.Carried)
	}
	return s.Then(func(ctx context.Context) error {
		late, err := batch.Take(outcome.Late)
		if err != nil {
			return err
		}
		return s.Send(ctx, LatePort, late)
	})
}

func (s *windowStage) input(batch flow.Batch) (in schedule.Input, err error) {
	in.Batch = batch
	if batch.Len() == 0 {
		return in, nil
	}
	if !s.Keyed {
		in.Keys = nil
	}
	if in.Args, err = s.arguments(batch); err != nil {
		return in, err
	}
	in.Args = operator.WithAbsent(in.Args, batch, s.readers...)
	if in.Elements, err = s.readElements(batch); err != nil {
		return in, err
	}
	if s.gap == nil {
		return in, nil
	}
	gaps, err := s.gap[0].Get(batch.Record)
	if err == nil {
		in.Gaps, err = readGaps(gaps, s.gap[0].Field.Name)
	}
	return in, err
}
