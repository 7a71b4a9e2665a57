package seeded_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"
)

// An ending is how a run that was not refused has ended.
type ending int

const (
	stopped ending = iota
	killed
	finished
)

const (
	mostEvents       = 30
	mostPythonEvents = 3
	// longestWait ends the wait for a checkpoint, which an input with nothing new does not lead to.
	longestWait = 5 * time.Second
)

// shake runs the job again and again, until it has finished.
func (d *draw) shake() {
	if d.sink.inParts && d.source.pipe == nil && d.oneIn(3) {
		d.refuseToOverwrite()
	}
	events := mostEvents
	if d.job.python {
		events = mostPythonEvents
	}
	for range events {
		if d.source.follows && d.source.feed.isDone() {
			break
		}
		last := d.run(true)
		if last == finished {
			return
		}
		// A killed run's last request may still be on its way, and would look like a change.
		isSettled := last == stopped || d.bucket == nil
		if d.oneIn(8) && isSettled && d.newestCheckpoint() != "" {
			d.refuseAChange()
		}
	}
	if d.source.follows {
		d.source.feed.step(math.MaxInt32)
	}
	for d.run(false) != finished {
	}
}

func (d *draw) resuming(job []string, more ...string) []string {
	return slices.Concat(d.command(job), []string{"--checkpoint=" + d.place()}, more)
}

// run starts the job with settings that must not change its results.
func (d *draw) run(interrupts bool) ending {
	every := pick(d, "1ms", "1ms", "1ms", "100us", "3ms", "1h")
	size := pick(d, 1, 1, 2, 3, 7, 50)
	parallelism := 1 + d.random.IntN(3)
	if !interrupts {
		every = "20ms"
		size *= 100
	}
	var flags, env []string
	if d.job.python {
		parallelism = pick(d, 1, 1, 2)
		size *= 5
		flags, env = d.slowFunctions(interrupts)
		if d.oneIn(3) {
			flags = append(flags, "--no-compile")
		}
	}
	flags = append(flags, "--checkpoint-every="+every, fmt.Sprint("--batch-size=", size), fmt.Sprint("--parallelism=", parallelism))
	if d.source.follows && interrupts {
		flags = append(flags, "--follow")
	}
	job := d.job.args
	if d.oneIn(5) && d.job.swapped != nil && d.hasCommittedRows() { // A file keeps the order that it has.
		job = d.job.swapped
	}
	mayFail := d.troubleStore()

	p := d.start(d.resuming(job, flags...), env)
	var signal syscall.Signal
	if interrupts {
		signal = d.interrupt(p, every != "1h")
	}
	d.awaitEnd(p)
	if d.bucket != nil {
		d.bucket.Fail(nil)
	}
	end := d.judge(p, signal, mayFail)
	if d.sink.isStdout() {
		rows := rowsOf(d.sink.format, p.stdout.String())
		require.True(d.t, d.printed.add(rows, end == killed), "%d printed rows, starting %q, do not go on from a row between %d and %d",
			len(rows), rows[:min(1, len(rows))], d.printed.earliest, d.printed.latest)
	}
	return end
}

// slowFunctions may have each call take a while, or one call hang until its deadline.
func (d *draw) slowFunctions(interrupts bool) (flags, env []string) {
	switch {
	case d.oneIn(5):
		trigger := filepath.Join(d.t.TempDir(), "hang")
		require.NoError(d.t, os.WriteFile(trigger, nil, 0o600))
		return []string{"--call-timeout=3s"}, []string{"HANG_ONCE=" + trigger}
	case interrupts && d.oneIn(2):
		return nil, []string{"DELAY=0.001"}
	}
	return nil, nil
}

// interrupt sends a signal while the process starts, soon after it has resumed, or soon after a checkpoint.
func (d *draw) interrupt(p *process, takesCheckpoints bool) syscall.Signal {
	signal := pick(d, syscall.SIGKILL, syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT)
	if d.source.pipe != nil { // A kill loses what was read from it.
		signal = pick(d, syscall.SIGTERM, syscall.SIGINT)
	}
	delay := time.Duration(d.random.IntN(3000)) * time.Microsecond
	whileStarting := d.oneIn(12)
	onResuming := d.oneIn(4) || !takesCheckpoints
	before := d.newestCheckpoint()
	switch {
	case whileStarting || before == "" && !takesCheckpoints:
		delay *= 20
	case onResuming && before != "":
		d.await(p, longestWait, func() bool { return p.said("resuming") })
		delay *= 3
	default:
		d.await(p, longestWait, func() bool { return d.newestCheckpoint() > before })
	}
	d.await(p, delay, never)
	d.note("  " + signal.String())
	_ = p.command.Process.Signal(signal)
	return signal
}

func (d *draw) judge(p *process, signal syscall.Signal, mayFail bool) ending {
	switch {
	case p.status() < 0 && signal == syscall.SIGKILL:
		d.tally.kills.Add(1)
		return killed
	case p.status() < 0: // It had not yet begun to listen for signals, and so had done nothing.
		require.NotZero(d.t, signal, "the run has died")
		return stopped
	case p.status() == 1 && mayFail && p.said(denial.Code):
		return killed
	}
	require.Zero(d.t, p.status(), "the run has failed")
	if p.said("stopped") {
		d.tally.stops.Add(1)
		// Without results of its own, the rows in the file may be a killed run's, which no checkpoint covers.
		savedResults := p.said("with a checkpoint") && !p.said("after 0 results")
		d.stoppedWithRows = d.stoppedWithRows || savedResults && d.hasWrittenRows()
		return stopped
	}
	return finished
}

// refuseAChange resumes in a way that would spoil the output.
func (d *draw) refuseAChange() {
	parts := matches(d.shaken, d.sink.partPattern())
	// A pipe is read before the outputs are checked.
	checksOutput := !d.sink.isStdout() && d.source.pipe == nil
	switch change := d.random.IntN(3); {
	case change == 1 && checksOutput && d.hasCommittedRows():
		format := "jsonl"
		if d.sink.format == format {
			format = "csv"
		}
		d.requireRefusal(d.resuming(d.job.args, "--output-format="+format))
	case change == 2 && checksOutput && d.sink.inParts && d.hasCommittedRows():
		content := d.shaken.Read(parts[0])
		d.note("without " + parts[0])
		require.NoError(d.t, os.Remove(filepath.Join(d.shaken.Path, parts[0])))
		d.requireRefusal(d.resuming(d.job.args))
		d.shaken.Write(parts[0], content)
	default:
		d.requireRefusal(d.resuming(d.job.other))
	}
}

// hasWrittenRows reports whether an output that grows has more than a header.
func (d *draw) hasWrittenRows() bool {
	info, err := os.Stat(filepath.Join(d.shaken.Path, "out"+d.sink.extension))
	return err == nil && info.Size() > 100
}

// hasCommittedRows reports whether a checkpoint surely covers some of the output.
func (d *draw) hasCommittedRows() bool {
	if d.sink.inParts {
		return len(matches(d.shaken, d.sink.partPattern())) > 2
	}
	return d.stoppedWithRows
}

// refuseToOverwrite starts the job while someone else's file has the name of one of its parts.
func (d *draw) refuseToOverwrite() {
	name := fmt.Sprintf("out-%06d%s", 1+d.random.IntN(2), d.sink.extension)
	d.note("with " + name)
	path := d.shaken.Write(name, "not the job's\n")
	d.requireRefusal(d.resuming(d.job.args, "--checkpoint-every=1ms", "--batch-size=1"))
	require.NoError(d.t, os.Remove(path))
}

func (d *draw) requireRefusal(args []string) {
	feed := d.source.feed
	if d.source.follows { // Its growth would look like a change.
		d.source.feed = nil
	}
	before := d.contents()
	p := d.start(args, nil)
	d.awaitEnd(p)
	d.source.feed = feed

	if !p.said("has finished") { // A kill can follow the last checkpoint.
		require.Contains(d.t, []int{1, 2}, p.status(), "the run was not refused")
		d.tally.refusals.Add(1)
	}
	require.False(d.t, p.said("panic"), "the run has panicked")
	require.Empty(d.t, rowsOf(d.sink.format, p.stdout.String()))
	after := d.contents()
	for name, content := range before {
		require.True(d.t, after[name] == content, "a refused run has changed %s", name)
		delete(after, name)
	}
	delete(after, stateFolder+"/lock")
	for name := range after {
		d.t.Fatalf("a refused run has made %s", name)
	}
}
