package repartition

import (
	"context"
	"slices"
	"sync"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/plan"
)

// Needs remembers, for all the senders of a process, what is read after one cut. The zero value is ready to use.
type Needs struct {
	mutex sync.Mutex
	found *plan.Needs
}

func (n *Needs) find(ctx context.Context, cut *plan.Cut, env operator.Env, in operator.Shape) (*plan.Needs, error) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.found == nil || !slices.Equal(columns.Names(in.Schema), columns.Names(n.found.Schema)) {
		found, err := cut.Needs(ctx, env, in)
		if err != nil {
			return nil, err
		}
		n.found = &found
	}
	return n.found, nil
}

// Found returns nil until a sender has opened.
func (n *Needs) Found() *plan.Needs {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return n.found
}
