package flow

import "time"

// A Message is what passes between two stages: a batch of rows, or else a signal.
type Message struct {
	Batch Batch
	// Signal is nil for a batch.
	Signal Signal
}

// A Signal controls the stages, as a *Barrier, a Silence or an End does. Each stage passes it on by every port, after all
// that follows from the messages before it. Watermarks are no signals: one may follow each row, so they lie among the rows.
type Signal interface{ isSignal() }

// Silence is how long every split has kept the source waiting.
type Silence time.Duration

// A Tick says that the Alarm of some operator has rung.
type Tick struct{}

// A Raise moves the watermark of the first step that reads event times up to a time, and goes no further.
type Raise int64

// End follows a stream's last row. Barriers still come after it, while other sources of the job go on.
type End struct{}

func (*Barrier) isSignal() {}
func (Silence) isSignal()  {}
func (Tick) isSignal()     {}
func (Raise) isSignal()    {}
func (End) isSignal()      {}

// Absorb is how the last stage of a branch handles a signal.
func Absorb(signal Signal) error {
	if barrier, ok := signal.(*Barrier); ok {
		barrier.arrive()
	}
	return nil
}
