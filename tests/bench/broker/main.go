// Broker serves the Kafka benchmarks.
//
//	broker serve FOLDER TOPIC=CSV...   starts Kafka, fills the topics, prints its address, and waits for its input to end
//	broker create ADDRESS TOPIC
//	broker decode ADDRESS TOPIC ROWS   is a consumer that only decodes the JSON
package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/transom/transom/tests/internal/servers"
)

const partitions = 6

var ctx = context.Background()

func create(address, topic string) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(address))
	if err != nil {
		return err
	}
	defer client.Close()
	_, err = kadm.NewClient(client).CreateTopic(ctx, partitions, 1, nil, topic)
	return err
}

func fill(address, topic, path string) error {
	if err := create(address, topic); err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(address), kgo.DefaultProduceTopic(topic))
	if err != nil {
		return err
	}
	defer client.Close()
	lines := bufio.NewScanner(file)
	sent := kgo.AbortingFirstErrPromise(client)
	for lines.Scan(); lines.Scan(); {
		cells := strings.Split(lines.Text(), ",")
		client.Produce(ctx, &kgo.Record{Key: []byte(cells[0]), Value: fmt.Appendf(nil, `{"sensor":%q,"temp":%s,"ts":%s}`, cells[0], cells[1], cells[2])}, sent.Promise())
	}
	return sent.Err()
}

func serve(folder string, topics []string) error {
	broker, err := servers.Kafka(folder)
	if err != nil {
		return err
	}
	defer broker.Kill()
	for _, topic := range topics {
		name, path, _ := strings.Cut(topic, "=")
		if err := fill(broker.Address, name, path); err != nil {
			return err
		}
	}
	fmt.Println(broker.Address)
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

func decode(address, topic string, rows int) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(address), kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	if err != nil {
		return err
	}
	defer client.Close()
	var reading struct {
		Sensor string  `json:"sensor"`
		Temp   float64 `json:"temp"`
		TS     int64   `json:"ts"`
	}
	for rows > 0 {
		for record := range client.PollFetches(ctx).RecordsAll() {
			if err := json.Unmarshal(record.Value, &reading); err != nil {
				return err
			}
			rows--
		}
	}
	return nil
}

func main() {
	var err error
	args := os.Args[2:]
	switch os.Args[1] {
	case "serve":
		err = serve(args[0], args[1:])
	case "create":
		err = create(args[0], args[1])
	case "decode":
		rows, _ := strconv.Atoi(args[2])
		err = decode(args[0], args[1], rows)
	}
	if err != nil {
		log.Fatal(err)
	}
}
