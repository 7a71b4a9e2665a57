package relation

import (
	"context"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/sql/internal/expr"
	"github.com/transom/transom/engine/sql/internal/syntax"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/checkpoint/gocodec"
	"github.com/transom/transom/internal/operator"
)

// pastsKey holds the parts of expressions that have taken a column for whole numbers, where that mattered.
const pastsKey = "pasts"

// computing is what the stages that evaluate expressions share. They keep no rows.
type computing struct {
	operator.Stateless
	programs []*expr.Program
	// saved is what the last checkpoint has under pastsKey.
	saved []expr.Past
}

func (c *computing) compile(e *syntax.Expr, schema *arrow.Schema, env operator.Env, clock *Clock) (*expr.Program, error) {
	program, err := clock.context(env).Compile(e, schema)
	if err != nil {
		return nil, err
	}
	if program.ReadsClock {
		clock.read(env)
	}
	c.programs = append(c.programs, program)
	c.Reads = append(c.Reads, program.Reads...)
	return program, nil
}

func (c *computing) Save(_ context.Context, changes *checkpoint.Changes) error {
	var pasts []expr.Past
	for _, program := range c.programs {
		pasts = append(pasts, program.Pasts()...)
	}
	if slices.Equal(pasts, c.saved) {
		return nil
	}
	c.saved = pasts
	return gocodec.Put(changes, pastsKey, pasts)
}

func (c *computing) Load(_ context.Context, state map[string][]byte) (err error) {
	c.saved, err = gocodec.Get[[]expr.Past](state[pastsKey])
	byPart := map[string]expr.Past{}
	for _, past := range c.saved {
		byPart[past.Part] = past
	}
	for _, program := range c.programs {
		program.Recall(byPart)
	}
	return err
}
