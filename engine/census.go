package engine

import (
	"context"
	"math"
	"slices"
	"sync"
)

// A census tells other goroutines how many values a channel has accepted. Only its receiver can count them, since
// a value is for a moment neither in the channel nor in a batch, and others may receive from it too.
type census struct {
	asked chan chan<- int64
	// pending is the receiver's own.
	pending []inquiry
	ended   chan struct{}
	end     func()
}

// An inquiry is answered once so many values have been received, or the channel is empty.
type inquiry struct {
	until  int64
	answer chan<- int64
}

func newCensus() *census {
	c := &census{asked: make(chan chan<- int64), ended: make(chan struct{})}
	c.end = sync.OnceFunc(func() { close(c.ended) })
	return c
}

// ask is Accepted of an input.Intake.
func (c *census) ask(ctx context.Context) (int64, error) {
	answer := make(chan int64, 1)
	for asked := c.asked; ; {
		select {
		case asked <- answer:
			asked = nil
		case count := <-answer:
			return count, nil
		case <-c.ended:
			return math.MaxInt64, nil
		case <-ctx.Done():
			return 0, context.Cause(ctx)
		}
	}
}

// hear takes an inquiry, given how many values have been received and how many wait.
func (c *census) hear(answer chan<- int64, received int64, waiting int) {
	c.pending = append(c.pending, inquiry{received + int64(waiting), answer})
}

// serve takes the inquiries that have come, and answers those that it can.
func (c *census) serve(received int64, waiting func() int) {
	for more := true; more; {
		select {
		case answer := <-c.asked:
			c.hear(answer, received, waiting())
		default:
			more = false
		}
	}
	c.pending = slices.DeleteFunc(c.pending, func(i inquiry) bool {
		if received < i.until && waiting() > 0 {
			return false
		}
		i.answer <- received
		return true
	})
}
