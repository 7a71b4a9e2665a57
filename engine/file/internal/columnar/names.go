package columnar

import (
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/parquet/file"

	"github.com/transom/transom/internal/columns"
)

// WrittenNames returns the columns of a file that a Writer made.
func WrittenNames(written ipc.ReadAtSeeker, isParquet bool) (names []string, err error) {
	err = Guard(func() error {
		if !isParquet {
			reader, err := ipc.NewFileReader(written)
			if err != nil {
				return err
			}
			names = columns.Names(reader.Schema())
			return reader.Close()
		}
		reader, err := file.NewParquetReader(written)
		if err != nil {
			return err
		}
		root := reader.MetaData().Schema.Root()
		for i := range root.NumFields() {
			names = append(names, root.Field(i).Name())
		}
		return nil
	})
	return names, err
}
