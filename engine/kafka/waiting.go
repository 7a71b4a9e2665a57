package kafka

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"time"
)

const (
	shortestPause, longestPause = 100 * time.Millisecond, 3 * time.Second
	// outagePatience is how long a stop waits for brokers that do not answer.
	outagePatience = 10 * time.Second
)

var errGaveUp = errors.New("the run was stopped, and Kafka has not answered in time")

// A backoff gives pauses that double, with some chance in them. The zero value is ready to use.
type backoff struct{ last time.Duration }

func (b *backoff) next() time.Duration {
	b.last = min(max(2*b.last, shortestPause), longestPause)
	return b.last + rand.N(b.last/4)
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// afterStop returns a context that ends some time after stop is closed, or from now if it already is.
func afterStop(ctx context.Context, stop <-chan struct{}, patience time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		select {
		case <-stop:
			if sleep(ctx, patience) == nil {
				cancel(errGaveUp)
			}
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		cancel(nil)
		<-ended
	}
}

func isClosed(stop <-chan struct{}) bool {
	select {
	case <-stop:
		return true
	default:
		return false
	}
}

// retrying repeats work while it fails in a way that may pass, until stop is closed.
func retrying(ctx context.Context, logger *slog.Logger, stop <-chan struct{}, work func() error) error {
	var pauses backoff
	for {
		began := time.Now()
		err := work()
		if !isPassing(err) || ctx.Err() != nil || isClosed(stop) {
			return err
		}
		if time.Since(began) > time.Minute {
			pauses = backoff{}
		}
		logger.Warn("trying again: " + err.Error())
		select {
		case <-time.After(pauses.next()):
		case <-stop:
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
