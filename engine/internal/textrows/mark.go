package textrows

import (
	"encoding/binary"
	"errors"
	"hash/crc32"

	"github.com/transom/transom/internal/checkpoint"
)

// Mark sums up the start of a stream. Its bytes are part of the stored format.
func Mark(length int64, checksum uint32) []byte {
	return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(nil, uint64(length)), checksum)
}

// ReadMark is the reverse of Mark.
func ReadMark(mark []byte) (length int64, checksum uint32, err error) {
	if len(mark) != 12 {
		return 0, 0, errors.New("it was another kind of input")
	}
	return int64(binary.LittleEndian.Uint64(mark)), binary.LittleEndian.Uint32(mark[8:]), nil
}

type marker struct {
	length   int64
	checksum uint32
}

// add returns the mark of all the bytes so far.
func (m *marker) add(data []byte) []byte {
	m.length, m.checksum = m.length+int64(len(data)), crc32.Update(m.checksum, checkpoint.Castagnoli, data)
	return Mark(m.length, m.checksum)
}
