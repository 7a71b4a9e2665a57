package process

import (
	"context"
	"fmt"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/checkpoint/gocodec"
	"github.com/transom/transom/internal/keyed/timers"
)

// The field names of these types are part of the stored format.
type (
	savedKey struct {
		variables []savedVariable
		timers    []savedTimer
	}
	savedVariable struct {
		name      string
		value     []byte
		expires   int64
		hasExpiry bool
	}
	savedTimer struct {
		byClock bool
		time    int64
		order   uint64
	}
)

var keyCodec, _ = gocodec.New[savedKey]()

func (p *instance[K, Out]) Snapshot(_ context.Context, slots []aggregate.Slot) (snapshot aggregate.Snapshot, err error) {
	snapshot.Windows = make([][]byte, len(slots))
	for i, slot := range slots {
		if snapshot.Windows[i], err = p.context.save(slot); err != nil {
			return snapshot, fmt.Errorf("%s: %w", p.label, err)
		}
	}
	return snapshot, nil
}

func (p *instance[K, Out]) Restore(_ context.Context, slots []aggregate.Slot, snapshot aggregate.Snapshot) error {
	for i, blob := range snapshot.Windows {
		if err := p.context.load(slots[i], blob, p.plan.DropsState); err != nil {
			return fmt.Errorf("%s: %w", p.label, err)
		}
	}
	return nil
}

func (c *Context) save(slot aggregate.Slot) ([]byte, error) {
	var key savedKey
	for _, v := range c.state.variables {
		if !v.has(slot) {
			continue
		}
		saved, err := v.save(slot)
		if err != nil {
			return nil, fmt.Errorf("the state %q: %w", v.label(), err)
		}
		key.variables = append(key.variables, saved)
	}
	for domain := range c.timers {
		for timer := range c.timers[domain].Of(slot) {
			key.timers = append(key.timers, savedTimer{Domain(domain) == ProcessingTime, timer.Time, timer.Order})
		}
	}
	return keyCodec.Save(&key)
}

// load refuses a variable that the function no longer declares, and timers if it takes none, unless it may drop them.
func (c *Context) load(slot aggregate.Slot, blob []byte, mayDrop bool) error {
	key, err := keyCodec.Load(blob)
	if err != nil {
		return err
	}
	for _, saved := range key.variables {
		v := c.state.find(saved.name)
		if v == nil && mayDrop {
			continue
		}
		if v == nil {
			return fmt.Errorf("it no longer has the state %q; put that back, or throw it away with %s", saved.name, setting.AllowDroppedState)
		}
		if err := v.load(c.state, slot, saved); err != nil {
			return fmt.Errorf("the state %q: %w", saved.name, err)
		}
	}
	if !c.hasTimers && len(key.timers) > 0 {
		if mayDrop {
			return nil
		}
		return fmt.Errorf("it has timers, and no longer a function for them; put that back, or throw them away with %s", setting.AllowDroppedState)
	}
	for _, saved := range key.timers {
		domain := EventTime
		if saved.byClock {
			domain = ProcessingTime
		}
		c.timers[domain].Add(timers.Timer{Owner: slot, Time: saved.time, Order: saved.order})
	}
	return nil
}
