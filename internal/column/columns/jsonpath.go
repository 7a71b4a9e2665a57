package columns

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/scalar"
)

// extract returns the value at a path in each cell. A part of the path is a field's name or an
// element's number.
func extract(column *dynamic.Array, path []string, required bool) (arrow.Array, error) {
	cells := scalar.NewBuilder(dynamic.Type)
	var finder jsonFinder
	for row := range column.Len() {
		if column.IsNull(row) {
			cells.AppendNull()
			continue
		}
		value, err := finder.find(column.JSON(row), path)
		switch {
		case err != nil:
			return nil, &RowError{row, err}
		case value == nil && required:
			return nil, &RowError{row, fmt.Errorf("there is no field %q in %s; an element of a tuple is named by its number, from 0",
				strings.Join(path, "."), Shorten(column.ValueStr(row)))}
		case value == nil || value.Kind() == 'n':
			cells.AppendNull()
		default:
			cells.AppendBytes(dynamic.Field(column.Cell(row), path, value))
		}
	}
	return cells.NewArray(), nil
}

type jsonFinder struct {
	text    bytes.Buffer
	decoder jsontext.Decoder
	name    []byte
}

// find returns nil if the path leads nowhere. The value is valid until the next call.
func (f *jsonFinder) find(text []byte, path []string) (jsontext.Value, error) {
	f.text = *bytes.NewBuffer(text)
	f.decoder.Reset(&f.text, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for _, part := range path {
		token, err := f.decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		found := false
		switch token.Kind() {
		case '{':
			found, err = f.seekField(part)
		case '[':
			found, err = f.seekElement(part)
		default:
		}
		if !found || err != nil {
			return nil, err
		}
	}
	return f.decoder.ReadValue()
}

func (f *jsonFinder) seekField(name string) (bool, error) {
	for f.decoder.PeekKind() == '"' {
		quoted, err := f.decoder.ReadValue()
		if err != nil {
			return false, err
		}
		// A name that is not valid UTF-8 is an error here, and simply does not match.
		f.name, _ = jsontext.AppendUnquote(f.name[:0], quoted)
		if string(f.name) == name {
			return true, nil
		}
		if err := f.decoder.SkipValue(); err != nil {
			return false, err
		}
	}
	return false, nil
}

func (f *jsonFinder) seekElement(number string) (bool, error) {
	position, notNumber := strconv.ParseUint(strings.TrimPrefix(number, "f"), 10, 32)
	for ; notNumber == nil && f.decoder.PeekKind() != ']'; position-- {
		if position == 0 {
			return true, nil
		}
		if err := f.decoder.SkipValue(); err != nil {
			return false, err
		}
	}
	return false, nil
}
