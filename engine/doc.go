// Package engine builds and runs pipelines of windowed aggregates.
//
//	err := engine.From(file.Source("readings.csv")).
//		EventTime("ts", engine.OutOfOrder(2*time.Second)).
//		KeyBy("sensor").
//		Window(window.Tumbling(5*time.Second)).
//		Aggregate(aggregate.Avg("temp")).
//		To(file.Stdout()).
//		Run(ctx)
//
// A chain only describes work. Mistakes in it are reported by Run, before the first row flows.
//
// Wherever a column is named, "a.b" reaches into a nested one. If a stream has a single column
// that holds objects, as after a Python map, their fields can be named directly.
//
// # Building a job
//
// [From] makes a [Stream] of a source: [Slice], [Channel], [Iterator] or [NewInbox] for Go values, [Records] or
// [RecordReader] for Arrow, [Merge] for several, or one of packages file and kafka. [Peek] shows its columns first.
//
// [Func] and [TryFunc] make row functions, for [Stream.Map], [Stream.Filter] and the like. [Stream.EventTime] takes each
// [TimeOption], and [Stream.Window] each [WindowOption]. [Stream.Named] names an operator's state.
//
// After a key, [Stream.Process] runs a function with state and timers, which [Stream.Connect] gives a second stream.
// [Stream.Reduce] and [Stream.Distinct] need no window either. [Stream.Union] makes one stream of several.
//
// [Stream.To] makes a [Job] with a sink: [Collect], [Each] or [Batches] for Go values, [EachRecord] for Arrow, or one of
// packages file and kafka.
//
// # Running it
//
// [Job.Run] takes each [RunOption], such as [Checkpoint], [StopOn], [RejectTo], [DropFailedWindows], [Parallelism] and [Watch].
// [Job.Explain] prints the plan, [Job.Examine] adds what is compiled,
// a [Monitor] follows a run, and [Inspect] describes a checkpoint.
//
// A [View] reads open windows, and a [Receipt] says when a pushed value is safe. Package enginetest tests a job with no sleep.
//
// # For authors of connectors
//
// A [Source] opens each [Split], which gives a [Batch] at a time, and may be a [Projector], a [Replayer], a [Seeker]
// or a [Lagger]. A [Sink] opens a [Writer], which may be a [Checkpointer]. A [Bucket] stores checkpoints.
package engine
