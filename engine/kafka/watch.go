package kafka

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// A live topic is described at least every longestWatch, and at most every shortestWatch.
const shortestWatch, longestWatch = 50 * time.Millisecond, 250 * time.Millisecond

// A watch notices when a live topic gains partitions or is made anew. Records wait for it: if they moved the
// watermark before an added partition was known, that partition's rows would be late.
type watch struct {
	// ctx ends, with the reason, when the topic can be read no further.
	ctx     context.Context
	end     context.CancelCauseFunc
	running sync.WaitGroup
	wanted  chan struct{}
	// growing is set from when more partitions are seen until the job has provided for them.
	growing atomic.Bool
	latest  atomic.Pointer[sighting]
}

type sighting struct {
	asked      time.Time
	partitions int
	// outdated is closed when there is a later sighting.
	outdated chan struct{}
}

// startWatch calls grown with each greater number of partitions. No later record is read until that returns.
func (t *topic) startWatch(grown func(ctx context.Context, partitions int) error) {
	w := &watch{wanted: make(chan struct{}, 1)}
	w.ctx, w.end = context.WithCancelCause(context.Background())
	w.latest.Store(&sighting{partitions: len(t.spans), outdated: make(chan struct{})})
	w.running.Go(func() { w.end(w.run(t.cluster, grown)) })
	t.watch = w
}

func (w *watch) run(c *cluster, grown func(context.Context, int) error) error {
	var pauses backoff
	for w.ctx.Err() == nil {
		pause := shortestWatch
		switch err := w.look(c, grown); {
		case err == nil:
			pauses = backoff{}
		case isPassing(err) && w.ctx.Err() == nil:
			c.warnOfOutage(err)
			pause = pauses.next()
		default:
			return err
		}
		if err := sleep(w.ctx, pause); err != nil {
			return err
		}
		select {
		case <-w.wanted:
		case <-time.After(longestWatch - shortestWatch):
		case <-w.ctx.Done():
		}
	}
	return nil
}

func (w *watch) look(c *cluster, grown func(context.Context, int) error) error {
	before := w.latest.Load()
	asked := time.Now()
	found, err := c.recognise(w.ctx, c.topic, c.found.id)
	if err != nil {
		return err
	}
	if found.partitions > before.partitions {
		w.growing.Store(true)
		if err := grown(w.ctx, found.partitions); err != nil {
			return err
		}
	}
	w.latest.Store(&sighting{asked, max(found.partitions, before.partitions), make(chan struct{})})
	w.growing.Store(false)
	close(before.outdated)
	return nil
}

// confirm returns once the job provides for every partition that the topic had at a time.
func (w *watch) confirm(ctx context.Context, at time.Time) error {
	for seen := w.latest.Load(); seen.asked.Before(at); seen = w.latest.Load() {
		select {
		case w.wanted <- struct{}{}:
		default:
		}
		select {
		case <-seen.outdated:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// bind returns a context that also ends when the watch does. The watch may be nil.
func (w *watch) bind(ctx context.Context) (context.Context, func()) {
	if w == nil {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	detach := context.AfterFunc(w.ctx, func() { cancel(context.Cause(w.ctx)) })
	return ctx, func() {
		detach()
		cancel(nil)
	}
}

func (w *watch) close() {
	if w != nil {
		w.end(nil)
		w.running.Wait()
	}
}
