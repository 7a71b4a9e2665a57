package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/intake"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/panics"
	"github.com/transom/transom/internal/stats"
)

// describedAtOnce is how many bounded splits look for their columns at one time.
const describedAtOnce = 8

// ErrStopped ends the work of a run that was told to stop. It is no failure.
var ErrStopped = errors.New("the run was stopped")

// Config is what a run gives each of its sources.
type Config struct {
	Logger   *slog.Logger
	Now      func() time.Time
	Counters *stats.Counters
	Skipped  []Row
	// Stop, which may be nil, is closed when the run is to stop.
	Stop <-chan struct{}
}

// A Source is the open splits of one, whose rows it gives the same columns.
type Source struct {
	Config
	// feeds are those that the source had at the start. splits also has those that it has gained, until it is closed.
	feeds  []*feed
	splits []Split
	// saved is the zero value unless the source resumes.
	saved  checkpoint.Source
	schema *arrow.Schema
	// included are the feeds that gave the schema its columns.
	included []*feed

	needed       []bool
	readsAbsence bool

	// judging guards what is known of the columns that splits lack: a feed that has each, and whether the log has been told.
	judging      sync.Mutex
	holders      map[string]*feed
	warnedOfLack bool

	// cancel ends the contexts that the splits are described with.
	cancel     context.CancelFunc
	describing sync.WaitGroup
}

// NewSource takes over some splits, each at its own start.
func NewSource(splits []Split, config Config) *Source {
	s := &Source{Config: config, splits: splits, holders: map[string]*feed{}, cancel: func() {}}
	for _, split := range splits {
		s.feeds = append(s.feeds, newFeed(split, freshPlace(split), config.Now()))
	}
	return s
}

// Splits returns those that the source had at the start.
func (s *Source) Splits() []Split { return s.splits[:len(s.feeds):len(s.feeds)] }

// Label gives those their names in the statistics.
func (s *Source) Label(labels []string) {
	for i, f := range s.feeds {
		f.label = labels[i]
	}
}

// IsLive reports whether any of them may keep the run waiting.
func (s *Source) IsLive() bool {
	return slices.ContainsFunc(s.feeds, func(f *feed) bool { return f.live })
}

// HasStream reports whether a split that is to be read cannot be read again.
func (s *Source) HasStream() bool {
	return !s.saved.Finished && slices.ContainsFunc(s.feeds, (*feed).isStream)
}

// Divided returns the place of a split that resumes among the rows that a flat map made of one, or nil.
func (s *Source) Divided() *checkpoint.Split {
	for _, f := range s.feeds {
		if f.start.Used > 0 && !f.relays {
			return &f.start
		}
	}
	return nil
}

// Describe waits for the columns of every split that is not live, and of at least one. It finds none if the
// source has ended without any, and returns ErrStopped if a stop comes first.
func (s *Source) Describe(ctx context.Context) error {
	isPipe := func(f *feed) bool { return f.Holder != nil }
	if s.saved.Finished && slices.ContainsFunc(s.feeds, isPipe) { // It may stay silent, and Widen has its columns.
		return nil
	}
	s.recall()
	ctx, s.cancel = context.WithCancel(ctx)
	asking := s.untilStop(ctx)
	if !s.HasStream() {
		ctx = asking // Otherwise the run must start, to use what the stream has accepted.
	}
	err := s.includeAll(s.describeAll(ctx, asking))
	if err != nil {
		s.schema = nil
	}
	return err
}

func (s *Source) includeAll(bounded []*feed, arrivals <-chan *feed) error {
	for _, f := range bounded {
		<-f.described
		if s.isStop(f.err) {
			return ErrStopped
		}
		if err := s.include(f); err != nil {
			return err
		}
	}
	interrupted := false
	for left := len(s.feeds) - len(bounded); left > 0 && s.schema == nil; left-- {
		f := <-arrivals
		if s.isStop(f.err) {
			interrupted = true
		} else if err := s.include(f); err != nil {
			return err
		}
	}
	if interrupted && s.schema == nil {
		return ErrStopped
	}
	return nil
}

// untilStop returns a context that also ends, with ErrStopped, when the run is to stop.
func (s *Source) untilStop(ctx context.Context) context.Context {
	asking, stop := context.WithCancelCause(ctx)
	go func() {
		select {
		case <-s.Stop:
			stop(ErrStopped)
		case <-ctx.Done():
			stop(context.Cause(ctx))
		}
	}()
	return asking
}

// isStopping looks at the channel itself, since a split may hear of the stop before a context of untilStop does.
func (s *Source) isStopping() bool {
	select {
	case <-s.Stop:
		return true
	default:
		return false
	}
}

// isStop reports whether a split's error is its answer to the stop.
func (s *Source) isStop(err error) bool {
	return s.isStopping() && (errors.Is(err, ErrStopped) || errors.Is(err, context.Canceled))
}

// describeAll starts to find every split's columns. It returns the bounded feeds, and the live ones as they are described.
func (s *Source) describeAll(ctx, asking context.Context) (bounded []*feed, arrivals <-chan *feed) {
	waiting := make(chan *feed, len(s.feeds))
	described := make(chan *feed, len(s.feeds))
	for _, f := range s.feeds {
		if f.live {
			s.describing.Go(func() {
				f.describe(asking)
				described <- f
			})
		} else {
			bounded = append(bounded, f)
			waiting <- f
		}
	}
	close(waiting)
	for range min(len(bounded), describedAtOnce) {
		s.describing.Go(func() {
			for f := range waiting {
				f.describe(ctx)
			}
		})
	}
	return bounded, described
}

// Shape follows Describe.
func (s *Source) Shape() (shape operator.Shape) {
	if relay, ok := s.feeds[0].Split.(Relay); ok {
		shape = relay.Shape()
	}
	shape.Schema = s.schema
	return shape
}

// Start returns the record of a source none of whose rows have passed in this run.
func (s *Source) Start() checkpoint.Source {
	record := s.saved
	record.Splits = nil
	for _, f := range s.feeds {
		record.Splits = append(record.Splits, f.start)
	}
	return record
}

// Halt is Start with the text that the splits have taken from their streams, of which they then take no more.
func (s *Source) Halt() checkpoint.Source {
	record := s.Start()
	for i, f := range s.feeds {
		if f.Holder != nil {
			record.Splits[i].Held = f.Holder.Held(true)
		}
	}
	return record
}

// Retire closes the splits of a source that has finished in an earlier run, so that none accepts more rows.
func (s *Source) Retire() error {
	for _, f := range s.feeds {
		if f.Ledger != nil {
			f.Ledger.Saved.End(fmt.Errorf("%w for this input, in an earlier run", intake.ErrEnded))
		}
		f.Abilities = Abilities{}
	}
	return s.Close()
}

// Close closes the splits, unless it has already. No reader may be running.
func (s *Source) Close() (err error) {
	s.cancel()
	s.describing.Wait()
	for _, split := range s.splits {
		err = cmp.Or(err, panics.Guard(split.Close))
	}
	s.splits = nil
	return err
}
