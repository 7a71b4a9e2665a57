package schedule

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/window"
)

func TestDamagedKeysAreRefused(t *testing.T) {
	for _, saved := range []savedKey{
		{rows: -1},
		{groups: []savedGroup{{start: 5, end: 1}}},
		{groups: []savedGroup{{start: 1, end: 5}, {start: 1, end: 5}}},
	} {
		s := newScheduler(t, window.Tumbling(4e6), 10, Config{})
		_, err := s.adopt(s.store.Lookup(nil, 1)[0], saved)
		require.ErrorContains(t, err, "damaged")
	}
}
