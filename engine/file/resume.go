package file

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"

	"github.com/transom/transom/internal/text/filemark"
	"github.com/transom/transom/internal/text/textrows"
)

// mostKeptBytes bounds the memory of a source's verified streams. Any more files are decoded a second time.
const mostKeptBytes = 64 << 20

// A resumption is what a text split knows of the checkpoint that its run resumes from.
type resumption struct {
	read filemark.Sum
	// restart is the mark's, and skipTo is the same once the run has said that it needs no row before that.
	restart filemark.Restart
	skipTo  filemark.Restart
	// verified may be nil.
	verified *verifiedText
}

// A verifiedText is a stream that cannot seek, which Verify has left at the restart.
type verifiedText struct {
	io.Reader
	input *fileInput
}

// drop frees the verified stream.
func (r *resumption) drop() error {
	verified := r.verified
	r.verified = nil
	if verified == nil {
		return nil
	}
	return verified.input.Close()
}

// Verify checksums the text that the job has read, and parses none of it.
func (s *textSplit) Verify(ctx context.Context, mark []byte) error {
	if err := s.resumed.drop(); err != nil {
		return err
	}
	other := s.again()
	if err := other.openFile(); err != nil {
		return err
	}
	err := s.verify(ctx, &other, mark)
	if s.resumed.verified != nil {
		return err
	}
	return errors.Join(err, other.Close())
}

func (s *textSplit) verify(ctx context.Context, other *fileInput, mark []byte) error {
	text, syntax, err := other.openText(ctx)
	if err != nil {
		return err
	}
	read, restart, err := filemark.Decode(mark)
	if err != nil {
		return err
	}
	s.resumed = resumption{read: read, restart: restart}
	if start, isPlain := other.plainStart(syntax); isPlain {
		return read.Verify(io.NewSectionReader(other.stream.(io.ReaderAt), start, math.MaxInt64))
	}
	again := read.Length - restart.Before.Length
	if restart.Position == 0 || s.follow || s.keptBytes.Add(again+s.decoderBytes()) > mostKeptBytes {
		return read.Verify(text)
	}
	var tail bytes.Buffer
	before := io.LimitReader(text, restart.Before.Length)
	if err := read.Verify(io.MultiReader(before, io.TeeReader(text, &tail))); err != nil {
		return err
	}
	s.resumed.verified = &verifiedText{io.MultiReader(&tail, text), other}
	return nil
}

// decoderBytes is about what the input's decoder holds.
func (in *fileInput) decoderBytes() int64 {
	if in.compression == ".zs" {
		return 8 << 20
	}
	return 256 << 10
}

// SkipTo lets the rows start at the mark's restart.
func (s *textSplit) SkipTo(position int64) {
	if s.resumed.restart.Position <= position {
		s.resumed.skipTo = s.resumed.restart
	}
}

// textFrom returns the split's text from an offset on, by the quickest way there.
func (s *textSplit) textFrom(offset int64, syntax textrows.Syntax) (io.Reader, error) {
	verified := s.resumed.verified
	if verified != nil && offset == s.resumed.restart.Before.Length {
		s.meter.add(verified.input.meter.read.Load())
		verified.input.meter = s.meter
		return verified.take(), nil
	}
	if err := s.resumed.drop(); err != nil {
		return nil, err
	}
	if start, isPlain := s.plainStart(syntax); isPlain {
		if err := s.seek(start + offset); err != nil {
			return nil, err
		}
		return s.bytes(s.reading)
	}
	text, _, err := s.openText(s.reading)
	if err != nil {
		return nil, err
	}
	_, err = io.CopyN(io.Discard, text, offset)
	return text, err
}

// take hands the stream over, so that its memory is free once it has been read.
func (v *verifiedText) take() io.Reader {
	text := v.Reader
	v.Reader = nil
	return text
}

// plainStart reports whether the bytes of an open file are its text, and how many come before that as a byte-order mark.
func (in *fileInput) plainStart(syntax textrows.Syntax) (start int64, isPlain bool) {
	file, ok := in.stream.(io.ReaderAt)
	if !ok || in.compression != "" {
		return 0, false
	}
	if json, ok := syntax.(*textrows.JSONLines); ok && json.FromDocument {
		return 0, false
	}
	var first [3]byte
	_, _ = file.ReadAt(first[:], 0) // What is not read matches nothing.
	switch {
	case in.form.KeepsMark:
	case string(first[:]) == "\uFEFF":
		return int64(len(first)), true
	case string(first[:2]) == "\xFF\xFE", string(first[:2]) == "\xFE\xFF":
		return 0, false
	}
	return 0, !in.transcoded()
}

// seek passes over the first bytes of an open file, which count as read.
func (in *fileInput) seek(offset int64) error {
	in.meter.add(offset)
	switch {
	case in.follower != nil:
		return in.follower.seek(offset)
	case in.file != nil:
		in.file.offset = offset
		return nil
	}
	_, err := in.stream.(io.Seeker).Seek(offset, io.SeekStart)
	return err
}
