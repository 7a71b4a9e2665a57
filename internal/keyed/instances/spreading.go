package instances

import (
	"context"
	"errors"
	"slices"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/panics"
)

// movedTogether bounds the slots whose state the host holds at once while they move.
const movedTogether = 1 << 16

// A spreading instance takes more shards once its workers prove to be the bottleneck. Its slots are numbered for all of
// them from the start. The first shards stay open and keep their share, so no function is opened or closed twice in a worker.
type spreading struct {
	aggregate.Instance // the first shard, which describes them all
	work               Work
	plan               aggregate.Plan
	first              []aggregate.Instance
	most               int
	// current takes the steps.
	current aggregate.Instance
	// pace is nil once the number of shards is final.
	pace *pace
	// slotCount is beyond every slot that has been used.
	slotCount aggregate.Slot
	// starting is nil until the further shards are wanted.
	starting *starting
}

// starting is the opening of further shards, in the background. shards and err are set once done is closed.
type starting struct {
	cancel context.CancelFunc
	done   chan struct{}
	shards []aggregate.Instance
	err    error
}

func newSpreading(work Work, plan aggregate.Plan, first []aggregate.Instance, most int) *spreading {
	return &spreading{
		Instance: first[0], work: work, plan: plan, first: first, most: most, current: joinShards(first), pace: newPace(first),
	}
}

// Shards returns the number of shards for which an instance's slots must be numbered.
func Shards(instance aggregate.Instance) int {
	switch i := instance.(type) {
	case *spreading:
		return i.most
	case *sharded:
		return len(i.shards)
	}
	return 1
}

// Apply lets only a moment's work leave at a time while the functions are slow, since what has left cannot be spread.
func (s *spreading) Apply(ctx context.Context, step *aggregate.Step) aggregate.Pending {
	if s.pace == nil || step.IsTrial() { // A trial cannot be cut, since each part would be undone.
		return s.current.Apply(ctx, step)
	}
	for run := range step.Runs() {
		s.slotCount = max(s.slotCount, slices.Max(run.Slots)+1)
	}
	var earlier []aggregate.Results
	for from := 0; ; {
		if err := s.consider(ctx, step); err != nil {
			return aggregate.Done(aggregate.Results{}, err)
		}
		left := step.Len() - from
		if s.pace == nil {
			return after(earlier, s.applyPart(ctx, step, from, left))
		}
		size, err := s.pace.admit(ctx, left)
		if err != nil {
			return aggregate.Done(aggregate.Results{}, err)
		}
		wait := s.pace.follow(size, s.applyPart(ctx, step, from, size))
		if size == left {
			return after(earlier, wait)
		}
		results, err := wait(ctx)
		if err != nil {
			return aggregate.Done(aggregate.Results{}, err)
		}
		earlier = append(earlier, results)
		from += size
	}
}

func (s *spreading) applyPart(ctx context.Context, step *aggregate.Step, from, size int) aggregate.Pending {
	if size == step.Len() {
		return s.current.Apply(ctx, step)
	}
	part := NewRewrite(step)
	for run := range step.Runs() {
		for i := max(0, from-run.First); i < min(len(run.Slots), from+size-run.First); i++ {
			part.Append(run.First+i, run.Op, run.Slots[i], run.Operands[i])
		}
	}
	return part.Apply(ctx, s.current, step.Args(), step.Keys())
}

// after joins the results of a step's last part to those of the earlier ones.
func after(earlier []aggregate.Results, last aggregate.Pending) aggregate.Pending {
	if earlier == nil {
		return last
	}
	return func(ctx context.Context) (aggregate.Results, error) {
		results, err := last(ctx)
		if err != nil {
			return aggregate.Results{}, err
		}
		return InterleaveResults(append(earlier, results))
	}
}

// consider starts the further shards when they are needed, and takes them on when they are ready.
func (s *spreading) consider(ctx context.Context, step *aggregate.Step) error {
	if s.starting == nil {
		if !s.pace.isBottleneck(int(s.slotCount)) || !s.wouldShare(step) {
			return nil
		}
		if Spreads(s.Instance) { // A function that was opened later may have ruled it out.
			s.start(ctx)
		} else {
			s.pace = nil
		}
		return nil
	}
	select {
	case <-s.starting.done:
		return s.spread(ctx)
	default:
		return nil
	}
}

func (s *spreading) moves(slot aggregate.Slot) bool { return int(slot)%s.most >= len(s.first) }

// wouldShare reports whether more shards would divide a step's work.
func (s *spreading) wouldShare(step *aggregate.Step) bool {
	shards := map[int]bool{}
	for run := range step.Runs() {
		for _, slot := range run.Slots {
			shards[int(slot)%s.most] = true
		}
	}
	return len(shards) > len(s.first)
}

func (s *spreading) start(ctx context.Context) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	further := &starting{cancel: cancel, done: make(chan struct{})}
	s.starting = further
	go func() {
		defer close(further.done)
		further.err = panics.Guard(func() (err error) {
			further.shards, err = OpenShards(ctx, s.most-len(s.first), func(i int) (aggregate.Instance, error) {
				plan := s.plan
				plan.Shard = len(s.first) + i
				plan.Shards = s.most
				return openShard(ctx, s.work, plan)
			})
			return err
		})
	}()
}

// spread gives the further shards their slots. If that cannot be done, the first ones carry on with all.
func (s *spreading) spread(ctx context.Context) error {
	if err := s.pace.drain(ctx); err != nil {
		return err
	}
	s.pace = nil
	wider := newSharded(slices.Concat(s.first, s.starting.shards))
	for i := range s.first {
		wider.divisors[i] = aggregate.Slot(len(s.first))
	}
	var moving []aggregate.Slot
	for slot := range s.slotCount {
		if s.moves(slot) {
			moving = append(moving, slot)
		}
	}
	if err := s.copyState(ctx, moving, wider); err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		s.plan.Host.Logger.Warn("a slow aggregate cannot use more workers, because " + err.Error())
		return nil
	}
	former := s.current
	s.current = wider
	s.starting.shards = nil
	s.plan.Host.Logger.Debug("an aggregate has spread", "workers", s.most)
	return clearSlots(ctx, former, moving)
}

func (s *spreading) copyState(ctx context.Context, slots []aggregate.Slot, to aggregate.Instance) error {
	if s.starting.err != nil {
		return s.starting.err
	}
	for some := range slices.Chunk(slots, movedTogether) {
		snapshot, err := s.current.Snapshot(ctx, some)
		if err != nil {
			return err
		}
		snapshot.Keys = nil
		if err := to.Restore(ctx, some, snapshot); err != nil {
			return err
		}
	}
	return nil
}

func clearSlots(ctx context.Context, instance aggregate.Instance, slots []aggregate.Slot) error {
	for some := range slices.Chunk(slots, movedTogether) {
		var step aggregate.StepBuilder
		for _, slot := range some {
			step.Append(aggregate.OpClear, slot, 0)
		}
		wait := instance.Apply(ctx, step.Build(nil, nil))
		if _, err := wait(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *spreading) Snapshot(ctx context.Context, slots []aggregate.Slot) (aggregate.Snapshot, error) {
	return s.current.Snapshot(ctx, slots)
}

func (s *spreading) Restore(ctx context.Context, slots []aggregate.Slot, snapshot aggregate.Snapshot) error {
	for _, slot := range slots {
		s.slotCount = max(s.slotCount, slot+1)
	}
	return s.current.Restore(ctx, slots, snapshot)
}

func (s *spreading) Close(ctx context.Context) error {
	err := s.current.Close(ctx)
	if s.starting == nil {
		return err
	}
	s.starting.cancel()
	<-s.starting.done
	return errors.Join(err, closeAll(ctx, s.starting.shards))
}
