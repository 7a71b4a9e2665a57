package process

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/transom/transom/internal/advice/setting"
)

// dumpPatience is how long a hung worker gets to write its stack.
const dumpPatience = 200 * time.Millisecond

// A Call is one call of a user's function: an operation of a step, or a row of a batch.
type Call struct {
	Function string
	Position int
}

// A Death says how a worker ended.
type Death struct {
	Signaled bool
	// Hung is the limit that one call passed, if the worker was killed for that.
	Hung time.Duration
	// Call is the last one that the worker announced, if it was asked to.
	Call Call

	status syscall.WaitStatus
	stack  string
}

// Error gives the cause and the Python stack.
func (d *Death) Error() string {
	how := fmt.Sprintf("exited with status %d", d.status.ExitStatus())
	switch signal := d.status.Signal(); {
	case d.Hung > 0:
		how = fmt.Sprintf("spent more than %s in one call, the limit that %s sets", d.Hung, setting.CallTimeout)
	case signal == syscall.SIGKILL:
		how = "was killed by SIGKILL, which the system sends when memory runs out"
	case d.Signaled:
		how = fmt.Sprintf("was killed by %s (%s)", unix.SignalName(signal), signal)
	}
	if d.stack != "" {
		how += "\nPython stack (most recent call first):\n" + d.stack
	}
	return "the Python worker " + how
}

// Death describes a worker that has exited.
func (w *Worker) Death() error {
	status, _ := w.command.ProcessState.Sys().(syscall.WaitStatus)
	return &Death{Signaled: status.Signaled(), Hung: time.Duration(w.hung.Load()), Call: w.call, status: status, stack: w.stack}
}

// readStatus reads what _worker/status.py and Python's fault handler write.
func (w *Worker) readStatus(r io.Reader) {
	lines := bufio.NewScanner(r)
	if lines.Scan() {
		w.greeting <- []byte(lines.Text())
	}
	var frames []string
	for lines.Scan() {
		line := lines.Text()
		if line == "beat" {
			w.missed.Store(0)
		} else if tenant, ok := strings.CutPrefix(line, "serving "); ok {
			number, _ := strconv.ParseInt(tenant, 10, 64)
			w.missed.Store(0)
			if w.hung.Load() == 0 { // The blame stays with a call that returns just too late.
				w.serving.Store(number)
			}
		} else if call, ok := strings.CutPrefix(line, "call "); ok {
			position, function, _ := strings.Cut(call, " ")
			w.call.Function = function
			w.call.Position, _ = strconv.Atoi(position)
		} else if strings.HasPrefix(line, "  File ") && !strings.Contains(line, "/transom/_worker/") {
			frames = append(frames, line)
		}
	}
	w.stack = strings.Join(frames, "\n")
}

// BeatInterval returns how often a worker must give a sign of progress under a limit on its calls.
func BeatInterval(limit time.Duration) time.Duration {
	return min(max(limit/4, 10*time.Millisecond), time.Second)
}

// KillIfHung ends the worker once it has given no sign of progress for limit. It counts ticks, and not
// time, so that a machine that was suspended does not wake to a kill.
func (w *Worker) KillIfHung(limit time.Duration) {
	w.watch(BeatInterval(limit), func() time.Duration { return limit })
}

// watch is KillIfHung for a limit that changes, and that is 0 while there is none.
func (w *Worker) watch(interval time.Duration, present func() time.Duration) {
	w.watching.Go(func() {
		ticks := time.NewTicker(interval)
		defer ticks.Stop()
		limit := present()
		for time.Duration(w.missed.Add(1)-2)*interval <= limit || limit == 0 {
			select {
			case <-ticks.C:
				limit = present()
			case <-w.exited:
				return
			}
		}
		w.hung.Store(int64(limit))
		_ = w.command.Process.Signal(syscall.SIGUSR2) // These fail only if it has exited.
		time.Sleep(dumpPatience)
		_ = w.command.Process.Kill()
	})
}
