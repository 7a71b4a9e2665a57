package aggregate

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAKeyIsFreedWhenItsTimeToLiveIsOver(t *testing.T) {
	const ttl = 10 * time.Millisecond
	count := KeyState[int]("count").TTL(ttl)
	open := func() *stateStore {
		store, err := newStateStore([]stateDescriptor{count.stateDescriptor}, Plan{Durable: true})
		require.NoError(t, err)
		return store
	}
	type counted struct {
		count int
		used  time.Time
	}
	model := map[string]counted{}
	stored := map[string][]byte{}
	random := rand.New(rand.NewPCG(1, 0))
	c := &Context{Now: time.Unix(1, 0), state: open()}
	for range 3000 {
		c.key = fmt.Sprint(random.IntN(12))
		if random.IntN(8) == 0 {
			count.Clear(c)
			delete(model, c.key)
		} else {
			require.Equal(t, model[c.key].count, *count.Of(c))
			*count.Of(c)++
			model[c.key] = counted{model[c.key].count + 1, c.Now}
		}
		if random.IntN(20) == 0 {
			changed, err := c.state.saveChangedKeys()
			require.NoError(t, err)
			maps.Copy(stored, changed)
			c.state = open()
			for key, blob := range stored {
				require.NoError(t, c.state.loadKey(key, blob))
			}
		}
		c.Now = c.Now.Add(time.Duration(random.IntN(3)) * time.Millisecond)
		c.state.expire(c.Now)
		maps.DeleteFunc(model, func(_ string, key counted) bool { return c.Now.Sub(key.used) >= ttl })
		require.Len(t, c.state.keys, len(model))
	}
}
