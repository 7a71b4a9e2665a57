// Package scriptkafka makes the sources and sinks of a script's Kafka connectors.
package scriptkafka
