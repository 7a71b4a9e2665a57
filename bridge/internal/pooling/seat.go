package pooling

import (
	"context"
	"log/slog"
	"time"

	"github.com/transom/transom/bridge/internal/process"
)

// A Seat supplies one shard of a member with workers. One goroutine at a time may use it.
type Seat struct {
	Member *Member
	Logger *slog.Logger
	// Limit is that of one call, or 0.
	Limit time.Duration
	// StartAlone starts a worker that is not shared.
	StartAlone func(context.Context) (process.Server, error)

	place  *place
	tenant *process.Tenant
}

// Start returns the shard's next worker. A shard that has ended a shared one gets its own from then on. So the others
// pay for one of its crashes at most, and the next can be laid to its call.
func (s *Seat) Start(ctx context.Context) (process.Server, error) {
	if s.tenant != nil && s.tenant.HasEndedWorker() {
		return s.StartAlone(ctx)
	}
	if s.place == nil {
		s.place = s.Member.takePlace()
	}
	worker, err := s.Member.pool.alive(ctx, s.place, s.Logger)
	if err != nil {
		return nil, err
	}
	s.tenant = worker.Admit(s.Logger, s.Limit)
	return s.tenant, nil
}
