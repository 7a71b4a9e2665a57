package instances

import "github.com/transom/transom/engine/aggregate"

// StatefulKeys returns the number of keys for which a window function has kept state, as of the last
// step that was waited for or a later one.
func StatefulKeys(instance aggregate.Instance) (count int) {
	switch i := instance.(type) {
	case *sharded:
		for _, shard := range i.shards {
			count += StatefulKeys(shard)
		}
	case *chain:
		count = StatefulKeys(i.function)
	case interface{ StatefulKeys() int }:
		count = i.StatefulKeys()
	}
	return count
}
