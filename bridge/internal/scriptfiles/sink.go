package scriptfiles

import (
	"errors"

	"github.com/transom/transom/engine"
)

// Sink makes the sink that a FileSink's settings describe.
func Sink([]byte) (engine.Sink, error) { return nil, errors.ErrUnsupported }
