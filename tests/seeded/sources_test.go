package seeded_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// A source is an input that has been set up for the clean run.
type source struct {
	input string
	// feed is nil unless the input grows while the job runs.
	feed *feed
	// follows is set for a file that grows, and pipe is the end to read of a pipe that does.
	follows bool
	pipe    *os.File
	// whole is all that a pipe will carry, in its format.
	whole, format string
}

var (
	boundedSources = []string{"csv", "jsonl", "folder", "gzip", "parquet", "kafka"}
	liveSources    = []string{"followed", "pipe", "pipe"}
)

// rows draws an input. Some rows come late and, if the job has a place for them, some are bad.
func (d *draw) rows(format string, count int) string {
	var text strings.Builder
	layout := `{"k":"k%d","v":%d,"ts":%v}` + "\n"
	if format == "csv" {
		layout = "k%d,%d,%v\n"
		text.WriteString("k,v,ts\n")
	}
	for i := range count {
		if d.rejects && d.oneIn(300) {
			fmt.Fprintf(&text, layout, 1, 5, `"no time"`)
		}
		behind := d.random.IntN(20) * d.random.IntN(20)
		fmt.Fprintf(&text, layout, d.random.IntN(20), d.random.IntN(1000), 1_700_000_000_000+3*int64(i)-int64(behind))
	}
	return text.String()
}

func (d *draw) newSource(kind string, count int) source {
	switch kind {
	case "csv", "jsonl":
		d.give("in."+kind, d.rows(kind, count))
		return source{input: "in." + kind}
	case "folder":
		for part, share := range []int{2, 3, 50} {
			d.give(fmt.Sprintf("in/in-%06d.csv", part+1), d.rows("csv", count/share))
		}
		return source{input: "in"}
	case "gzip":
		d.give("in.csv.gz", d.compress(d.rows("csv", count)))
		return source{input: "in.csv.gz"}
	case "parquet":
		d.clean.Write("rows.csv", d.rows("csv", count))
		d.clean.Exec(d.binary, "sql", "SELECT * FROM t", "--table=t=rows.csv", "-o", "in.parquet").OK()
		d.give("in.parquet", d.clean.Read("in.parquet"))
		return source{input: "in.parquet"}
	case "kafka":
		return source{input: d.newTopic(d.rows("jsonl", count))}
	case "followed":
		return d.newFollowedFile(d.rows("csv", count))
	default:
		format := pick(d, "csv", "jsonl")
		return d.newPipe(format, d.rows(format, count))
	}
}

func (d *draw) compress(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write([]byte(text))
	require.NoError(d.t, errors.Join(err, writer.Close()))
	return packed.String()
}

// newTopic has one partition, since the order of rows from several is not fixed.
func (d *draw) newTopic(lines string) string {
	cluster := kfake.MustCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "in"))
	d.t.Cleanup(cluster.Close)
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DefaultProduceTopic("in"), kgo.ProducerBatchMaxBytes(8<<10))
	require.NoError(d.t, err)
	defer client.Close()
	var records []*kgo.Record
	for line := range strings.Lines(lines) {
		records = append(records, kgo.StringRecord(strings.TrimSpace(line)))
	}
	require.NoError(d.t, client.ProduceSync(d.t.Context(), records...).FirstErr())
	return "kafka://" + cluster.ListenAddrs()[0] + "/in?stop-at-end=true"
}

func (d *draw) newFollowedFile(text string) source {
	start := len(text) / 50
	d.clean.Write("in.csv", text)
	d.given["in.csv"] = text
	file, err := os.OpenFile(d.shaken.Write("in.csv", text[:start]), os.O_WRONLY|os.O_APPEND, 0)
	require.NoError(d.t, err)
	return source{input: "in.csv", follows: true, feed: d.newFeed(file, text[start:])}
}

func (d *draw) newPipe(format, text string) source {
	reader, writer, err := os.Pipe()
	require.NoError(d.t, err)
	d.t.Cleanup(func() { _ = reader.Close() })
	return source{input: "-", pipe: reader, whole: text, format: format, feed: d.newFeed(writer, text)}
}

// A feed writes an input in pieces that end anywhere in a line, and closes it after the last.
type feed struct {
	file  *os.File
	left  string
	piece int
}

func (d *draw) newFeed(file *os.File, text string) *feed {
	d.t.Cleanup(func() { _ = file.Close() })
	return &feed{file: file, left: text, piece: 1 + len(text)/(500+d.random.IntN(2000))}
}

func (f *feed) isDone() bool { return f == nil || f.left == "" }

// step writes as much of some pieces as there is room for.
func (f *feed) step(pieces int) {
	if f.isDone() {
		return
	}
	_ = f.file.SetWriteDeadline(time.Now().Add(pollEvery))
	written, _ := f.file.WriteString(f.left[:min(pieces*f.piece, len(f.left))])
	f.left = f.left[written:]
	if f.isDone() {
		_ = f.file.Close()
	}
}
