package scriptfiles

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/google/uuid"
	"golang.org/x/text/encoding"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/checkpoint"
)

// publishAfter is how long the lines of a live job with no checkpoints stay hidden. Shorter means more and smaller files.
const publishAfter = 2 * time.Second

// parts writes the part files of one open sink. Each is hidden until it is whole, and never changes once it shows.
type parts struct {
	layout
	options engine.SinkOptions
	unique  string
	// encoder is nil for UTF-8.
	encoder *encoding.Encoder

	// mutex guards the rest against the timer.
	mutex sync.Mutex
	count int
	// open is nil, or the file of the last staged part, which has size bytes.
	open   *os.File
	buffer *bufio.Writer
	size   int64
	// staged has the parts that are not yet published, oldest first.
	staged []stagedPart
	// committed is the last commit of this run, which a checkpoint may hold.
	committed engine.Commit
	// timer is nil unless it is to publish. failure is the first that came of writing or publishing.
	timer   *time.Timer
	failure error
}

func newParts(l layout, options engine.SinkOptions) *parts {
	p := &parts{layout: l, options: options, unique: uuid.NewString(), buffer: bufio.NewWriterSize(nil, 64<<10)}
	if l.encoding != nil {
		p.encoder = l.encoding.NewEncoder()
	}
	return p
}

// attempt does work under the mutex, unless some has failed: a part may then end in half a line.
func (p *parts) attempt(work func() error) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.failure != nil {
		return p.failure
	}
	if err := work(); err != nil {
		p.failure = fmt.Errorf("cannot write to %s: %w", p.Base, err)
	}
	return p.failure
}

func (p *parts) followsClock() bool { return p.options.Live && !p.options.Checkpoints }

func (p *parts) write(_ context.Context, next engine.Commit, lines []string) error {
	return p.attempt(func() error {
		if p.followsClock() && p.timer == nil {
			p.timer = time.AfterFunc(publishAfter, p.publishNow)
		}
		folder := p.folderAt(time.Now())
		mustRoll := p.open == nil || folder != filepath.Dir(p.open.Name())
		for _, line := range lines {
			if mustRoll || p.PartBytes > 0 && p.size > p.PartBytes {
				if err := p.roll(folder, next); err != nil {
					return err
				}
				mustRoll = false
			}
			if p.encoder != nil {
				line = encodeText(p.encoder, line)
			}
			if err := cmp.Or(p.add(line), p.add(p.Ending)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (p *parts) add(text string) error {
	written, err := p.buffer.WriteString(text)
	p.size += int64(written)
	return err
}

// roll starts a new part.
func (p *parts) roll(folder string, next engine.Commit) (err error) {
	if err := cmp.Or(p.seal(), makeFolder(folder)); err != nil {
		return err
	}
	part := stagedPart{filepath.Join(folder, fmt.Sprintf("%s-%s-%d%s", p.Prefix, p.unique, p.count, p.Suffix)), next}
	p.open, err = os.OpenFile(part.hiddenPath(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	p.count++
	p.staged = append(p.staged, part)
	p.buffer.Reset(p.open)
	p.size = 0
	return p.add(p.Header)
}

// makeFolder is os.MkdirAll, with folders that outlast a crash.
func makeFolder(folder string) error {
	if exists(folder) {
		return nil
	}
	parent := filepath.Dir(folder)
	if err := cmp.Or(makeFolder(parent), os.MkdirAll(folder, 0o777)); err != nil {
		return err
	}
	return checkpoint.Sync(parent)
}

// seal makes the open part, if there is one, outlast a crash.
func (p *parts) seal() error {
	file := p.open
	if file == nil {
		return nil
	}
	p.open = nil
	return cmp.Or(p.buffer.Flush(), file.Sync(), file.Close(), checkpoint.Sync(filepath.Dir(file.Name())))
}

func (p *parts) commit(_ context.Context, commit engine.Commit) error {
	return p.attempt(func() error {
		p.committed = commit
		return p.seal()
	})
}

func (p *parts) confirm(_ context.Context, commit engine.Commit) error {
	return p.attempt(func() error {
		if commit.Run != p.committed.Run {
			return recoverParts(p.Base, commit)
		}
		return p.publishUpTo(commit.Number)
	})
}

func (p *parts) publishUpTo(commit int64) error {
	for len(p.staged) > 0 && p.staged[0].commit.Number <= commit {
		if err := p.staged[0].publish(); err != nil {
			return err
		}
		p.staged = p.staged[1:]
	}
	return nil
}

// publishNow needs no commit. The next call of the run's reports its failure.
func (p *parts) publishNow() {
	_ = p.attempt(func() error {
		if p.timer == nil {
			return nil
		}
		p.timer.Stop()
		p.timer = nil
		if err := p.seal(); err != nil {
			return err
		}
		return p.publishUpTo(p.committed.Number + 1)
	})
}

// abandon ends the writing. It removes the hidden parts, apart from those that a resumed job may have to publish.
func (p *parts) abandon() {
	p.publishNow() // The lines of a live job stand, although it fails later.
	p.mutex.Lock()
	defer p.mutex.Unlock()
	var err error
	if p.open != nil {
		err = p.open.Close()
	}
	for _, part := range p.staged {
		if !p.options.Checkpoints || part.commit.Number > p.committed.Number {
			err = errors.Join(err, os.Remove(part.hiddenPath()))
		}
	}
	p.open = nil
	p.staged = nil
	if err != nil && p.options.Logger != nil {
		p.options.Logger.Warn("an unfinished part file is left: " + err.Error())
	}
}
