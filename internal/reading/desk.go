package reading

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/transom/transom/internal/intake"
	"github.com/transom/transom/internal/keyed/keys"
)

// ErrNotOwned is exported by package engine.
var ErrNotOwned = errors.New("this process does not own the key")

// A Desk belongs to one window of a job, and outlasts its runs. The zero value is that of a job that has not started.
type Desk struct {
	mutex sync.Mutex
	state state
	// changed is nil unless someone waits for another state.
	changed chan struct{}
}

type state struct {
	// running counts the calls of the job's Run that have not returned.
	running  int
	hasEnded bool
	posts    []*Post
	// division is nil but in a Kafka group.
	division *Division
}

// A Post is a run that has the window.
type Post struct {
	// Partition is that of the run, in a Kafka group.
	Partition int
	// Send takes a visit to the window, and waits for its answer. It fails with intake.ErrEnded if the run ends first.
	Send func(ctx context.Context, visit Visit) (Answer, error)
}

// A Division says how a Kafka group spreads a window's keys.
type Division struct {
	Partitions int
	// Place returns the partition of a key, if it can tell.
	Place func(key arrow.Record) (partition int, isKnown bool)
}

func (d *Desk) change(apply func(*state)) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	apply(&d.state)
	if d.changed != nil {
		close(d.changed)
		d.changed = nil
	}
}

// watch returns the state, and a channel that is closed when it changes.
func (d *Desk) watch() (state, <-chan struct{}) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.changed == nil {
		d.changed = make(chan struct{})
	}
	return d.state, d.changed
}

// Open says that the job has started, and what it returns that the job has ended.
func (d *Desk) Open() (end func()) {
	d.change(func(s *state) { s.running++ })
	return func() {
		d.change(func(s *state) {
			s.running--
			s.hasEnded = true
			s.division = nil
		})
	}
}

// Divide says that the job runs in a group, before any of its runs attends.
func (d *Desk) Divide(division Division) { d.change(func(s *state) { s.division = &division }) }

// Attend adds a run, until it leaves.
func (d *Desk) Attend(post *Post) (leave func()) {
	d.change(func(s *state) { s.posts = append(slices.Clip(s.posts), post) })
	return func() {
		d.change(func(s *state) {
			s.posts = slices.DeleteFunc(slices.Clone(s.posts), func(other *Post) bool { return other == post })
		})
	}
}

// Ask waits while the job has not started, or is between two runs.
func (d *Desk) Ask(ctx context.Context, question Question) (Answer, error) {
	for {
		now, changed := d.watch()
		switch {
		case now.running == 0 && now.hasEnded:
			return Answer{}, intake.ErrEnded
		case ctx.Err() != nil && now.running == 0:
			return Answer{}, fmt.Errorf("no job has started that writes this window's results to a sink: %w", context.Cause(ctx))
		case ctx.Err() != nil:
			return Answer{}, context.Cause(ctx)
		case now.running > 1:
			return Answer{}, errors.New("the window is in several runs at once; build the job anew for each")
		case len(now.posts) > 0 || now.division != nil:
			if answer, err := now.ask(ctx, d, question); !errors.Is(err, intake.ErrEnded) {
				return answer, err
			}
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func (s state) ask(ctx context.Context, desk *Desk, question Question) (Answer, error) {
	answers := make([]Answer, len(s.posts))
	group, ctx := errgroup.WithContext(ctx)
	for i, post := range s.posts {
		group.Go(func() (err error) {
			answers[i], err = post.Send(ctx, Visit{question, desk, make(chan Answer, 1)})
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return Answer{}, err
	}
	whole := join(answers, question.Limit)
	if whole.Err == nil && question.Key != nil && whole.Keys == nil && s.division != nil {
		whole.Err = s.checkOwned(whole.Asked)
	}
	return whole, nil
}

func join(answers []Answer, limit int) (whole Answer) {
	for _, answer := range answers {
		if answer.Err != nil {
			return answer
		}
		whole.Keys = append(whole.Keys, answer.Keys...)
		whole.HasMore = whole.HasMore || answer.HasMore
		if answer.Asked != nil {
			whole.Asked = answer.Asked
		}
	}
	slices.SortFunc(whole.Keys, func(a, b Key) int { return keys.Compare(a.Identity, b.Identity) })
	if limit > 0 && len(whole.Keys) > limit {
		whole.Keys = whole.Keys[:limit]
		whole.HasMore = true
	}
	return whole
}

// checkOwned is for a key that no run has. It may be nil.
func (s state) checkOwned(key arrow.Record) error {
	owned := []int{}
	for _, post := range s.posts {
		owned = append(owned, post.Partition)
	}
	slices.Sort(owned)
	if below, _ := slices.BinarySearch(owned, s.division.Partitions); below == s.division.Partitions {
		return nil
	}
	partition, isKnown := 0, false
	if key != nil {
		partition, isKnown = s.division.Place(key)
	}
	switch {
	case !isKnown:
		return fmt.Errorf("%w, or it has no open window: of %d partitions, this process has %v; ask the others of the group", ErrNotOwned, s.division.Partitions, owned)
	case !slices.Contains(owned, partition):
		return fmt.Errorf("%w: it belongs to partition %d, and this process has %v; ask the others of the group", ErrNotOwned, partition, owned)
	}
	return nil
}

type partitionKey struct{}

// WithPartition marks the context of a run in a Kafka group.
func WithPartition(ctx context.Context, partition int) context.Context {
	return context.WithValue(ctx, partitionKey{}, partition)
}

// PartitionOf returns 0 for any other run.
func PartitionOf(ctx context.Context) int {
	partition, _ := ctx.Value(partitionKey{}).(int)
	return partition
}
