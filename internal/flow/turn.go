package flow

import "context"

// A Turn follows each message of a source whose rows reach an operator with several inputs. Once it has come by
// every way, that operator has had all that follows from the message.
type Turn struct {
	// Source is its position in the plan.
	Source int
	joins  *Barrier
}

// Idleness says that a stream has fallen idle, or that it no longer is.
type Idleness bool

func (*Turn) isSignal()    {}
func (Idleness) isSignal() {}

// NewTurn returns one that has so many operators with several inputs to reach.
func NewTurn(source, joins int) *Turn { return &Turn{source, NewBarrier(joins)} }

// Arrive is called once for each of them.
func (t *Turn) Arrive() { t.joins.arrive() }

// Wait returns once it has reached them all, or with the cause of ctx.
func (t *Turn) Wait(ctx context.Context) error { return t.joins.Wait(ctx) }
