package textrows

import (
	"bytes"
	"context"
	"io"
	"sync"

	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/panics"
)

// A backlog is the text that a goroutine has read from a live stream.
type backlog struct {
	// arrived and taken each get a value after a change. done is closed when the goroutine has ended.
	arrived, taken, done chan struct{}

	mutex sync.Mutex
	// data has been handed on up to given. What is handed on stays only if keeps is set.
	data  []byte
	given int
	keeps bool
	// err is what ended the stream.
	err error
}

// newBacklog takes the restored text at once, so that no checkpoint lacks it, and then reads a batch or so
// ahead. Once ctx has ended, it reads all that the stream still gives.
func newBacklog(ctx context.Context, stream io.Reader, config Config) *backlog {
	b := &backlog{arrived: make(chan struct{}, 1), taken: make(chan struct{}, 1), done: make(chan struct{}), keeps: config.Holds}
	restored, _ := io.ReadAll(io.LimitReader(stream, int64(config.Restored))) // It is in memory.
	b.add(restored, nil)
	room := min(max(32*config.BatchSize, smallestChunk), largestChunk/2)
	go func() {
		defer close(b.done)
		b.add(nil, panics.Guard(func() error { return b.read(ctx, stream, room) }))
	}()
	return b
}

func (b *backlog) read(ctx context.Context, stream io.Reader, room int) error {
	space := make([]byte, 1<<10)
	for {
		n, err := stream.Read(space)
		for waiting := b.add(space[:n], nil); waiting >= room && err == nil && ctx.Err() == nil; waiting = b.waiting() {
			select {
			case <-b.taken:
			case <-ctx.Done():
			}
		}
		if err != nil {
			return err
		}
		if n == len(space) && n < room/4 {
			space = make([]byte, 4*n)
		}
	}
}

// add returns the number of bytes that wait to be handed on.
func (b *backlog) add(data []byte, err error) int {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.data = append(b.data, data...)
	b.err = err
	if len(data) > 0 || err != nil {
		flow.Nudge(b.arrived)
	}
	return len(b.data) - b.given
}

func (b *backlog) waiting() int { return b.add(nil, nil) }

// handOn appends the bytes that wait. The error is that which ended the stream after them.
func (b *backlog) handOn(to []byte) ([]byte, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	to = append(to, b.data[b.given:]...)
	if !b.keeps {
		b.data = b.data[:0]
	}
	b.given = len(b.data)
	flow.Nudge(b.taken)
	return to, b.err
}

// forget drops the first of the bytes that it keeps.
func (b *backlog) forget(size int) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.data = b.data[size:]
	b.given -= size
}

// kept returns a copy of the bytes that it has not forgotten.
func (b *backlog) kept() []byte {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return bytes.Clone(b.data)
}
