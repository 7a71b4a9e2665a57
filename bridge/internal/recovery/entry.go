package recovery

import (
	"slices"
	"sync/atomic"

	"github.com/klauspost/compress/snappy"

	"github.com/transom/transom/proto/workerpb"
)

// An entry is a logged request. The session's mutex guards the fields that are not atomic.
type entry struct {
	data []byte
	// compressed is set in a long log, where memory matters more than the time.
	compressed bool
	// save, if not nil, takes the reply into the saved state, which then covers the log up to here.
	save func(*workerpb.Reply)

	// answered is set once any worker has replied.
	answered atomic.Bool
	// delivered is set once the sender's wait has returned.
	delivered atomic.Bool
	// outcome is what a recovery has left for the sender's wait, or nil.
	outcome *outcome
}

// An outcome is what a request came to.
type outcome struct {
	reply *workerpb.Reply
	err   error
}

func (e *entry) request() ([]byte, error) {
	if e.compressed {
		return snappy.Decode(nil, e.data)
	}
	return e.data, nil
}

func (e *entry) compress() {
	e.data = slices.Clone(snappy.Encode(nil, e.data))
	e.compressed = true
}

// take returns the outcome and lets go of its reply, since the entry may stay in the log for long.
func (o *outcome) take() (*workerpb.Reply, error) {
	reply := o.reply
	o.reply = nil
	return reply, o.err
}
