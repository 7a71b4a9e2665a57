package textrows

import (
	"errors"
	"io"
	"slices"
	"sync"
	"time"
)

const (
	// linger is how long a live source's rows wait for more.
	linger = time.Millisecond
	// sampleLinger is the same while the types are being found.
	sampleLinger = 30 * time.Millisecond
	// settleLinger is how much longer they wait if they leave the meaning of a column open.
	settleLinger = 2 * time.Second
)

// An input buffers a stream of text.
type input struct {
	reader io.Reader
	// live is nil unless the stream is live, and then reads it.
	live   *backlog
	buffer []byte
	// err is what ended the stream.
	err error
}

// fill reads until the buffer has size bytes or the stream ends. A live stream's fill also ends
// some patience after its first bytes, or when limit is closed, and then reports a pause.
func (in *input) fill(size int, patience time.Duration, limit <-chan struct{}) (paused bool) {
	if in.live == nil {
		if have := len(in.buffer); have < size && in.err == nil {
			in.buffer = slices.Grow(in.buffer, size-have)
			for in.err == nil && have < size {
				var n int
				n, in.err = in.reader.Read(in.buffer[have:size])
				have += n
			}
			in.buffer = in.buffer[:have]
		}
		return false
	}
	var deadline <-chan time.Time
	for len(in.buffer) < size && in.err == nil {
		select {
		case <-in.live.arrived:
			in.buffer, in.err = in.live.handOn(in.buffer)
			if deadline == nil {
				deadline = time.After(patience)
			}
		case <-deadline:
			return true
		case <-limit:
			return true
		}
	}
	return false
}

func (in *input) atEnd() bool { return errors.Is(in.err, io.EOF) }

// take removes the buffer's first bytes. spare, which may be nil, becomes the buffer.
func (in *input) take(size int, spare []byte) []byte {
	taken := in.buffer[:size]
	if size <= len(in.buffer)/2 { // Copying the rest for each small piece would be quadratic.
		in.buffer = in.buffer[size:]
		return append(spare[:0], taken...)
	}
	in.buffer = append(spare[:0], in.buffer[size:]...)
	return taken
}

// Lazy returns a stream that is opened at its first read.
func Lazy(open func() (io.Reader, error)) io.Reader { return &lazy{open: sync.OnceValues(open)} }

type lazy struct{ open func() (io.Reader, error) }

func (l *lazy) Read(to []byte) (int, error) {
	stream, err := l.open()
	if err != nil {
		return 0, err
	}
	return stream.Read(to)
}
