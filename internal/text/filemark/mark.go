// Package filemark is the engine.Batch.Mark of a file: a checksum of what has been read, and a place
// from which reading can start again. It is part of the stored format.
//
// A mark is a length of 8 bytes and a CRC-32C of 4, both little-endian. A Restart may follow, as JSON.
package filemark

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/transom/transom/internal/checkpoint"
)

const sumBytes = 12

var errOtherKind = errors.New("it was another kind of input")

// A Sum describes the first bytes of a stream.
type Sum struct {
	Length   int64  `json:"length"`
	Checksum uint32 `json:"checksum"`
}

// Add takes the next bytes.
func (s *Sum) Add(data []byte) {
	s.Length += int64(len(data))
	s.Checksum = crc32.Update(s.Checksum, checkpoint.Castagnoli, data)
}

// A block is large enough to need few reads, and small enough to stay in the processor's cache.
type block [256 << 10]byte

var blocks = sync.Pool{New: func() any { return new(block) }}

// AddAll takes the rest of a stream.
func (s *Sum) AddAll(stream io.Reader) error {
	buffer := blocks.Get().(*block)
	defer blocks.Put(buffer)
	for {
		n, err := stream.Read(buffer[:])
		s.Add(buffer[:n])
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// Verify reads the bytes that the sum describes, and no more. It fails if they are other ones.
func (s Sum) Verify(stream io.Reader) error {
	var found Sum
	if err := found.AddAll(io.LimitReader(stream, s.Length)); err != nil {
		return err
	}
	switch {
	case found.Length < s.Length:
		return fmt.Errorf("it has %d bytes, and had at least %d", found.Length, s.Length)
	case found != s:
		return fmt.Errorf("its first %d bytes differ", s.Length)
	}
	return nil
}

// Encode returns a mark. The restart is nil, or from Restart.Encode.
func Encode(read Sum, restart []byte) []byte {
	mark := make([]byte, 0, sumBytes+len(restart))
	mark = binary.LittleEndian.AppendUint64(mark, uint64(read.Length))
	mark = binary.LittleEndian.AppendUint32(mark, read.Checksum)
	return append(mark, restart...)
}

// Decode is the reverse of Encode. The restart is the zero value if the mark has none.
func Decode(mark []byte) (read Sum, restart Restart, err error) {
	if len(mark) < sumBytes {
		return Sum{}, Restart{}, errOtherKind
	}
	if len(mark) > sumBytes && json.Unmarshal(mark[sumBytes:], &restart) != nil {
		return Sum{}, Restart{}, errOtherKind
	}
	read.Length = int64(binary.LittleEndian.Uint64(mark))
	read.Checksum = binary.LittleEndian.Uint32(mark[8:])
	return read, restart, nil
}
