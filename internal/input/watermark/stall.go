package watermark

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/window"
)

// StallAfter is how long a watermark may stand still before the log says why.
const StallAfter = 30 * time.Second

// A Stall notices a watermark that stands still. The zero value is ready to use.
type Stall struct {
	// Idle is the idle timeout, if the job has one.
	Idle time.Duration

	watermark int64
	since     time.Time
	told      bool
}

// Watch is called regularly. It warns once for each stall, with the name of the slowest split.
func (s *Stall) Watch(logger *slog.Logger, now time.Time, watermark int64, slowest func() string) {
	if s.since.IsZero() || watermark != s.watermark {
		*s = Stall{Idle: s.Idle, watermark: watermark, since: now}
	}
	if !s.told && now.Sub(s.since) >= StallAfter && watermark != window.MaxTime {
		s.told = true
		logger.Warn(fmt.Sprintf("no window has closed for %s, because %s holds the watermark back; %s", StallAfter, slowest(), s.explanation()))
	}
}

func (s *Stall) explanation() string {
	if s.Idle > 0 {
		return fmt.Sprintf("it gives no later time, or has not yet been silent for %s", s.Idle)
	}
	return fmt.Sprintf("if it may be silent, set %s, or with_idleness in a script", setting.IdleTimeout)
}
