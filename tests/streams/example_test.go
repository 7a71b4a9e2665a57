package streams_test

import (
	"context"
	"fmt"

	"github.com/transom/transom/engine"
)

func Example_union() {
	shop := []event{{"tea", 1, 100}, {"tea", 2, 1100}}
	web := []event{{"tea", 4, 200}}
	rows := timed(engine.Slice(shop)).Union(timed(engine.Slice(web)))
	var totals []int64
	err := sums(rows).Select("Value").To(engine.Collect(&totals)).Run(context.Background())
	fmt.Println(totals, err)
	// Output: [5 2] <nil>
}
