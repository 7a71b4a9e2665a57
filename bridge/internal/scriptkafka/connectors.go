package scriptkafka

import (
	"errors"

	"github.com/transom/transom/engine"
)

// Source reads the topic that the settings name.
func Source(settings []byte, asGroup bool) (engine.Source, error) { return nil, errors.ErrUnsupported }

// Sink writes to the topic that the settings name.
func Sink(settings []byte) (engine.Sink, error) { return nil, errors.ErrUnsupported }

// Group reports whether sources with these settings can be shared out by one group.
func Group(sources [][]byte) bool { return false }
