// Package file reads and writes files: CSV, TSV, JSON Lines, JSON, Parquet, Arrow IPC and plain text,
// each of them also with gzip or zstd. The extension, in any letter case, gives the format.
//
//	engine.From(file.Source("readings/*.csv")).To(file.Sink("all.parquet")).Run(ctx)
//
// # Reading
//
// [Source] reads a file, a pattern, a folder or standard input, and [Reader] reads any stream. The delimiter, the
// header and the types are found from the first rows. Where that is not enough, give [Column], [Times], [Format],
// [Encoding], [Delimiter] or [Decimal]. [Follow] goes on reading as files grow.
//
// # Writing
//
// [Sink] writes a file, [Stdout] standard output, and [Writer] any stream. They take [Format], [Delimiter] and [RawText].
//
// # Checkpoints
//
// With [engine.Checkpoint], a resumed job checksums what it has read of each file and goes on from there, and
// an output file ends as it would have with no interruption.
//
// # Checking options early
//
// [Check] and [CheckSink] report a mistake before any run starts.
package file
