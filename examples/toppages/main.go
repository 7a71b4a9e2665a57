// Toppages mixes languages: Go parses a made-up web log, Python counts each page's views in a sliding
// window, and Go ranks the top three.
package main

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"fmt"
	"log"
	"regexp"
	"slices"
	"time"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/window"
)

//go:embed views.py
var python embed.FS

//go:embed access.log
var accessLog []byte

var request = regexp.MustCompile(`\[(.+?)\] "GET (\S+)`)

type visit struct{ Time, Page string }

func parse(line string) (visit, error) {
	parts := request.FindStringSubmatch(line)
	if parts == nil {
		return visit{}, fmt.Errorf("not a request: %q", line)
	}
	return visit{parts[1], parts[2]}, nil
}

type pageViews struct {
	Page  string
	Views int
}

func topThree(_ struct{}, c *aggregate.Context, pages []pageViews) ([]string, error) {
	slices.SortFunc(pages, func(a, b pageViews) int { return cmp.Or(b.Views-a.Views, cmp.Compare(a.Page, b.Page)) })
	return []string{fmt.Sprint(c.Window.EndTime().Format(time.TimeOnly), " ", pages[:min(3, len(pages))])}, nil
}

func main() {
	py := bridge.New(bridge.ManagedEnv(), bridge.FS(python))
	err := engine.From(file.Reader("access.log", bytes.NewReader(accessLog), file.Format("text"))).
		Map(engine.TryFunc(parse)).
		EventTime("Time").
		KeyBy("Page").
		Window(window.Sliding(2*time.Minute, time.Minute)).
		Aggregate(py.Aggregate("views.py:Views").On("Page").As("views")).
		WindowAll(window.Tumbling(time.Minute)).
		Process(aggregate.Process(topThree)).
		To(engine.Each(func(row struct{ Result string }) error {
			_, err := fmt.Println(row.Result)
			return err
		})).
		Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
}
