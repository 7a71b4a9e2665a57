// Enrich converts orders to euros, by a table of rates that changes as they come.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/process"
)

type order struct {
	ID       int
	Currency string
	Amount   float64
	Time     int64
}

type rate struct {
	Currency string
	Euros    float64
	Time     int64
}

var (
	orders = []order{{1, "NOK", 500, 1000}, {2, "GBP", 20, 2000}, {3, "NOK", 500, 6000}, {4, "JPY", 900, 7000}}
	rates  = []rate{{"NOK", 0.08, 0}, {"GBP", 1.15, 3000}, {"NOK", 0.09, 5000}}

	latest  = process.NewState[float64]("latest")
	waiting = process.NewState[[]order]("waiting")
)

const patience = 10_000

func onOrder(_ string, c *process.Context, o order) ([]string, error) {
	if euros, known := latest.Get(c); known {
		return convert(euros, o), nil
	}
	*waiting.Of(c) = append(*waiting.Of(c), o)
	c.SetTimer(process.EventTime, c.Time+patience)
	return nil, nil
}

func onRate(_ string, c *process.Context, r rate) ([]string, error) {
	latest.Set(c, r.Euros)
	early, _ := waiting.Get(c)
	waiting.Clear(c)
	return convert(r.Euros, early...), nil
}

func onTimer(currency string, c *process.Context, _ process.Domain) (lines []string, _ error) {
	early, _ := waiting.Get(c)
	waiting.Clear(c)
	for _, o := range early {
		lines = append(lines, fmt.Sprintf("order %d: no rate for %s", o.ID, currency))
	}
	return lines, nil
}

func convert(euros float64, orders ...order) (lines []string) {
	for _, o := range orders {
		lines = append(lines, fmt.Sprintf("order %d: %.2f EUR", o.ID, o.Amount*euros))
	}
	return lines
}

func main() {
	byCurrency := func(source engine.Source) engine.Stream {
		return engine.From(source).EventTime("Time").KeyBy("Currency")
	}
	err := byCurrency(engine.Slice(orders)).Connect(byCurrency(engine.Slice(rates))).
		Process(process.CoFunc(onOrder, onRate, onTimer, latest, waiting)).
		To(engine.Each(func(line string) error {
			_, err := fmt.Println(line)
			return err
		})).
		Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
}
