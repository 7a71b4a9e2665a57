package engine_test

import (
	"context"
	"fmt"
	"maps"

	"github.com/transom/transom/engine"
)

// The map stands for a table that outlasts a crash, and each function for one transaction.
func ExampleBatches() {
	staged := map[engine.Commit][]string{}
	sink := engine.Batches[string]{
		Write: func(_ context.Context, next engine.Commit, rows []string) error {
			staged[next] = append(staged[next], rows...)
			return nil
		},
		Confirm: func(_ context.Context, commit engine.Commit) error {
			fmt.Println("published", staged[commit])
			maps.DeleteFunc(staged, func(c engine.Commit, _ []string) bool { return c.Part == commit.Part && c.Number <= commit.Number })
			return nil
		},
	}
	err := engine.From(engine.Slice([]string{"a", "b"})).To(sink).Run(context.Background())
	if err != nil {
		fmt.Println(err)
	}
	// Output: published [a b]
}
