package checkpoint

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAChainEqualsAMapAndStaysShort(t *testing.T) {
	random, bucket, model := rand.New(rand.NewPCG(7, 8)), FolderBucket(t.TempDir()), map[string][]byte{"kept": {1}}
	for round := range 15 {
		chain, found, err := OpenNewest(t.Context(), bucket)
		require.NoError(t, err)
		changes := &Changes{}
		if round == 0 {
			changes.Put("kept", model["kept"])
		} else {
			require.Equal(t, model, found.State[0])
		}
		for range 10 {
			key, value := fmt.Sprint(random.IntN(20)), make([]byte, random.IntN(3))
			model[key] = value
			if len(value) == 0 {
				delete(model, key)
			}
			changes.Put(key, value)
			require.NoError(t, chain.Commit(Manifest{}, changes))
			changes = &Changes{}
		}
	}
	names, err := bucket.List(t.Context(), "")
	require.NoError(t, err)
	require.Less(t, len(names), 70)

	first, _, _ := OpenNewest(t.Context(), bucket)
	second, _, _ := OpenNewest(t.Context(), bucket)
	require.NoError(t, first.Commit(Manifest{}, &Changes{}))
	require.ErrorContains(t, second.Commit(Manifest{}, &Changes{}), "another process")

	require.NoError(t, os.Truncate(filepath.Join(string(bucket), names[0]), 30))
	_, _, err = OpenNewest(t.Context(), bucket)
	require.ErrorContains(t, err, "damaged")
}
