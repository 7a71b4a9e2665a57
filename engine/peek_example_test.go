package engine_test

import (
	"fmt"
	"strings"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/window"
)

func ExamplePeek() {
	upload := file.Reader("upload.csv", strings.NewReader("sensor,temp\nattic,20\nattic,22\n"))
	schema, source, err := engine.Peek(ctx, upload)
	check(err)
	last := schema.Field(schema.NumFields() - 1).Name
	sums := engine.From(source).WindowAll(window.Count(2)).Aggregate(aggregate.Sum(last))

	var rows []struct{ Sum float64 }
	check(sums.To(engine.Collect(&rows)).Run(ctx))
	fmt.Println(last, rows[0].Sum)
	// Output: temp 42
}
