package columnar

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	ipc18 "github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/thrift/lib/go/thrift"
)

const decryptAdvice = "Transom takes no keys, so write a decrypted copy with the program that has them"

var errNotParquet = errors.New("it is not a whole Parquet file")

func readFooter(data *io.SectionReader) (*metadata.FileMetaData, error) {
	var tail [8]byte
	_, _ = data.ReadAt(tail[:], data.Size()-int64(len(tail))) // What is not read matches nothing.
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	start := data.Size() - int64(len(tail)) - length
	magic := string(tail[4:])
	switch {
	case magic == "PARE":
		return nil, errors.New("it is encrypted; " + decryptAdvice)
	case magic != "PAR1" || start < 0:
		return nil, fmt.Errorf("%w: it does not end in a footer", errNotParquet)
	}
	encoded := make([]byte, length)
	if _, err := data.ReadAt(encoded, start); err != nil {
		return nil, err
	}
	footer, err := decodeFooter(encoded)
	if err != nil {
		footer, err = decodeWithoutUnknownTypes(encoded)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: its footer is damaged: %w", errNotParquet, err)
	}
	footer.SetSourceFileSize(data.Size())
	return footer, nil
}

func decodeFooter(encoded []byte) (footer *metadata.FileMetaData, err error) {
	err = Guard(func() error {
		footer, err = metadata.NewFileMetaData(encoded, nil)
		return err
	})
	return footer, err
}

// decodeWithoutUnknownTypes drops the logical types that Arrow refuses, which leaves those columns their physical ones.
func decodeWithoutUnknownTypes(encoded []byte) (*metadata.FileMetaData, error) {
	raw := newOf(metadata.FileMetaData{}.FileMetaData) // Its package is internal.
	buffer := &thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(encoded)}
	protocol := thrift.NewTCompactProtocolConf(buffer, nil)
	if err := raw.Read(context.Background(), protocol); err != nil {
		return nil, err
	}
	for _, element := range raw.Schema {
		refusal := Guard(func() (err error) {
			if element.GetNumChildren() > 0 {
				_, err = schema.GroupNodeFromThrift(element, nil)
			} else {
				_, err = schema.PrimitiveNodeFromThrift(element)
			}
			return err
		})
		if refusal != nil {
			element.LogicalType = nil
		}
	}
	raw.ColumnOrders = nil // An unknown one could not be written again.
	buffer.Buffer = new(bytes.Buffer)
	if err := raw.Write(context.Background(), protocol); err != nil {
		return nil, err
	}
	return decodeFooter(buffer.Bytes())
}

func newOf[T any](*T) *T { return new(T) }

// arrowSchemaKey is where Arrow's writers keep the types that the columns had. They add what Parquet has no
// words for, such as zones and durations.
const arrowSchemaKey = "ARROW:schema"

// writersTypes returns a type for each column. They are nil if the file has none that can be read.
func writersTypes(footer *metadata.FileMetaData) []arrow.DataType {
	types := make([]arrow.DataType, footer.Schema.Root().NumFields())
	stored := footer.KeyValueMetadata().FindValue(arrowSchemaKey)
	if stored == nil {
		return types
	}
	_ = Guard(func() error { // The columns can be read without them.
		encoded := base64.NewDecoder(base64.RawStdEncoding, strings.NewReader(strings.TrimRight(*stored, "=")))
		reader, err := ipc18.NewReader(encoded, ipc18.WithMetadataSizeLimit(int64(len(*stored))))
		if err != nil || reader.Schema().NumFields() != len(types) {
			return err
		}
		for i, field := range reader.Schema().Fields() {
			types[i] = typeFrom(field.Type, usual)
		}
		return nil
	})
	return types
}
