package process

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/gomap"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/keyed/timers"
	"github.com/transom/transom/internal/paged"
	"github.com/transom/transom/internal/panics"
	"github.com/transom/transom/internal/processing"
	"github.com/transom/transom/window"
)

// errCutShort ends a step whose results hold the reason, or whose context has ended.
var errCutShort = errors.New("the step was cut short")

type instance[K, Out any] struct {
	*function[K, Out]
	plan      processing.Plan
	binders   []binder[K, Out]
	keyReader *gomap.Reader[K]
	results   *gomap.Builder[Out]
	keys      paged.Array[K]
	// unread has the fault of each key that is no K, such as a null. Its calls fail with that.
	unread  map[aggregate.Slot]error
	context Context
	// portions is the chain of the latest steps, if those were portions.
	portions chain
}

func (*instance[K, Out]) Field() arrow.Field          { return gomap.FieldOf[Out](columns.Value) }
func (*instance[K, Out]) Close(context.Context) error { return nil }

// A work is one step in progress.
type work[K, Out any] struct {
	*instance[K, Out]
	step  *processing.Step
	done  processing.Results
	sides map[string]*side
	// passed is the index of the watermark that holds.
	passed uint32
	// cancelled is cheaper to ask before each call than the context is.
	cancelled atomic.Bool
}

type side struct {
	values *gomap.Builder[any]
	calls  []uint32
}

func (p *instance[K, Out]) Apply(ctx context.Context, step *processing.Step) processing.Pending {
	w := &work[K, Out]{instance: p, step: step, sides: map[string]*side{}}
	defer context.AfterFunc(ctx, func() { w.cancelled.Store(true) })()
	for _, name := range p.plan.SideOutputs {
		values, _ := gomap.NewBuilder[any]() // any always has a column type
		w.sides[name] = &side{values: values}
	}
	began := time.Now()
	err := w.run()
	p.plan.Host.Spend(p.label, time.Since(began))
	if err == nil {
		w.conclude()
	} else {
		err = context.Cause(ctx)
	}
	results := w.done
	return func(context.Context) (processing.Results, error) { return results, err }
}

func (w *work[K, Out]) run() error {
	w.renewSlots()
	step, c := w.step, &w.context
	c.Now = time.UnixMilli(step.Now)
	c.Watermark = step.Watermarks[0]
	if step.Portion == nil {
		w.portions = chain{}
	}
	w.done.Reached = processing.FirstRank
	w.done.Touched = c.state.expire(step.Now)
	if step.Now == window.MinTime {
		return nil
	}
	if err := w.fire(ProcessingTime, step.Now); err != nil {
		return err
	}
	if err := w.takeRows(); err != nil {
		return err
	}
	return w.advance(uint32(len(step.Watermarks) - 1))
}

func (w *work[K, Out]) renewSlots() {
	var none K
	for _, slot := range w.step.Freed {
		*w.keys.At(slot) = none
		delete(w.unread, slot)
	}
	if len(w.step.Opened) == 0 {
		return
	}
	read := w.keyReader.Bind(w.step.Keys)
	for row, slot := range w.step.Opened {
		w.keys.Cover(slot)
		key, err := read(row)
		if err != nil {
			w.unread[slot] = fmt.Errorf("its key: %w", err)
			continue
		}
		if text, isText := any(key).(*string); isText {
			*text = within(w.step.Identities[row], *text)
		}
		*w.keys.At(slot) = *key
	}
}

// within returns a text in the memory of its key's identity, if that ends with it.
func within(identity, text string) string {
	if strings.HasSuffix(identity, text) {
		return identity[len(identity)-len(text):]
	}
	return text
}

func (w *work[K, Out]) takeRows() error {
	step, c := w.step, &w.context
	if len(step.Rows) == 0 {
		return nil
	}
	onRow := w.binders[step.Input](step.Args)
	for i, row := range step.Rows {
		if err := w.advance(step.Passed[i]); err != nil {
			return err
		}
		c.slot = step.Slots[i]
		c.order = step.FirstOrder + uint64(row)
		c.Time = window.MinTime
		if step.Times != nil {
			c.Time = step.Times[row]
		}
		if _, err := w.call(i, "", func(key K) ([]Out, error) { return onRow(key, c, int(row)) }); err != nil {
			return err
		}
	}
	return nil
}

// advance takes the watermarks up to an index.
func (w *work[K, Out]) advance(to uint32) error {
	for w.passed < to {
		w.passed++
		w.context.Watermark = w.step.Watermarks[w.passed]
		if err := w.fire(EventTime, w.context.Watermark); err != nil {
			return err
		}
	}
	return nil
}

// fire calls the function for each timer that is due, those that it sets meanwhile included.
func (w *work[K, Out]) fire(domain Domain, now int64) error {
	pending := &w.context.timers[domain]
	if !pending.IsDue(now) {
		return nil
	}
	portion := processing.Portion{Count: math.MaxInt64, Until: processing.LastRank}
	chain := &chain{}
	if domain == EventTime && w.step.Portion != nil {
		portion, chain = *w.step.Portion, &w.portions
	}
	if chain.fired == 0 {
		chain.allowed = w.plan.ChainedTimers + int64(pending.Len())*(1+processing.ChainedPerTimer)
	}
	reached := processing.FirstRank
	for ; portion.Count > 0 && pending.IsDue(now); portion.Count-- {
		timer, _ := pending.First()
		rank := processing.Rank{Time: timer.Time, Order: timer.Order}
		if rank.Compare(portion.Until) > 0 {
			break
		}
		if rank.Compare(reached) > 0 {
			reached = rank
		}
		pending.Delete(timer.Owner, timer.Time)
		if err := w.ring(domain, timer, reached, chain); err != nil {
			return err
		}
	}
	if domain == EventTime {
		w.done.Reached, w.done.IsFull = reached, portion.Count == 0
	}
	return nil
}

func (w *work[K, Out]) ring(domain Domain, timer timers.Timer, reached processing.Rank, chain *chain) error {
	c := &w.context
	c.slot, c.Time, c.order = timer.Owner, timer.Time, timer.Order
	if !w.wasJustTouched(timer.Owner) {
		w.done.Touched = append(w.done.Touched, timer.Owner)
	}
	number := len(w.step.Rows) + len(w.done.Fired)
	w.done.Fired = append(w.done.Fired, processing.Fired{Passed: w.passed, Slot: timer.Owner, Time: timer.Time, Rank: reached})
	if err := chain.check(w.plan.Overdue); err != nil {
		return w.fail(w.failure(number, timerMethod, err), true)
	}
	chain.fired++
	isShown, err := w.call(number, timerMethod, func(key K) ([]Out, error) { return w.onTimer(key, c, domain) })
	if !isShown {
		w.done.Fired = w.done.Fired[:len(w.done.Fired)-1]
	}
	return err
}

const timerMethod = "a timer"

func (w *work[K, Out]) wasJustTouched(slot aggregate.Slot) bool {
	touched := w.done.Touched
	return len(touched) > 0 && touched[len(touched)-1] == slot
}

// call reports whether the function gave a value or failed.
func (w *work[K, Out]) call(number int, method string, invoke func(K) ([]Out, error)) (isShown bool, err error) {
	if w.cancelled.Load() {
		return false, errCutShort
	}
	c := &w.context
	c.sent = c.sent[:0]
	values, failure := w.guard(number, method, invoke)
	if failure != nil {
		return true, w.fail(failure, !w.plan.Rejects)
	}
	if len(values)+len(c.sent) == 0 {
		return false, nil
	}
	if err := w.keep(uint32(number), values); err != nil {
		return true, w.fail(w.failure(number, method, err), true)
	}
	return true, nil
}

func (w *work[K, Out]) guard(number int, method string, invoke func(K) ([]Out, error)) (values []Out, failure *aggregate.Error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			failure = w.failure(number, method, panics.Error(panicked))
			if !w.plan.Rejects { // A rejected row is reported without it.
				failure.Traceback = string(debug.Stack())
			}
		}
	}()
	if err := w.unread[w.context.slot]; err != nil {
		return nil, w.failure(number, method, err)
	}
	values, err := invoke(*w.keys.At(w.context.slot))
	if err != nil {
		return nil, w.failure(number, method, err)
	}
	return values, nil
}

func (w *work[K, Out]) failure(number int, method string, err error) *aggregate.Error {
	return &aggregate.Error{Function: w.label, Method: method, Position: number, Err: err}
}

func (w *work[K, Out]) fail(failure *aggregate.Error, isFatal bool) error {
	w.done.Failures = append(w.done.Failures, failure)
	if !isFatal {
		return nil
	}
	w.done.IsCutShort = true
	return errCutShort
}

func (w *work[K, Out]) keep(number uint32, values []Out) error {
	for _, value := range values {
		if err := w.results.Append(value); err != nil {
			return err
		}
		w.done.Main.Firings = append(w.done.Main.Firings, number)
	}
	for _, sent := range w.context.sent {
		to := w.sides[sent.output]
		if to == nil {
			continue
		}
		if err := to.values.Append(sent.value); err != nil {
			return err
		}
		to.calls = append(to.calls, number)
	}
	return nil
}

func (w *work[K, Out]) conclude() {
	done, c := &w.done, &w.context
	done.Main = rowsOf(w.results.NewBacked(), done.Main.Firings)
	done.Side = map[string]aggregate.Rows{}
	for name, from := range w.sides {
		done.Side[name] = rowsOf(from.values.NewBacked(), from.calls)
	}
	for _, slots := range [][]aggregate.Slot{w.step.Opened, w.step.Slots, done.Touched} {
		for _, slot := range slots {
			if c.isEmpty(slot) {
				done.Emptied = append(done.Emptied, slot)
			}
		}
	}
	done.ClockTimers = c.timers[ProcessingTime].Len()
	done.Live = c.state.holders + c.timers[EventTime].Len() + done.ClockTimers
	done.NextByClock = flow.Never
	if first, exists := c.timers[ProcessingTime].First(); exists {
		done.NextByClock = first.Time
	}
}

func rowsOf(values arrow.Array, calls []uint32) aggregate.Rows {
	return aggregate.Rows{Record: columns.Record([]string{columns.Value}, []arrow.Array{values}, len(calls)), Firings: calls}
}
