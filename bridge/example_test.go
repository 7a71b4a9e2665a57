package bridge_test

import (
	"context"
	"log"
	"testing/fstest"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/window"
)

// A service would use an embed.FS.
var files = fstest.MapFS{"top.py": {Data: []byte(`
class Top:
    def __init__(self, n): self.n = n
    def create_accumulator(self): return []
    def add(self, value, acc): return sorted([*acc, value])[-self.n:]
    def get_result(self, acc): return acc
`)}}

func Example() {
	py := bridge.New(bridge.ManagedEnv(), bridge.FS(files))
	top := py.Aggregate("top.py:Top", bridge.Args(2), bridge.Returns[[]int]()).As("top")
	err := engine.From(engine.Slice([]int{3, 9, 4, 1})).WindowAll(window.Count(4)).Aggregate(top).To(file.Stdout(file.Format("jsonl"))).Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	// Output: {"top":[4,9]}
}
