package sql_test

import (
	"context"
	"log"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/engine/sql"
)

func Example() {
	type sale struct {
		Shop  string
		Price int
	}
	catalog := sql.NewCatalog().Table("sales", engine.From(engine.Slice([]sale{{"a", 3}, {"a", 1}, {"a", 4}})))
	table := catalog.From("sales").Where("price > ?", 2).GroupBy("shop").Aggregate("SUM(price) AS total")
	err := table.RetractStream().To(file.Stdout(file.Format("jsonl"))).Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"op":"+I","shop":"a","total":3}
	// {"op":"-U","shop":"a","total":3}
	// {"op":"+U","shop":"a","total":7}
}
