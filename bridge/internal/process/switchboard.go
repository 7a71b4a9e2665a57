package process

import (
	"context"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

const (
	// speakerMark ends a line with the number of the tenant whose lines follow, or its negative if that one has left.
	speakerMark   = "\x00transom tenant "
	outputStreams = 2
)

// A switchboard is the handler of a shared worker's log. It gives each line of output to the tenant that printed it.
type switchboard struct {
	shared    *Shared
	unclaimed atomic.Pointer[slog.Logger]
	// speakers has the number of a tenant for each stream.
	speakers sync.Map
}

func newSwitchboard(shared *Shared, unclaimed *slog.Logger) *switchboard {
	b := &switchboard{shared: shared}
	b.unclaimed.Store(unclaimed)
	return b
}

func (*switchboard) Enabled(context.Context, slog.Level) bool { return true }

// Those who log a worker's start and its output use neither of these.
func (b *switchboard) WithAttrs([]slog.Attr) slog.Handler { return b }
func (b *switchboard) WithGroup(string) slog.Handler      { return b }

func (b *switchboard) Handle(ctx context.Context, record slog.Record) (err error) {
	stream := streamOf(record)
	text, next, isMarked := strings.Cut(record.Message, speakerMark)
	record.Message = text
	handler := b.loggerOf(stream).Handler()
	if (text != "" || !isMarked) && handler.Enabled(ctx, record.Level) {
		err = handler.Handle(ctx, record)
	}
	if isMarked {
		b.connect(stream, next)
	}
	return err
}

func (b *switchboard) connect(stream, next string) {
	number, _ := strconv.ParseInt(next, 10, 64) // Anything else is nobody's.
	b.speakers.Store(stream, number)
	if leaving := b.shared.tenant(-number); leaving != nil {
		select {
		case leaving.farewells <- struct{}{}:
		default:
		}
	}
}

func (b *switchboard) loggerOf(stream string) *slog.Logger {
	speaker, _ := b.speakers.Load(stream)
	number, _ := speaker.(int64)
	if tenant := b.shared.tenant(number); tenant != nil {
		return tenant.logger
	}
	return b.unclaimed.Load()
}

func streamOf(record slog.Record) (stream string) {
	for attr := range record.Attrs {
		if attr.Key == streamKey {
			stream = attr.Value.String()
		}
	}
	return stream
}
