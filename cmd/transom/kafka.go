package main

import (
	"slices"
	"strings"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/kafka"
)

const kafkaScheme = "kafka://"

func isTopic(path string) bool { return strings.HasPrefix(path, kafkaScheme) }

// A topicInput is a topic that the job reads.
type topicInput struct {
	address kafka.Address
	source  engine.Source
}

func (j *job) topicSource(path string) (engine.Source, error) {
	address, err := kafka.ParseAddress(path)
	if err != nil {
		return nil, usageError{err}
	}
	options, err := j.topicOptions()
	if err != nil {
		return nil, err
	}
	source, err := address.Source(options...)
	if err != nil {
		return nil, usageError{err}
	}
	j.topics = append(j.topics, topicInput{address, source})
	j.endless = j.endless || !address.StopsAtEnd()
	return source, nil
}

func (f inputFlags) topicOptions() ([]kafka.Option, error) {
	zone, unit, err := f.times()
	if err != nil {
		return nil, err
	}
	declared, err := declareColumns(f.Schema, kafka.Column)
	if err != nil {
		return nil, err
	}
	options := append([]kafka.Option{kafka.Times(zone, f.TimeFormat, unit)}, declared...)
	return appendIf(options, f.Format != "", kafka.Format(f.Format)), nil
}

func (j *job) topicSink(flag, path string) (engine.Sink, error) {
	address, err := kafka.ParseAddress(path)
	if err != nil {
		return nil, usageError{err}
	}
	isSame := func(in topicInput) bool {
		return in.address.Brokers == address.Brokers && in.address.Topic == address.Topic
	}
	if slices.ContainsFunc(j.topics, isSame) {
		return nil, usage("%s: the topic %s is an input; write to another", flag, address.Topic)
	}
	sink, err := address.Sink()
	if err != nil {
		return nil, usageError{err}
	}
	return sink, nil
}
