package gocodec_test

import (
	"encoding/gob"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/checkpoint/gocodec"
)

func roundTrip[T any](t *testing.T, value T) T {
	t.Helper()
	codec := gocodec.NewForRows[T]()
	saved, err := codec.Save(&value)
	require.NoError(t, err)
	loaded, err := codec.Load(saved)
	require.NoError(t, err)
	return loaded
}

func TestATimeKeepsItsZonesNameAndOffset(t *testing.T) {
	for _, zone := range []*time.Location{time.FixedZone("Ship", 5400), time.FixedZone("UTC", 3600), time.FixedZone("", -7200)} {
		at := time.Unix(5, 1).In(zone)
		require.Equal(t, at.String(), roundTrip(t, at).String())
	}
}

// A stamped embeds a time, and has methods of its own that leave out its cache.
type stamped struct {
	time.Time
	cache int
}

func (s stamped) MarshalBinary() ([]byte, error)     { return s.Time.MarshalBinary() }
func (s *stamped) UnmarshalBinary(data []byte) error { return s.Time.UnmarshalBinary(data) }

func TestOnlyAStructsOwnMethodsSaveIt(t *testing.T) {
	type borrowing struct {
		time.Time
		count int
	}
	at := time.Unix(5, 0).UTC()
	require.Equal(t, stamped{Time: at}, roundTrip(t, stamped{at, 7}))
	require.Equal(t, borrowing{at, 7}, roundTrip(t, borrowing{at, 7}))
}

func TestAnInterfaceKeepsARegisteredType(t *testing.T) {
	type note struct {
		Text   string
		hidden int
	}
	gob.Register(&note{})
	values := []any{&note{"a", 1}, uint16(2), []float64{3}}
	require.Equal(t, values, roundTrip(t, values))
	_, err := gocodec.NewForRows[any]().Save(new(any(note{})))
	require.ErrorContains(t, err, "gob.Register")
}
