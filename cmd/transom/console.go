package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/advice/unused"
	"github.com/transom/transom/internal/terminal"
)

const progressInterval = 200 * time.Millisecond

// A console is standard error: the log, and on a terminal a progress bar below it.
type console struct {
	isTerminal bool
	// showsResults is set if standard output is a terminal too.
	showsResults bool

	mutex sync.Mutex
	bar   *progressbar.ProgressBar
	// read and total are the bytes of all the input files.
	read, total int64
	// warned holds the settings that were said to have no effect.
	warned sync.Map
}

func newConsole() *console {
	return &console{isTerminal: terminal.Is(os.Stderr), showsResults: terminal.Is(os.Stdout)}
}

func (*console) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }
func (c *console) WithAttrs([]slog.Attr) slog.Handler             { return c }
func (c *console) WithGroup(string) slog.Handler                  { return c }

// Handle shows what Python printed as it is, and anything else as a message of the command's.
func (c *console) Handle(_ context.Context, record slog.Record) error {
	prefix := "transom: "
	text := record.Message
	if record.Level >= slog.LevelWarn {
		prefix += "warning: "
	}
	quiet := false
	record.Attrs(func(attr slog.Attr) bool {
		switch attr.Key {
		case "stream":
			prefix = ""
		case unused.Key:
			option := attr.Value.String()
			flag := setting.FlagOf(option)
			text = flag + strings.TrimPrefix(text, option)
			_, repeats := c.warned.LoadOrStore(flag, true)
			quiet = repeats || slices.Contains(ownOptions, option)
		default:
			text += fmt.Sprintf(" (%s: %s)", attr.Key, attr.Value)
		}
		return true
	})
	if quiet {
		return nil
	}
	_, err := fmt.Fprintln(c.above(os.Stderr), prefix+terminal.EscapeLines(text))
	return err
}

// above returns a writer that takes the bar away before it writes.
func (c *console) above(to io.Writer) io.Writer { return aboveBar{c, to} }

type aboveBar struct {
	*console
	to io.Writer
}

func (a aboveBar) Write(text []byte) (int, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.bar != nil {
		_ = a.bar.Clear() // A bar that cannot be drawn is no reason to stop.
	}
	return a.to.Write(text)
}

// meter returns the function to which one source reports its progress.
func (c *console) meter() func(read, total int64) {
	var lastRead, lastTotal int64
	return func(read, total int64) {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.read += read - lastRead
		c.total += total - lastTotal
		lastRead = read
		lastTotal = total
	}
}

func (c *console) showProgress(monitor *engine.Monitor) (hide func()) {
	if !c.isTerminal {
		return func() {}
	}
	stop := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		began := time.Now()
		for {
			select {
			case <-stop:
				_, _ = c.above(io.Discard).Write(nil)
				return
			case <-time.After(progressInterval):
				c.draw(monitor.Stats().In, time.Since(began))
			}
		}
	})
	return func() {
		close(stop)
		drawing.Wait()
	}
}

func (c *console) draw(rows int64, elapsed time.Duration) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if rows == 0 {
		return
	}
	// The bar stops short of its end, at which it would no longer draw itself. A stream has no end.
	end := max(c.total, c.read) + 1
	if c.total == 0 {
		end = -1
	}
	if c.bar == nil {
		c.bar = progressbar.NewOptions64(end, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(24), progressbar.OptionSetSpinnerChangeInterval(0))
	} else if end > 0 && end != c.bar.GetMax64() {
		c.bar.ChangeMax64(end)
	}
	_ = c.bar.Set64(c.read)
	c.bar.Describe(fmt.Sprintf("%d rows, %.0f rows/s", rows, float64(rows)/elapsed.Seconds()))
}
