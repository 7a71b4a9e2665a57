package file_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/transom/transom/engine/file"
)

// sampleRows is far more than the rows that decide the types.
const sampleRows = 40_000

// A sample is a file whose later rows can be read only with what earlier ones have shown.
type sample struct {
	name    string
	content []byte
	options []file.Option
}

// A story says on which rows, after those that decide the types, something happens for the first time.
type story struct {
	*rand.Rand
	fraction, value, order, oddKey, newField int
}

func newStory(seed uint64) story {
	random := rand.New(rand.NewPCG(seed, 1))
	row := func() int { return 10_100 + random.IntN(sampleRows-12_000) }
	return story{Rand: random, fraction: row(), value: row(), order: row(), oddKey: row(), newField: row()}
}

// key is 7 only on the first row, until it comes in another spelling.
func (s story) key(row int) string {
	switch row {
	case 0:
		return "7"
	case s.oddKey:
		return "+7"
	}
	return fmt.Sprint(10 + s.IntN(50))
}

// number shows its decimal mark once. A lone 1,234 or 1.234 cannot be read without that.
func (s story) number(row int, mark string) string {
	switch {
	case row == s.fraction:
		return "1" + mark + "5"
	case row > s.fraction && s.IntN(500) == 0:
		return "1" + mark + "234"
	case row > 10_000 && s.IntN(2000) == 0:
		return `"x"`
	}
	return fmt.Sprint(s.IntN(100))
}

func (s story) late(row int, missing string) string {
	if row == s.value || row > s.value && s.IntN(3000) == 0 {
		return "12"
	}
	return missing
}

// date shows the order of day and month once, and is now and then a local time that comes twice.
func (s story) date(row int) string {
	switch {
	case row == s.order:
		return "25/03/2024 10:00"
	case row > s.order && s.IntN(100) == 0:
		return "03/04/2024 10:00"
	case row > 10_000 && s.IntN(5000) == 0:
		return "2024-10-27 01:30"
	}
	return "2024-01-05 10:00"
}

func (s story) delimited(delimiter, mark, lineEnd string) string {
	var text strings.Builder
	text.WriteString(strings.Join([]string{"k", "n", "late", "at", "note"}, delimiter) + lineEnd)
	for row := range sampleRows {
		note := "café"
		if lineEnd != "\r" && s.IntN(20) == 0 {
			note = `"two ""lines""` + lineEnd + delimiter + `"`
		}
		text.WriteString(strings.Join([]string{s.key(row), s.number(row, mark), s.late(row, ""), s.date(row), note}, delimiter) + lineEnd)
		if s.IntN(300) == 0 {
			text.WriteString(lineEnd)
		}
	}
	return text.String()
}

func (s story) objects() []string {
	objects := make([]string, sampleRows)
	for row := range objects {
		more := `,"note":"café"`
		if row%7 == 1 {
			more = ""
		}
		if row >= s.newField && s.IntN(100) == 0 {
			more += `,"extra":1`
		}
		objects[row] = fmt.Sprintf(`{"k":%d,"n":%s,"late":%s,"at":%q%s}`, s.IntN(9), s.number(row, "."), s.late(row, "null"), s.date(row), more)
	}
	return objects
}

func timeOptions(t *testing.T, more ...file.Option) []file.Option {
	zone, err := time.LoadLocation("Europe/London")
	require.NoError(t, err)
	return append(more, file.Column("at", "timestamp"), file.Times(zone, "", 0))
}

func textSamples(t *testing.T, seed uint64) []sample {
	s := newStory(seed)
	csv := s.delimited(",", ".", "\n")
	objects := s.objects()
	lines := strings.Join(objects, "\n")
	latin, err := charmap.Windows1252.NewEncoder().String(csv)
	require.NoError(t, err)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(csv)
	require.NoError(t, err)
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, err = zipper.Write([]byte(csv))
	require.NoError(t, err)
	require.NoError(t, zipper.Close())
	packer, err := zstd.NewWriter(nil)
	require.NoError(t, err)
	times := timeOptions(t)
	return []sample{
		{"plain.csv", []byte(csv), times},
		{"excel.csv", []byte("\uFEFFA title\r\n\r\n" + s.delimited(";", ",", "\r\n")), times},
		{"old-mac.tsv", []byte(s.delimited("\t", ".", "\r")), times},
		{"latin.csv", []byte(latin), timeOptions(t, file.Encoding("windows-1252"))},
		{"wide.csv", []byte(wide), times},
		{"zipped.csv.gz", zipped.Bytes(), times},
		{"lines.jsonl", []byte(lines), times},
		{"packed.jsonl.zst", packer.EncodeAll([]byte(lines), nil), times},
		{"document.json", []byte("[\n" + strings.Join(objects, ",\n") + "]"), times},
		{"plain.log", []byte(csv), nil},
	}
}

type recordWriter interface {
	Write(arrow.Record) error
	Close() error
}

// A seekless is a buffer that says where it is, which is all that Arrow's writer of files asks.
type seekless struct{ bytes.Buffer }

func (s *seekless) Seek(int64, int) (int64, error) { return int64(s.Len()), nil }

func arrowSamples(t *testing.T, seed uint64) []sample {
	s := newStory(seed)
	schema := arrow.NewSchema([]arrow.Field{{Name: "k", Type: arrow.PrimitiveTypes.Int64}, {Name: "at", Type: arrow.BinaryTypes.String}}, nil)
	var asFile seekless
	var asStream bytes.Buffer
	fileWriter, err := ipc.NewFileWriter(&asFile, ipc.WithSchema(schema))
	require.NoError(t, err)
	writers := []recordWriter{fileWriter, ipc.NewWriter(&asStream, ipc.WithSchema(schema))}
	builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	for row := range sampleRows {
		builder.Field(0).(*array.Int64Builder).Append(int64(row))
		builder.Field(1).(*array.StringBuilder).Append(s.date(row))
		if s.IntN(2000) > 0 && row < sampleRows-1 {
			continue
		}
		record := builder.NewRecord()
		for _, writer := range writers {
			require.NoError(t, writer.Write(record))
		}
	}
	for _, writer := range writers {
		require.NoError(t, writer.Close())
	}
	return []sample{
		{"file.arrow", asFile.Bytes(), nil},
		{"stream.arrows", asStream.Bytes(), nil},
		{"declared.arrow", asFile.Bytes(), timeOptions(t)},
	}
}
