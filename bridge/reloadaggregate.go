package bridge

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/bridge/internal/compiled"
	"github.com/transom/transom/bridge/internal/exchange"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/keyed/instances"
	"github.com/transom/transom/proto/workerpb"
)

// inheritedTogether bounds the slots or the keys in one request of a reload.
const inheritedTogether = 1 << 14

// An openAggregate is an instance in one edition.
type openAggregate struct {
	// Instance is inWorker, or else the compiled one that shares its slots with that.
	aggregate.Instance
	inWorker *aggregateInstance
}

// A replaceableAggregate is the instance that an operator has. It forwards to that of the present edition.
type replaceableAggregate struct {
	deployment *deployment
	plan       aggregate.Plan
	firstCtx   context.Context
	current    atomic.Pointer[openAggregate]
	// schema and orderFree are what the operator was built for.
	schema    *arrow.Schema
	orderFree bool

	// inheriting keeps Close from an instance whose state is being read.
	inheriting sync.Mutex
	// unreported holds the changes to keys that a reload has read, which the next snapshot must still have.
	unreported map[string][]byte
}

func (r aggregateRuntime) Open(ctx context.Context, plan aggregate.Plan) (aggregate.Instance, error) {
	a := &replaceableAggregate{deployment: r.python.deployment(plan.Host), plan: plan, firstCtx: ctx, unreported: map[string][]byte{}}
	err := a.deployment.open(ctx, a, func(current *edition) error {
		opened, err := current.worker(plan.Shard).openAggregate(ctx, plan)
		if err != nil {
			return err
		}
		a.current.Store(opened)
		a.schema = opened.Schema()
		a.orderFree = opened.OrderFree()
		return nil
	})
	if err != nil {
		return nil, err
	}
	return a, nil
}

func (a *replaceableAggregate) Schema() *arrow.Schema { return a.schema }
func (a *replaceableAggregate) OrderFree() bool       { return a.orderFree }
func (a *replaceableAggregate) Spreads() bool         { return a.InWorker().Spreads() }
func (a *replaceableAggregate) Worked() time.Duration { return a.InWorker().Worked() }

// InWorker returns the part that is not compiled.
func (a *replaceableAggregate) InWorker() compiled.Worker { return a.current.Load().inWorker }

func (a *replaceableAggregate) StatefulKeys() int {
	return instances.StatefulKeys(a.current.Load().Instance)
}

func (a *replaceableAggregate) SideSchema(name string) *arrow.Schema {
	return a.current.Load().SideSchema(name)
}

func (a *replaceableAggregate) Apply(ctx context.Context, step *aggregate.Step) aggregate.Pending {
	return a.current.Load().Apply(ctx, step)
}

func (a *replaceableAggregate) Snapshot(ctx context.Context, slots []aggregate.Slot) (aggregate.Snapshot, error) {
	snapshot, err := a.current.Load().Snapshot(ctx, slots)
	if err == nil && len(a.unreported) > 0 {
		maps.Copy(a.unreported, snapshot.Keys)
		snapshot.Keys = a.unreported
		a.unreported = map[string][]byte{}
	}
	return snapshot, err
}

func (a *replaceableAggregate) Restore(ctx context.Context, slots []aggregate.Slot, snapshot aggregate.Snapshot) error {
	return a.current.Load().Restore(ctx, slots, snapshot)
}

func (a *replaceableAggregate) Close(ctx context.Context) error {
	a.deployment.remove(a)
	a.inheriting.Lock()
	defer a.inheriting.Unlock()
	return a.current.Load().Close(ctx)
}

func (a *replaceableAggregate) reopen(ctx context.Context, next *edition) (successor, error) {
	opened, err := next.worker(a.plan.Shard).openAggregate(withValuesOf(ctx, a.firstCtx), a.plan)
	if err != nil {
		return nil, err
	}
	s := &aggregateSuccessor{openAggregate: opened, of: a}
	return s, a.checkFit(opened)
}

func (a *replaceableAggregate) checkFit(opened *openAggregate) error {
	_, producers := resultsOf(a.plan)
	for i, field := range a.schema.Fields() {
		if err := checkType(fmt.Sprint(producers[i]), field.Type, opened.Schema().Field(i).Type); err != nil {
			return err
		}
	}
	if !a.orderFree || opened.OrderFree() {
		return nil
	}
	var labels []string
	for _, call := range a.plan.Calls {
		labels = append(labels, fmt.Sprint(call.Function))
	}
	return fmt.Errorf("%s: the job's windows may share accumulators, since the old code was order_free; keep that, and merge", strings.Join(labels, ", "))
}

type aggregateSuccessor struct {
	*openAggregate
	of *replaceableAggregate
}

func (s *aggregateSuccessor) swap() {
	s.inWorker.worked.Store(int64(s.of.Worked()))
	s.inWorker.statefulKeys.Store(int64(s.of.StatefulKeys()))
	s.openAggregate = s.of.current.Swap(s.openAggregate)
}

func (s *aggregateSuccessor) inherit(ctx context.Context) error {
	s.of.inheriting.Lock()
	defer s.of.inheriting.Unlock()
	old := s.of.current.Load()
	for slots := range slices.Chunk(old.slots(), inheritedTogether) {
		snapshot, err := old.Snapshot(s.of.firstCtx, slots)
		if err != nil {
			return err
		}
		if s.of.plan.Durable {
			maps.Copy(s.of.unreported, snapshot.Keys)
		}
		snapshot.Keys = nil
		if err := s.Restore(ctx, slots, snapshot); err != nil {
			return err
		}
		if err := s.vet(ctx, old, snapshot.Accumulators); err != nil {
			return err
		}
	}
	return s.inheritKeys(ctx, old)
}

func (s *aggregateSuccessor) inheritKeys(ctx context.Context, old *openAggregate) error {
	if !old.inWorker.windowed {
		return nil
	}
	keys, err := old.inWorker.session.AllKeys(s.of.firstCtx)
	if err != nil {
		return err
	}
	for some := range slices.Chunk(keys, inheritedTogether) {
		if err := s.inWorker.session.Restore(ctx, &workerpb.Restore{Snapshot: &workerpb.Snapshot{Keys: some}}); err != nil {
			return err
		}
	}
	return s.inWorker.session.CheckState(ctx)
}

// slots lists all that may have state.
func (o *openAggregate) slots() []aggregate.Slot {
	count := o.inWorker.session.SlotCount()
	if hosted, isCompiled := o.Instance.(interface{ SlotCount() aggregate.Slot }); isCompiled {
		count = max(count, hosted.SlotCount())
	}
	return slotsBelow(count)
}

func slotsBelow(count aggregate.Slot) []aggregate.Slot {
	slots := make([]aggregate.Slot, count)
	for i := range slots {
		slots[i] = aggregate.Slot(i)
	}
	return slots
}

// vet refuses an accumulator of which the old code can give a result, and the new cannot.
func (s *aggregateSuccessor) vet(ctx context.Context, old *openAggregate, accumulators map[string][][]byte) error {
	for _, call := range s.of.plan.Calls {
		blobs := accumulators[call.Name]
		failures, err := s.inWorker.unreadable(ctx, call.Name, blobs)
		if err != nil {
			return err
		}
		var doubtful [][]byte
		for _, failure := range failures {
			doubtful = append(doubtful, blobs[failure.Position])
		}
		excuses, err := old.inWorker.unreadable(s.of.firstCtx, call.Name, doubtful)
		if err != nil {
			return err
		}
		for i, failure := range failures {
			if i == len(excuses) || excuses[i].Position != int64(i) {
				failure.Position = -1
				return fmt.Errorf("the new code cannot read an accumulator of the old: %w", exchange.Raised(failure))
			}
		}
	}
	return nil
}

// unreadable returns a failure, in order, for each of a call's saved accumulators that gives no result.
func (a *aggregateInstance) unreadable(ctx context.Context, call string, blobs [][]byte) ([]*workerpb.Failure, error) {
	if len(blobs) == 0 {
		return nil, nil
	}
	reply, err := a.session.Vet(ctx, &workerpb.Vet{Call: call, Accumulators: blobs})
	return reply.GetUnreadable(), err
}
