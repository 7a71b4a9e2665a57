package columnar

import (
	"encoding/binary"
	"errors"
	"io"

	arrow18 "github.com/apache/arrow-go/v18/arrow"
	ipc18 "github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"
)

// Arrow's readers tell a record's length only by reading it, so this file reads the metadata itself.
// These are the places of the fields in the tables of Message.fbs and File.fbs.
const (
	messageTypeField   = 6
	messageHeaderField = 8
	messageBodyField   = 10
	recordRowsField    = 4
	footerRecordsField = 10
	// blockBytes is the size of each of the footer's records, which starts with an offset.
	blockBytes = 24
)

var errMetadata = errors.New("its metadata is damaged")

// A message is what the metadata says of one part of an IPC file.
type message struct {
	isRecord bool
	rows     int64
	// end is the offset that follows its body.
	end int64
}

// readMessage returns io.EOF at the end of a stream.
func readMessage(data *io.SectionReader, offset int64) (message, error) {
	const continuation = -1
	length, err := readInt32(data, offset)
	if err == nil && length == continuation {
		offset += 4
		length, err = readInt32(data, offset)
	}
	if err != nil {
		return message{}, err
	}
	if length == 0 {
		return message{}, io.EOF
	}
	offset += 4
	table, err := readTable(data, offset, length)
	if err != nil {
		return message{}, err
	}
	body := table.GetInt64Slot(messageBodyField, 0)
	m := message{end: offset + length + body}
	m.isRecord = ipc18.MessageType(table.GetByteSlot(messageTypeField, 0)) == ipc18.MessageRecordBatch
	if m.isRecord {
		var record flatbuffers.Table
		table.Union(&record, flatbuffers.UOffsetT(table.Offset(messageHeaderField)))
		m.rows = record.GetInt64Slot(recordRowsField, 0)
	}
	if body < 0 || body > data.Size() || m.rows < 0 {
		return message{}, errMetadata
	}
	return m, nil
}

func readInt32(data *io.SectionReader, offset int64) (int64, error) {
	var word [4]byte
	if _, err := data.ReadAt(word[:], offset); err != nil {
		return 0, errMetadata
	}
	return int64(int32(binary.LittleEndian.Uint32(word[:]))), nil
}

func readTable(data *io.SectionReader, offset, length int64) (flatbuffers.Table, error) {
	if length < 0 || length > data.Size() {
		return flatbuffers.Table{}, errMetadata
	}
	encoded := make([]byte, length)
	if _, err := data.ReadAt(encoded, offset); err != nil {
		return flatbuffers.Table{}, errMetadata
	}
	return flatbuffers.Table{Bytes: encoded, Pos: flatbuffers.GetUOffsetT(encoded)}, nil
}

// An ipcFile is the file form, whose footer lists its records.
type ipcFile struct {
	*ipc18.FileReader
	data *io.SectionReader
	next int
}

func (f *ipcFile) Read() (arrow18.RecordBatch, error) {
	if f.next == f.NumRecords() {
		return nil, io.EOF
	}
	f.next++
	return f.RecordBatch(f.next - 1)
}

func (f *ipcFile) skip(rows int64) (skipped Skipped, err error) {
	footerEnd := f.data.Size() - int64(len("ARROW1")) - 4
	length, err := readInt32(f.data, footerEnd)
	if err != nil {
		return Skipped{}, err
	}
	footer, err := readTable(f.data, footerEnd-length, length)
	if err != nil {
		return Skipped{}, err
	}
	for ; f.next < f.NumRecords(); f.next++ {
		blocks := footer.Vector(flatbuffers.UOffsetT(footer.Offset(footerRecordsField)))
		offset := footer.GetInt64(blocks + flatbuffers.UOffsetT(f.next*blockBytes))
		record, err := readMessage(f.data, offset)
		if err != nil {
			return Skipped{}, errMetadata
		}
		if record.rows > rows-skipped.Rows {
			break
		}
		skipped.Rows += record.rows
		skipped.Bytes += record.end - offset
	}
	return skipped, nil
}

// An ipcStream is the stream form, whose dictionaries lie between its records.
type ipcStream struct {
	*ipc18.Reader
	data *io.SectionReader
}

// skip starts again, on the stream without its first records.
func (s *ipcStream) skip(rows int64) (skipped Skipped, err error) {
	var kept []io.Reader
	var offset int64
	for {
		next, err := readMessage(s.data, offset)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return Skipped{}, err
		}
		if next.rows > rows-skipped.Rows {
			break
		}
		if next.isRecord {
			skipped.Rows += next.rows
			skipped.Bytes += next.end - offset
		} else {
			kept = append(kept, io.NewSectionReader(s.data, offset, next.end-offset))
		}
		offset = next.end
	}
	kept = append(kept, io.NewSectionReader(s.data, offset, s.data.Size()-offset))
	s.Reader, err = ipc18.NewReader(io.MultiReader(kept...), ipcOptions(s.data)...)
	return skipped, err
}
