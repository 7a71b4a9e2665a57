// Package pooling places the shards of many runs on a few shared workers.
package pooling

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/transom/transom/bridge/internal/process"
)

// A Pool keeps its workers until it is closed and has no members.
type Pool struct {
	start func(context.Context, *slog.Logger) (*process.Shared, error)

	mutex  sync.Mutex
	places []*place
	// folder holds those of the members. It is nil until the first joins.
	folder   *process.Group
	members  int
	isClosed bool
}

// A place has one worker at a time.
type place struct {
	// seats is guarded by the pool's mutex.
	seats int
	// starting guards worker, which is nil until it is needed.
	starting *semaphore.Weighted
	worker   *process.Shared
}

// New returns a pool of at most so many workers.
func New(workers int, start func(context.Context, *slog.Logger) (*process.Shared, error)) *Pool {
	p := &Pool{start: start}
	for range workers {
		p.places = append(p.places, &place{starting: semaphore.NewWeighted(1)})
	}
	return p
}

// A Member is one version of one run's code, with a private folder.
type Member struct {
	pool  *Pool
	dir   string
	seats []*place
}

// Join adds a member.
func (p *Pool) Join() (_ *Member, err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.isClosed {
		return nil, errors.New("the pool of Python workers is closed; make another with bridge.NewPool")
	}
	if p.folder == nil {
		if p.folder, err = process.NewGroup(); err != nil {
			return nil, err
		}
	}
	dir, err := os.MkdirTemp(p.folder.Dir(), "")
	if err != nil {
		return nil, fmt.Errorf("cannot make a folder for the pipeline's Python files: %w", err)
	}
	p.members++
	return &Member{pool: p, dir: dir}, nil
}

// Close refuses new members.
func (p *Pool) Close() error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.isClosed = true
	return p.endIfUnused()
}

// endIfUnused is for the holder of the mutex.
func (p *Pool) endIfUnused() (err error) {
	if !p.isClosed || p.members > 0 || p.folder == nil {
		return nil
	}
	for _, place := range p.places {
		if place.worker != nil {
			err = errors.Join(err, place.worker.Close())
		}
	}
	err = errors.Join(err, p.folder.Close())
	p.folder = nil
	return err
}

// Dir returns the member's folder.
func (m *Member) Dir() string { return m.dir }

// takePlace chooses the least used of the places where the member has the fewest shards.
func (m *Member) takePlace() *place {
	m.pool.mutex.Lock()
	defer m.pool.mutex.Unlock()
	own := map[*place]int{}
	for _, taken := range m.seats {
		own[taken]++
	}
	chosen := slices.MinFunc(m.pool.places, func(a, b *place) int { return cmp.Or(own[a]-own[b], a.seats-b.seats) })
	chosen.seats++
	m.seats = append(m.seats, chosen)
	return chosen
}

// Close follows that of the member's tenants.
func (m *Member) Close() error {
	err := os.RemoveAll(m.dir)
	m.pool.mutex.Lock()
	defer m.pool.mutex.Unlock()
	for _, taken := range m.seats {
		taken.seats--
	}
	m.pool.members--
	return errors.Join(err, m.pool.endIfUnused())
}

// alive returns a place's worker, or a new one if that is dead.
func (p *Pool) alive(ctx context.Context, at *place, logger *slog.Logger) (_ *process.Shared, err error) {
	if err := at.starting.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer at.starting.Release(1)
	if at.worker != nil && at.worker.HasExited() {
		err = at.worker.Close()
		at.worker = nil
	}
	if at.worker == nil && err == nil {
		at.worker, err = p.start(ctx, logger)
	}
	return at.worker, err
}
