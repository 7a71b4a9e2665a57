package scriptfiles

import (
	"errors"

	"github.com/transom/transom/engine"
)

// Source makes the source that a FileSource's settings describe.
func Source([]byte) (engine.Source, error) { return nil, errors.ErrUnsupported }
