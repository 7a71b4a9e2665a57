package textrows

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/transom/transom/internal/flow"
)

const (
	// linger is how long a live source's rows wait for more.
	linger = time.Millisecond
	// sampleLinger is the same while the types are being found.
	sampleLinger = 30 * time.Millisecond
)

// An input buffers a stream of text.
type input struct {
	reader io.Reader
	// pieces is nil unless the stream is live. A goroutine then reads it, since a read cannot be cancelled.
	pieces chan piece
	buffer []byte
	// err is what ended the stream.
	err error
}

type piece struct {
	data []byte
	err  error
}

func newInput(ctx context.Context, reader io.Reader, live bool) *input {
	in := &input{reader: reader}
	if live {
		in.pieces = make(chan piece, 256)
		go func() {
			for space := []byte(nil); ; {
				if len(space) < 1<<10 {
					space = make([]byte, 64<<10)
				}
				n, err := reader.Read(space)
				if flow.Send(ctx, in.pieces, piece{space[:n], err}) != nil || err != nil {
					return
				}
				space = space[n:]
			}
		}()
	}
	return in
}

// fill reads until the buffer has size bytes or the stream ends. A live stream's fill also ends
// some patience after its first bytes, and then reports a pause.
func (in *input) fill(ctx context.Context, size int, patience time.Duration) (paused bool) {
	if in.pieces == nil {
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
		pieces := in.pieces
		if ctx.Err() != nil {
			pieces = nil
		}
		select {
		case next := <-pieces:
			if in.buffer, in.err = append(in.buffer, next.data...), next.err; deadline == nil {
				deadline = time.After(patience)
			}
		case <-deadline:
			return true
		case <-ctx.Done():
			for left := len(in.pieces); left > 0; left-- { // They have left the stream, which cannot give them again.
				in.buffer = append(in.buffer, (<-in.pieces).data...)
			}
			in.err = context.Cause(ctx)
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
