package remote

import (
	"cmp"
	"context"
	"errors"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/keyed/instances"
	"github.com/transom/transom/window"
)

// A Panel is a trigger on all its shards. Its decisions come in the order in which one shard would make them.
type Panel struct {
	Plan Plan
	// Label names the trigger in messages.
	Label  string
	purges bool
	shards []*shard
	keeper instances.Keepers[Instance]
	// changed and blank gather those of the verdicts on the latest story.
	changed, blank []aggregate.Slot
}

type shard struct {
	Instance
	number aggregate.Slot
	events []Event
	// hasOwnEvents is set if the story is about any of the shard's windows.
	hasOwnEvents bool
	wait         Pending
	// Verdicts are the latest, less the decisions that have been taken.
	Verdicts
}

// OpenPanel opens a trigger that Of finds, on plan.Shards.
func OpenPanel(ctx context.Context, given window.Trigger, label string, plan Plan) (*Panel, error) {
	trigger, purges := Of(given)
	opened, err := instances.OpenShards(ctx, plan.Shards, func(number int) (Instance, error) {
		plan := plan
		plan.Shard = number
		return trigger.Open(ctx, plan)
	})
	if err != nil {
		return nil, err
	}
	p := &Panel{Plan: plan, Label: label, purges: purges, keeper: instances.NewKeepers(opened)}
	for number, instance := range opened {
		idle := Verdicts{NextByWatermark: window.MaxTime, NextByClock: window.MaxTime}
		p.shards = append(p.shards, &shard{Instance: instance, number: aggregate.Slot(number), Verdicts: idle})
	}
	return p, nil
}

// Tell gives each shard its part of a story, unless that part could ring no timer and has nothing else.
func (p *Panel) Tell(ctx context.Context, story Story) {
	p.changed, p.blank = p.changed[:0], p.blank[:0]
	watermark := p.divide(story.Events)
	for _, s := range p.shards {
		if s.hasOwnEvents || s.NextByClock <= story.Now || watermark > window.MinTime && s.NextByWatermark <= watermark {
			story.Events = s.events
			s.wait = s.Tell(ctx, story)
			s.More = true
		}
	}
}

// divide gives the shards their events, with their own numbers for the slots. It returns the last watermark among them.
func (p *Panel) divide(events []Event) (watermark int64) {
	for _, s := range p.shards {
		s.events = s.events[:0]
		s.hasOwnEvents = false
	}
	watermark = window.MinTime
	count := aggregate.Slot(len(p.shards))
	for _, event := range events {
		if event.Kind == Advance {
			watermark = event.Time
		}
		if event.Kind >= Advance {
			for _, s := range p.shards {
				s.events = append(s.events, event)
			}
			continue
		}
		s := p.shards[event.Slot%count]
		event.Slot /= count
		event.Absorbed /= count
		s.events = append(s.events, event)
		s.hasOwnEvents = true
	}
	return watermark
}

// Next returns the decision that follows the last one taken, or nil at the end of the story. It holds until the next call.
// A failure that comes with a decision is for that decision's turn. Any other may have the Position of an event.
func (p *Panel) Next(ctx context.Context) (*Decision, *aggregate.Error, error) {
	var first *shard
	for _, s := range p.shards {
		if err := p.refill(ctx, s); err != nil {
			return nil, nil, err
		}
		if len(s.Decisions) > 0 && (first == nil || isBefore(&s.Decisions[0], &first.Decisions[0])) {
			first = s
		}
	}
	if first == nil {
		return nil, nil, nil
	}
	decision := &first.Decisions[0]
	first.Decisions = first.Decisions[1:]
	decision.Slot = p.slotOf(first, decision.Slot)
	if decision.Action == Fail {
		return decision, first.Failure, nil
	}
	if p.purges && decision.Action&window.Fire != 0 {
		decision.Action |= window.Purge
	}
	return decision, nil, nil
}

func isBefore(a, b *Decision) bool {
	return cmp.Or(cmp.Compare(a.Position, b.Position), cmp.Compare(a.Rank, b.Rank), cmp.Compare(a.Order, b.Order)) < 0
}

func (p *Panel) slotOf(s *shard, own aggregate.Slot) aggregate.Slot {
	return own*aggregate.Slot(len(p.shards)) + s.number
}

// refill waits until a shard has a decision, or has no more.
func (p *Panel) refill(ctx context.Context, s *shard) (err error) {
	for len(s.Decisions) == 0 && s.More {
		if s.Verdicts, err = s.wait(ctx); err != nil {
			return err
		}
		for _, slot := range s.Changed {
			p.changed = append(p.changed, p.slotOf(s, slot))
		}
		for _, slot := range s.Blank {
			p.blank = append(p.blank, p.slotOf(s, slot))
		}
	}
	return nil
}

// Changes is as in Verdicts, for a story whose decisions have all been taken.
func (p *Panel) Changes() (changed, blank []aggregate.Slot) { return p.changed, p.blank }

// Timers counts the trigger's own.
func (p *Panel) Timers() (count int) {
	for _, s := range p.shards {
		count += s.Timers
	}
	return count
}

// NextByClock returns when the clock next has a timer to ring, or window.MaxTime.
func (p *Panel) NextByClock() int64 {
	next := window.MaxTime
	for _, s := range p.shards {
		next = min(next, s.NextByClock)
	}
	return next
}

// Close ends every shard's instance.
func (p *Panel) Close(ctx context.Context) (err error) {
	for _, s := range p.shards {
		err = errors.Join(err, s.Close(ctx))
	}
	return err
}
