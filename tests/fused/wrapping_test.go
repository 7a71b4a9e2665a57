package fused_test

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/window"
)

// counting is a program's own runtime around another. It counts the arguments that are not null.
type counting struct {
	aggregate.Runtime
	aggregate.Instance
	values int
}

func (c *counting) Open(ctx context.Context, plan aggregate.Plan) (_ aggregate.Instance, err error) {
	c.Instance, err = c.Runtime.Open(ctx, plan)
	return c, err
}

func (c *counting) Apply(ctx context.Context, step *aggregate.Step) aggregate.Pending {
	if args := step.Args(); args != nil {
		c.values += args.Column(0).Len() - args.Column(0).NullN()
	}
	return c.Instance.Apply(ctx, step)
}

func TestARuntimeAroundPythonsSeesTheValuesOfAPass(t *testing.T) {
	t.Parallel()
	py := bridge.New(bridge.ManagedEnv(), bridge.FS(os.DirFS("testdata")))
	sum := py.Aggregate("functions.py:Sum")
	around := &counting{Runtime: sum.Runtime()}
	var out strings.Builder
	err := engine.From(file.Reader("in.txt", strings.NewReader(orders(100)), file.Format("text"))).
		Map(py.Func("functions.py:parse")).
		WindowAll(window.Count(100)).
		Aggregate(aggregate.NewSpec(around, sum.Function(), "n")).
		To(file.Writer(&out)).
		Run(t.Context())
	require.NoError(t, err)
	require.JSONEq(t, `{"n": 5050}`, out.String())
	require.Equal(t, 100, around.values)
}
