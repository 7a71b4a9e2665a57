package kafka_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/engine/kafka"
	"github.com/transom/transom/tests/internal/harness"
)

// A pipeline builds a job on any source, with outputs that it asks for by name.
type pipeline func(rows engine.Stream, to func(name string) engine.Sink) engine.Job

// A deployment runs pipelines on one topic, with one checkpoint location, as members in this process.
type deployment struct {
	t  *testing.T
	f  *harness.Folder
	in topic
	// group is empty for a job that has none.
	group   string
	outputs map[string]topic
}

func deploy(t *testing.T, partitions int32) *deployment {
	return &deployment{t, newFolder(t), newTopic(t, partitions), newName(), map[string]topic{}}
}

func (d *deployment) sink(name string) engine.Sink {
	if _, exists := d.outputs[name]; !exists {
		d.outputs[name] = newTopic(d.t, 1)
	}
	return kafka.Sink(brokers, d.outputs[name].name)
}

func (d *deployment) job(build pipeline, options ...kafka.Option) engine.Job {
	if d.group != "" {
		options = append(options, kafka.Group(d.group))
	}
	return build(engine.From(kafka.Source(brokers, d.in.name, options...)), d.sink)
}

type member struct {
	t       *testing.T
	monitor engine.Monitor
	cancel  context.CancelFunc
	stopped chan struct{}
	// err is set once ended is closed.
	ended chan struct{}
	err   error

	mutex sync.Mutex
	said  strings.Builder
}

func (d *deployment) start(job engine.Job, options ...engine.RunOption) *member {
	ctx, cancel := context.WithTimeout(d.t.Context(), 2*time.Minute)
	m := &member{t: d.t, cancel: cancel, stopped: make(chan struct{}), ended: make(chan struct{})}
	common := []engine.RunOption{
		engine.Checkpoint(d.f.Path + "/state"), engine.CheckpointEvery(100 * time.Millisecond),
		engine.StopOn(m.stopped), engine.Watch(&m.monitor), engine.Logger(slog.New(slog.NewTextHandler(m, nil))),
	}
	go func() {
		defer close(m.ended)
		m.err = job.Run(ctx, append(common, options...)...)
	}()
	d.t.Cleanup(func() {
		m.kill()
		if d.t.Failed() {
			d.t.Logf("a member ended with %v, and said:\n%s", m.err, m.log())
		}
	})
	return m
}

func (m *member) Write(line []byte) (int, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.said.Write(line)
}

func (m *member) log() string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.said.String()
}

// awaits fails at once if the member ends first.
func (m *member) awaits(condition func() bool) {
	m.t.Helper()
	for !condition() {
		select {
		case <-m.ended:
			require.FailNow(m.t, "the member has ended", "%v", m.err)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (m *member) joins() *member {
	m.t.Helper()
	m.awaits(func() bool { return strings.Contains(m.log(), "taking the partitions") })
	return m
}

// kill leaves it no last commit.
func (m *member) kill() {
	m.cancel()
	<-m.ended
}

func (m *member) stop() {
	m.t.Helper()
	close(m.stopped)
	require.NoError(m.t, m.outcome())
}

func (m *member) outcome() error {
	<-m.ended
	return m.err
}

// finish runs a pipeline to the end of the input.
func (d *deployment) finish(build pipeline, options ...engine.RunOption) *member {
	d.t.Helper()
	m := d.start(d.job(build, kafka.StopAtEnd()), options...)
	require.NoError(d.t, m.outcome())
	return m
}

// refuses checks that a pipeline fails, and leaves the checkpoints and the topics as they were.
func (d *deployment) refuses(build pipeline, reason string, options ...engine.RunOption) {
	d.t.Helper()
	state, topics := stateOf(d.f), d.crossings()
	require.ErrorContains(d.t, d.start(d.job(build, kafka.StopAtEnd()), options...).outcome(), reason)
	require.Equal(d.t, state, stateOf(d.f))
	require.Equal(d.t, topics, d.crossings())
}

// crossings returns the group's topics, without its name.
func (d *deployment) crossings() (names []string) {
	topics, err := d.in.admin.ListTopics(d.t.Context())
	require.NoError(d.t, err)
	for _, name := range topics.Names() {
		if rest, isOurs := strings.CutPrefix(name, d.group+"-"); isOurs {
			names = append(names, rest)
		}
	}
	return names
}

// hasRead reports whether commits cover the whole input.
func (d *deployment) hasRead() bool {
	ends, err := d.in.admin.ListEndOffsets(d.t.Context(), d.in.name)
	require.NoError(d.t, err)
	snapshots, _ := engine.Inspect(d.t.Context(), d.f.Path+"/state") // One may be pruned meanwhile.
	offsets, _ := d.in.admin.FetchOffsets(d.t.Context(), d.group)    // The group may not exist yet.
	read := map[string]int64{}
	for _, snapshot := range snapshots {
		for _, split := range snapshot.Splits {
			read[split.Name] = split.Position
		}
	}
	covered := true
	ends.Each(func(end kadm.ListedOffset) {
		position := read[fmt.Sprint(end.Topic, " partition ", end.Partition)]
		if d.group != "" {
			committed, _ := offsets.Lookup(end.Topic, end.Partition)
			position = committed.At
		}
		covered = covered && position == end.Offset
	})
	return covered
}

// inOneProcess runs a pipeline on lines of JSON, and returns the sorted lines of each output.
func inOneProcess(t *testing.T, build pipeline, lines string, options ...engine.RunOption) map[string][]string {
	written := map[string]*strings.Builder{}
	to := func(name string) engine.Sink {
		written[name] = &strings.Builder{}
		return file.Writer(written[name], file.Format("jsonl"))
	}
	rows := engine.From(file.Reader("in", strings.NewReader(lines), file.Format("jsonl")))
	require.NoError(t, build(rows, to).Run(t.Context(), options...))
	results := map[string][]string{}
	for name, text := range written {
		results[name] = slices.Sorted(slices.Values(slices.Collect(strings.FieldsFuncSeq(text.String(), func(r rune) bool { return r == '\n' }))))
	}
	return results
}

func (d *deployment) hasWritten(want map[string][]string) {
	d.t.Helper()
	for name, lines := range want {
		require.Equal(d.t, lines, d.outputs[name].values(min(1, len(lines))), name)
	}
}

// tableOf applies a changelog in order, and returns the rows that are left. Each retraction must be of a row that is there.
func tableOf(t *testing.T, changes []string) (rows []string) {
	counts := map[string]int{}
	for _, change := range changes {
		var fields map[string]any
		require.NoError(t, json.Unmarshal([]byte(change), &fields))
		retracts := strings.HasPrefix(fields["op"].(string), "-")
		delete(fields, "op")
		row := fmt.Sprint(fields)
		if retracts {
			require.Positive(t, counts[row], change)
			counts[row]--
		} else {
			counts[row]++
		}
	}
	for _, row := range slices.Sorted(maps.Keys(counts)) {
		rows = append(rows, slices.Repeat([]string{row}, counts[row])...)
	}
	return rows
}
