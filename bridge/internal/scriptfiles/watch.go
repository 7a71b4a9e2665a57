package scriptfiles

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/text/textrows"
)

// A watch is the one split of a source that looks for new files. It reads each once, one after another, as a single
// reader of Flink's does. So they share a watermark, which none holds back. Its positions count the lines of them all.
type watch struct {
	paths    []string
	interval time.Duration
	form     textrows.Form
	options  engine.SourceOptions

	journal journal
	begun   map[string]bool
	// waiting has the files of the last look that are yet to be begun, and nextLook is when another is due.
	waiting  []string
	nextLook time.Time
	// current is nil between two files, and rows is nil until that one is open.
	current *entry
	rows    engine.Split
	// next is the position that follows the rows so far.
	next int64
}

func newWatch(paths []string, interval time.Duration, form textrows.Form, options engine.SourceOptions) *watch {
	options.Checkpoints = false // The journal takes the place of the files' own marks.
	return &watch{paths: paths, interval: interval, form: form, options: options, begun: map[string]bool{}, next: 1}
}

func (w *watch) Name() string                                { return strings.Join(w.paths, ", ") }
func (*watch) Schema(context.Context) (*arrow.Schema, error) { return valueSchema, nil }
func (*watch) Live() bool                                    { return true }
func (*watch) Replays() bool                                 { return true }
func (*watch) Position() int64                               { return 0 }

// Verify also takes over the journal.
func (w *watch) Verify(_ context.Context, mark []byte) error {
	w.journal = slices.Clone(mark)
	paths, unfinished, err := w.journal.read()
	for _, path := range paths {
		w.begun[path] = true
	}
	w.current = unfinished
	if unfinished == nil {
		return err
	}
	return unfinished.verify()
}

// Resume leaves an unfinished file to be read from its start. The run drops the rows before the position.
func (w *watch) Resume(position int64) error {
	w.next = max(w.next, position)
	return nil
}

func (w *watch) Close() error {
	rows := w.rows
	w.rows = nil
	if rows == nil {
		return nil
	}
	return rows.Close()
}

func (w *watch) Next(ctx context.Context) (engine.Batch, error) {
	for w.current == nil && ctx.Err() == nil {
		if err := w.advance(ctx); err != nil {
			return engine.Batch{}, err
		}
	}
	if ctx.Err() != nil {
		return engine.Batch{}, context.Cause(ctx)
	}
	batch, err := w.read(ctx)
	if errors.Is(err, io.EOF) {
		w.journal = w.journal.finish()
		w.current = nil
		return engine.Batch{Next: w.next, Mark: slices.Clip(w.journal)}, w.Close()
	}
	if err != nil {
		return engine.Batch{}, err
	}
	return w.place(batch), nil
}

// advance begins a file that is waiting, or else looks for more when that is due.
func (w *watch) advance(ctx context.Context) error {
	if len(w.waiting) > 0 {
		path := w.waiting[0]
		w.waiting = w.waiting[1:]
		return w.begin(path)
	}
	select {
	case <-ctx.Done():
		return nil
	case <-time.After(time.Until(w.nextLook)):
	}
	for _, path := range w.paths {
		files, err := filesAt(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		w.waiting = append(w.waiting, files...)
	}
	w.nextLook = time.Now().Add(w.interval)
	return nil
}

// begin leaves an empty file for a later look, since its writer may only just have made it.
func (w *watch) begin(path string) error {
	if w.begun[path] {
		return nil
	}
	sum, err := sumOf(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return unreadable(path, err)
	case sum.Length > 0:
		w.begun[path] = true
		w.current = &entry{path: path, before: w.next - 1, sum: sum}
		w.journal = w.journal.begin(*w.current)
	}
	return nil
}

func (w *watch) read(ctx context.Context) (engine.Batch, error) {
	if w.rows == nil {
		splits, err := openFiles(w.form, []string{w.current.path}, w.options)
		if err != nil {
			return engine.Batch{}, err
		}
		w.rows = splits[0]
		if _, err := w.rows.Schema(ctx); err != nil {
			return engine.Batch{}, err
		}
	}
	return w.rows.Next(ctx)
}

// place turns the lines of the current file's batch into positions.
func (w *watch) place(batch engine.Batch) engine.Batch {
	lines := make([]int64, len(batch.Lines))
	for i, line := range batch.Lines {
		lines[i] = w.current.before + line
		batch.Next = lines[i] + 1
	}
	for i := range batch.Rejected {
		row := &batch.Rejected[i]
		row.Reason = fmt.Errorf("%s, line %d: %w", w.current.path, row.Line, row.Reason)
		row.Line += w.current.before
		batch.Next = max(batch.Next, row.Line+1)
	}
	w.next = max(w.next, batch.Next)
	batch.Lines = lines
	batch.Unit = "overall line"
	batch.Mark = slices.Clip(w.journal)
	return batch
}
