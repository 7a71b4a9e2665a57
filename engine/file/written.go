package file

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/transom/transom/engine/file/internal/columnar"
)

// columnsOf reads the columns of a file that a sink wrote in this format, for a checkpoint that does not record them.
func (l layout) columnsOf(path string) ([]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // It was only read.
	var content io.Reader = file
	switch {
	case l.Compression == ".gz":
		content, err = gzip.NewReader(file)
	case l.Compression == ".zs":
		content, err = zstd.NewReader(file, zstd.WithDecoderConcurrency(1))
	case l.columnar():
		return columnar.WrittenNames(file, l.Format == "parquet")
	}
	switch {
	case err != nil:
		return nil, err
	case l.columnar():
		whole, err := io.ReadAll(content)
		if err != nil {
			return nil, err
		}
		return columnar.WrittenNames(bytes.NewReader(whole), l.Format == "parquet")
	case l.namesEachValue():
		return firstObjectNames(content, l.Format == "json")
	case l.Format == "table":
		return l.tableHeader(content)
	default:
		return l.header(content)
	}
}

func (l layout) header(text io.Reader) ([]string, error) {
	reader := csv.NewReader(text)
	reader.Comma = rune(l.Delimiter)
	names, err := reader.Read()
	for i, name := range names {
		if unguarded := strings.TrimPrefix(name, "'"); !slices.Contains(l.Columns, name) && slices.Contains(l.Columns, unguarded) {
			names[i] = unguarded
		}
	}
	return names, err
}

func (l layout) tableHeader(text io.Reader) ([]string, error) {
	line, err := bufio.NewReader(text).ReadString('\n')
	words := strings.Fields(line)
	if slices.Equal(words, strings.Fields(strings.Join(l.Columns, " "))) {
		return l.Columns, err // A name may have spaces.
	}
	return words, err
}

func firstObjectNames(text io.Reader, inArray bool) (names []string, err error) {
	decoder := jsontext.NewDecoder(text, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	opens := func(kind jsontext.Kind) bool {
		token, err := decoder.ReadToken()
		return err == nil && token.Kind() == kind
	}
	if inArray && !opens('[') || !opens('{') {
		return nil, errors.New("it starts as something else")
	}
	for decoder.PeekKind() != '}' {
		name, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		names = append(names, name.String())
		if err := decoder.SkipValue(); err != nil {
			return nil, err
		}
	}
	return names, nil
}
