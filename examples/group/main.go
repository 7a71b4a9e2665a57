// Group runs one job in two processes. It fills a new topic, starts itself twice as a member of a group, and
// reads back what the two have committed.
//
//	go run ./examples/group -brokers localhost:9092
package main

import (
	"context"
	"embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/kafka"
	"github.com/transom/transom/window"
)

//go:embed count.py
var python embed.FS

var (
	brokers = flag.String("brokers", "localhost:9092", "where Kafka is")
	name    = flag.String("name", fmt.Sprint("transom-example-", time.Now().UnixMilli()), "the group, which also names the topics")
	shared  = flag.String("checkpoint", "", "be a member, with this folder for checkpoints")
)

// member is the whole job. A real one would leave out StopAtEnd.
func member(ctx context.Context) error {
	py := bridge.New(bridge.ManagedEnv(), bridge.FS(python))
	return engine.From(kafka.Source(*brokers, *name+"-in", kafka.Group(*name), kafka.StopAtEnd())).
		EventTime("ts", engine.OutOfOrder(time.Minute)).
		KeyBy("sensor").
		Window(window.Tumbling(time.Minute)).
		Aggregate(py.Aggregate("count.py:Count").On("temp").As("readings")).
		To(kafka.Sink(*brokers, *name+"-out", kafka.KeyFrom("sensor"))).
		Run(ctx, engine.Checkpoint(*shared))
}

func fill(ctx context.Context) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(*brokers))
	if err != nil {
		return err
	}
	defer client.Close()
	if _, err := kadm.NewClient(client).CreateTopics(ctx, 4, -1, nil, *name+"-in", *name+"-out"); err != nil {
		return err
	}
	var records []*kgo.Record
	for i := range 6000 {
		value := fmt.Appendf(nil, `{"sensor":"s%d","temp":20.5,"ts":%d}`, i%6, 1_709_283_600_000+100*i)
		records = append(records, &kgo.Record{Topic: *name + "-in", Key: fmt.Append(nil, i), Value: value})
	}
	return client.ProduceSync(ctx, records...).FirstErr()
}

func runTwoMembers() error {
	folder, err := os.MkdirTemp("", "transom-example-")
	if err != nil {
		return err
	}
	var members errgroup.Group
	for range 2 {
		command := exec.Command(os.Args[0], "-brokers", *brokers, "-name", *name, "-checkpoint", folder)
		command.Stderr = os.Stderr
		members.Go(command.Run)
	}
	return errors.Join(members.Wait(), os.RemoveAll(folder))
}

func report(ctx context.Context) error {
	results := 0
	readings := 0
	err := engine.From(kafka.Source(*brokers, *name+"-out", kafka.StopAtEnd())).To(engine.Each(func(r struct{ Readings int }) error {
		results++
		readings += r.Readings
		return nil
	})).Run(ctx)
	fmt.Printf("%d results, which count %d readings\n", results, readings)
	return err
}

func main() {
	flag.Parse()
	steps := []func(context.Context) error{member}
	if *shared == "" {
		steps = []func(context.Context) error{fill, func(context.Context) error { return runTwoMembers() }, report}
	}
	for _, step := range steps {
		if err := step(context.Background()); err != nil {
			log.Fatal(err)
		}
	}
}
