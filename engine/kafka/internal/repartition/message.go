// Package repartition carries a stream between processes as messages, so that each key's rows reach one
// place. Watermarks travel with the rows.
package repartition

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/wire"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/input/watermark"
	"github.com/transom/transom/internal/operator"
)

// ErrForeign marks a message that the job's secret did not sign. Its cells could be pickles, so it is never read.
var ErrForeign = errors.New("the record is not this job's; every process needs the same checkpoint location, and nothing else may write to this topic")

// A message is an HMAC-SHA256 of the rest, a header as a line of JSON, and an Arrow IPC stream with the
// rows' columns, keys, times and positions, and perhaps the fields that they lack. It is part of the stored format.
type header struct {
	Version int `json:"version"`
	// Revision is that of the job. From is the topic that the senders read, unless that is the job's input.
	Revision int    `json:"revision,omitempty"`
	From     string `json:"from,omitempty"`
	Sender   int    `json:"sender"`
	Senders  int    `json:"senders"`
	// Progress holds after the rows.
	Progress watermark.Progress `json:"progress"`

	Columns int   `json:"columns"`
	Hidden  []int `json:"hidden,omitempty"`
	// Blank lists the columns that are sent as nulls. It is nil only in a message of version 1, which does not say.
	Blank      []int  `json:"blank"`
	Keyed      bool   `json:"keyed"`
	Timed      bool   `json:"timed"`
	Updating   bool   `json:"updating,omitempty"`
	TimeColumn string `json:"time_column,omitempty"`
	// Split and Changes are as in a flow.Batch.
	Split   string        `json:"split,omitempty"`
	Changes []flow.Change `json:"changes,omitempty"`
	// Marks is nil only in a message of the first release.
	Marks marks `json:"marks"`
}

func sign(secret string, body []byte) []byte {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return mac.Sum(nil)
}

func encode(secret string, h header, rows arrow.Record) ([]byte, error) {
	h.Version = checkpoint.Version
	line, _ := json.Marshal(h) // It has nothing that can fail.
	stream, err := wire.Encode(rows)
	message := slices.Concat(make([]byte, sha256.Size), line, []byte("\n"), stream)
	copy(message, sign(secret, message[sha256.Size:]))
	return message, err
}

func decode(secret string, message []byte) (h header, rows arrow.Record, err error) {
	if len(message) < sha256.Size || !hmac.Equal(message[:sha256.Size], sign(secret, message[sha256.Size:])) {
		return h, nil, ErrForeign
	}
	line, stream, _ := bytes.Cut(message[sha256.Size:], []byte("\n"))
	err = json.Unmarshal(line, &h)
	if h.Version > checkpoint.Version {
		err = checkpoint.ErrNewer
	}
	if err == nil {
		rows, err = wire.Decode(stream, nil)
	}
	return h, rows, err
}

// split returns the columns and the keys of a message's rows.
func (h header) split(rows arrow.Record) (values, keys arrow.Record) {
	span := func(from, to int) arrow.Record {
		return columns.Record(columns.Names(rows.Schema())[from:to], rows.Columns()[from:to], int(rows.NumRows()))
	}
	return span(0, h.Columns), span(h.Columns, int(rows.NumCols())-2)
}

func (h header) isBlank(column int) bool { return slices.Contains(h.Blank, column) }

func timesOf(rows arrow.Record) []int64     { return numbersIn(rows.Column(int(rows.NumCols()) - 2)) }
func positionsOf(rows arrow.Record) []int64 { return numbersIn(rows.Column(int(rows.NumCols()) - 1)) }
func numbersIn(column arrow.Array) []int64  { return arrow.GetValues[int64](column.Data(), 1) }

// shape describes the stream that a message is from.
func (h header) shape(rows arrow.Record) operator.Shape {
	values, keys := h.split(rows)
	fields := h.Marks.restore(columnsPath, values.Schema().Fields())
	for _, i := range h.Hidden {
		fields[i] = columns.Hide(fields[i])
	}
	shape := operator.Shape{Schema: arrow.NewSchema(fields, nil), Timed: h.Timed, Updating: h.Updating, TimeColumn: h.TimeColumn}
	if h.Keyed {
		shape.Keys = arrow.NewSchema(h.Marks.restore(keysPath, keys.Schema().Fields()), nil)
	}
	return shape
}
