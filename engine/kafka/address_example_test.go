package kafka_test

import (
	"fmt"
	"log"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/kafka"
)

func mustSucceed(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleParseAddress() {
	address, err := kafka.ParseAddress("kafka://broker:9092/readings?start=latest&format=json")
	mustSucceed(err)
	source, err := address.Source(kafka.Column("temp", "float64"))
	mustSucceed(err)
	_ = engine.From(source).KeyBy("sensor") // Nothing connects until a job runs.
	fmt.Println(address.Brokers, address.Topic, address.StopsAtEnd())

	_, err = address.Sink()
	fmt.Println(err)
	// Output:
	// broker:9092 readings false
	// the topic readings has no setting "format" here; use key, sasl, tls, value
}
