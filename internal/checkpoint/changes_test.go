package checkpoint

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestADroppedOwnerLosesOnlyWhatCameBefore(t *testing.T) {
	changes := &Changes{Owner: 1}
	changes.Put("kept", []byte{1})
	changes.Owner = 2
	changes.Put("old", []byte{2})
	changes.Drop(2)
	changes.Put("new", []byte{3})
	changes.Drop(7)
	state, err := replay(changes.data)
	require.NoError(t, err)
	require.Equal(t, State{1: {"kept": {1}}, 2: {"new": {3}}}, state)

	_, err = replay(changes.data[:len(changes.data)-1])
	require.ErrorIs(t, err, errMalformed)
}
