package scriptfiles

import (
	"bytes"
	"errors"
	"log/slog"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/transom/transom/internal/text/textrows"
)

// A lineCutter makes a row of every line, as Java's BufferedReader does.
type lineCutter struct {
	source  string
	logger  *slog.Logger
	warning sync.Once
}

func (*lineCutter) Header(head []byte) (int, error) {
	if isBinary(head) {
		return 0, errors.New(`line 1: this is not text in the expected charset; name the right one, as in text_line_format("UTF-16")`)
	}
	return 0, nil
}

// isBinary also holds for UTF-16 that is read as UTF-8.
func isBinary(head []byte) bool {
	start := head[:min(len(head), 1<<10)]
	return bytes.Count(start, []byte{0}) > max(1, len(start)/8)
}

func (*lineCutter) Whole(lines []byte) int { return len(lines) }

func (c *lineCutter) Cut(rows []byte, isUTF8 bool, emit textrows.Emit) error {
	hasReturns := bytes.IndexByte(rows, '\r') >= 0
	for breaks := int64(0); len(rows) > 0; breaks++ {
		var line []byte
		if hasReturns {
			line, rows = cutLine(rows)
		} else if end := bytes.IndexByte(rows, '\n'); end >= 0 {
			line, rows = rows[:end], rows[end+1:]
		} else {
			line, rows = rows, nil
		}
		value := line
		if !isUTF8 && !utf8.Valid(line) {
			value = c.mend(line)
		}
		if err := emit(breaks, line, value, nil); err != nil {
			return err
		}
	}
	return nil
}

// cutLine divides text at its first line break, which neither part has.
func cutLine(text []byte) (line, rest []byte) {
	for end, c := range text {
		if c == '\n' || c == '\r' {
			return text[:end], afterBreak(text[end:])
		}
	}
	return text, text[len(text):]
}

// afterBreak takes text that starts with one.
func afterBreak(text []byte) []byte {
	if len(text) > 1 && text[0] == '\r' && text[1] == '\n' {
		return text[2:]
	}
	return text[1:]
}

func (c *lineCutter) mend(line []byte) []byte {
	c.warning.Do(func() {
		c.logger.Warn(c.source + ` has bytes that are not UTF-8, which are read as U+FFFD; name its charset, as in text_line_format("windows-1252")`)
	})
	mended, _ := unicode.UTF8.NewDecoder().Bytes(line) // It replaces what it cannot read.
	return mended
}
