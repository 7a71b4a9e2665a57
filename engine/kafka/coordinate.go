package kafka

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/run"
)

// defaultCommitInterval is short, since no consumer sees a result before its commit.
const defaultCommitInterval = time.Second

// Drive implements run.Driver.
func (s source) Drive(ctx context.Context, job run.Job) error {
	if s.group != "" && !job.Checkpoints.Taken() {
		return fmt.Errorf("a group needs a checkpoint location that all its processes share; give %s", setting.Checkpoint)
	}
	ctx = withSession(ctx, session{stop: job.Stop})
	c, err := s.connect(ctx, job.Logger) // Only at the start is a broker that does not answer an error.
	if err != nil {
		return err
	}
	defer c.close()
	if s.group == "" {
		return runAlone(ctx, job, true)
	}
	if err := c.prepare(ctx, &job); err != nil {
		return err
	}
	return c.runGroup(ctx, job)
}

// Drive implements run.Driver.
func (sink) Drive(ctx context.Context, job run.Job) error {
	return runAlone(withSession(ctx, session{stop: job.Stop}), job, false)
}

// prepare readies a job for transactions in this cluster, which must hold all of its Kafka outputs.
func (c *cluster) prepare(ctx context.Context, job *run.Job) (err error) {
	job.Checkpoints.Every = cmp.Or(job.Checkpoints.Every, defaultCommitInterval)
	if job.Checkpoints.Bucket == nil {
		job.Checkpoints.Bucket = checkpoint.FolderBucket(job.Checkpoints.Place)
	}
	c.outputs, err = c.findOutputs(ctx, *job)
	return err
}

// A session is what a coordinator tells the sources and sinks of its runs. The zero value is for any other.
type session struct {
	stop <-chan struct{}
	// starts, if not nil, has where each source began in its first run.
	starts map[*settings][]int64
	// askRestart, if not nil, stops the run so that another follows, and reports whether it can.
	askRestart func() bool
	// progress is nil if the run takes checkpoints.
	progress *progress
}

type sessionKey struct{}

func withSession(ctx context.Context, s session) context.Context {
	return context.WithValue(ctx, sessionKey{}, s)
}

func sessionOf(ctx context.Context) session {
	s, _ := ctx.Value(sessionKey{}).(session)
	return s
}

func (s session) isRun() bool   { return s.starts != nil }
func (s session) restart() bool { return s.askRestart != nil && s.askRestart() }

// keepStarts holds a source to its first start, or a second run before the first commit would skip to a later end.
func (s session) keepStarts(t *topic) {
	first, known := s.starts[t.settings]
	if !known {
		if s.isRun() {
			s.starts[t.settings] = t.starts
		}
		return
	}
	clear(t.starts) // An added partition is read whole.
	copy(t.starts, first)
}
