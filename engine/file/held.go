package file

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/transom/transom/internal/input"
	"github.com/transom/transom/internal/text/textrows"
)

// holds reports whether checkpoints have the text that was taken and not used.
func (s *textSplit) holds() bool { return s.Checkpoints && !s.replays }

// Holder returns nil unless the split holds.
func (s *textSplit) Holder() input.Holder {
	if !s.holds() {
		return nil
	}
	return holder{s}
}

type holder struct{ *textSplit }

// Restore does nothing the second time, which comes when the command has looked at the columns first.
func (h holder) Restore(held []byte) error {
	if h.restored != nil {
		return nil
	}
	h.restored = &textrows.Held{}
	return json.Unmarshal(held, h.restored)
}

func (h holder) Release(next int64) {
	if h.described.Load() {
		h.rows.Release(next)
	}
}

func (h holder) Held(last bool) []byte {
	held := h.restored
	if last {
		h.cut(context.Canceled)
		h.describing.Lock()
		defer h.describing.Unlock()
	}
	switch {
	case last && h.rows != nil:
		h.rows.AwaitStream()
		held = new(h.rows.Held())
	case h.described.Load():
		held = new(h.rows.Held())
		held.Partial = nil // After a crash, the stream may not go on from there.
	}
	if held == nil || held.Line == 0 && len(held.Rows)+len(held.Partial) == 0 {
		return nil
	}
	saved, _ := json.Marshal(held) // It has nothing that can fail.
	return saved
}

// rejoin puts the held text before a stream, which is either the rest of the same one or a new one.
func (s *textSplit) rejoin(decoded io.Reader, config *textrows.Config) io.Reader {
	held := *s.restored
	text := bufio.NewReaderSize(decoded, 2*len(held.Header)+64<<10)
	config.Line = held.Line
	config.Earlier = held.Meanings
	if len(held.Header) > 0 && len(held.Rows) == 0 { // A new stream may then have any columns.
		end, _ := held.FindHeader(firstLines(text))
		if end > 0 || len(held.Partial) == 0 && textrows.IsJSONRow(firstLine(text)) {
			s.warnOfPartialRow(held.Partial)
			return text
		}
	}
	config.Header = held.Header
	config.Restored = len(held.Header) + len(held.Rows)
	rest := textrows.Lazy(func() (io.Reader, error) { return s.afterRows(held, text) })
	return io.MultiReader(bytes.NewReader(held.Header), bytes.NewReader(held.Rows), rest)
}

// afterRows returns the text that follows the held rows.
func (s *textSplit) afterRows(held textrows.Held, text *bufio.Reader) (io.Reader, error) {
	joined := io.MultiReader(bytes.NewReader(held.Partial), text)
	if s.format == "text" {
		return joined, nil
	}
	head := firstLines(text)
	if len(held.Header) > 0 {
		end, same := held.FindHeader(head)
		switch {
		case end == 0:
			return joined, nil
		case !same:
			return nil, errors.New("the checkpoint holds unused rows of the last run, which had another header; give this run the same header")
		}
		s.warnOfPartialRow(held.Partial)
		_, err := text.Discard(end)
		return text, err
	}
	line, _, _ := bytes.Cut(head, []byte("\n"))
	isDocument := opensDocument(firstLine(text), s.format) && !s.wasCut
	if textrows.IsJSONRow(slices.Concat(held.Partial, line)) || !isDocument && !textrows.IsJSONRow(line) {
		return joined, nil
	}
	var rows io.Reader = text
	if isDocument {
		rows = textrows.Elements(text)
	}
	if textrows.IsJSONRow(held.Partial) {
		return io.MultiReader(bytes.NewReader(slices.Concat(held.Partial, []byte("\n"))), rows), nil
	}
	s.warnOfPartialRow(held.Partial)
	return rows, nil
}

// firstLines waits for a line that is not blank, and returns all the text that has come.
func firstLines(text *bufio.Reader) []byte {
	firstLine(text)
	head, _ := text.Peek(text.Buffered())
	return head
}

func (s *textSplit) warnOfPartialRow(partial []byte) {
	if len(bytes.TrimSpace(partial)) > 0 {
		s.Logger.Warn(fmt.Sprintf("%s was stopped in the middle of a row whose end has not come, so that row is left out: %.200q", s.name, partial))
	}
}
