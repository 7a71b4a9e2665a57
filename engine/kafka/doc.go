// Package kafka reads and writes Kafka topics, exactly once, and shares a job among processes.
//
//	err := engine.From(kafka.Source("localhost:9092", "readings", kafka.Group("means"))).
//		EventTime("ts").KeyBy("sensor").Window(window.Tumbling(time.Minute)).Aggregate(aggregate.Avg("temp")).
//		To(kafka.Sink("localhost:9092", "means")).
//		Run(ctx, engine.Checkpoint("/shared/means"))
//
// Brokers are written as "host:port,host:port". Mistakes in options are reported when a run starts.
//
// # Reading
//
// [Source] gives a topic's records as rows, with [KeyColumn], [TimestampColumn] and [HeadersColumn]. [Format], [Column] and
// [Times] say how to read the values. [StartAt], [StartAtLatest], [StartAtCommitted] and [StopAtEnd] say which.
//
// # Writing
//
// [Sink] writes each row as JSON, or as [KeyFrom] and [ValueFrom] say. With checkpoints it writes in transactions.
//
// # Several processes
//
// All that name one [Group] act as one job, which may have any number of windows and queries. [Repartition] and
// [SessionTimeout] adjust that, and [engine.Job.Explain] shows the topics that its rows cross through.
//
// # Connecting
//
// [TLS] and [SASL] apply to sources and sinks alike. [ParseAddress] reads a topic and its options from a kafka:// address.
package kafka
