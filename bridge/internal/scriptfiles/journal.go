package scriptfiles

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"github.com/transom/transom/internal/text/filemark"
)

// A journal is the mark of a watch, and so part of the stored format. It has a line for each file that was begun, which
// gets its line break once the file has been read. It only grows, so the marks of all batches share their bytes.
type journal []byte

const entryFormat = "%q %d %d %d"

// An entry describes a file as it was begun.
type entry struct {
	path string
	// before is the position that precedes the file's first line.
	before int64
	sum    filemark.Sum
}

func (j journal) begin(e entry) journal {
	return fmt.Appendf(j, entryFormat, e.path, e.before, e.sum.Length, e.sum.Checksum)
}

func (j journal) finish() journal { return append(j, '\n') }

// read returns the paths of all the files, and the entry of the last if that is unfinished.
func (j journal) read() (paths []string, unfinished *entry, err error) {
	for line := range bytes.Lines(j) {
		var e entry
		if _, err := fmt.Sscanf(string(line), entryFormat, &e.path, &e.before, &e.sum.Length, &e.sum.Checksum); err != nil {
			return nil, nil, errors.New("the checkpoint is of a source that did not watch its folder; leave out monitor_continuously, or choose another checkpoint folder to start again")
		}
		paths = append(paths, e.path)
		if !bytes.HasSuffix(line, []byte{'\n'}) {
			unfinished = &e
		}
	}
	return paths, unfinished, nil
}

func sumOf(path string) (sum filemark.Sum, err error) {
	file, err := os.Open(path)
	if err != nil {
		return sum, err
	}
	err = sum.AddAll(file)
	return sum, errors.Join(err, file.Close())
}

// verify fails unless the file still starts with the bytes that it had.
func (e entry) verify() error {
	file, err := os.Open(e.path)
	if err == nil {
		err = errors.Join(e.sum.Verify(file), file.Close())
	}
	if err != nil {
		return fmt.Errorf("the job was still reading %s, which has changed (%w); put it back, or choose another checkpoint folder to start again", e.path, err)
	}
	return nil
}
