package file

import (
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/text/typed"
)

// A partition is a folder whose name gives a column's value for the files in it, as city=Leeds does.
type partition struct {
	name, value string
	// named is set if the folder is in the path as the user gave it, and was not found under that.
	named bool
}

// partitionsOf returns those of a file that a path, a folder or a pattern stands for. Of two with one name, the inner counts.
func partitionsOf(source, file string) (found []partition) {
	if !strings.Contains(file, "=") {
		return nil
	}
	given := segments(source)
	named := true
	for i, segment := range segments(filepath.Dir(file)) {
		named = named && i < len(given) && given[i] == segment
		name, value, _ := strings.Cut(segment, "=")
		if name == "" || name == segment {
			continue
		}
		p := partition{name: unescape(name), value: unescape(value), named: named}
		found = slices.DeleteFunc(found, func(outer partition) bool { return outer.name == p.name })
		found = append(found, p)
	}
	return found
}

// unescape leaves text as it is if a percent sign in it starts no escape.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

func (p partition) isNull() bool { return p.value == "__HIVE_DEFAULT_PARTITION__" || p.value == "NULL" }

// inferredType returns that of whole numbers, dates or text. Digits with a leading zero are text.
func (p partition) inferredType() arrow.DataType {
	if p.isNull() {
		return arrow.Null
	}
	if whole, err := strconv.ParseInt(p.value, 10, 64); err == nil && strconv.FormatInt(whole, 10) == p.value {
		return arrow.PrimitiveTypes.Int64
	}
	if _, err := time.Parse(time.DateOnly, p.value); err == nil {
		return arrow.FixedWidthTypes.Date32
	}
	return arrow.BinaryTypes.String
}

// partitionTypes returns the type that holds all the values of each partition column.
func partitionTypes(source string, files []string) map[string]arrow.DataType {
	types := map[string]arrow.DataType{}
	for _, file := range files {
		for _, p := range partitionsOf(source, file) {
			t := p.inferredType()
			if earlier, seen := types[p.name]; seen {
				t = columns.Wider(earlier, t)
			}
			if t == nil {
				t = arrow.BinaryTypes.String
			}
			types[p.name] = t
		}
	}
	return types
}

// numbersAsText returns the partition columns that are text although all their values are numbers, and would sort otherwise as such.
func numbersAsText(source string, files []string, types map[string]arrow.DataType) map[string]bool {
	values := map[string][]string{}
	for _, file := range files {
		for _, p := range partitionsOf(source, file) {
			if !p.isNull() && types[p.name].ID() == arrow.STRING {
				values[p.name] = append(values[p.name], p.value)
			}
		}
	}
	isWord := func(value string) bool {
		_, err := strconv.ParseFloat(value, 64)
		return err != nil
	}
	found := map[string]bool{}
	for name, all := range values {
		isNoCode := func(value string) bool { return len(value) != len(all[0]) || strings.Trim(value, "0123456789") != "" }
		found[name] = !slices.ContainsFunc(all, isWord) && slices.ContainsFunc(all, isNoCode)
	}
	return found
}

// inferred returns the value as a column of one row. It keeps a type of its own if it does not fit the others'.
func (p partition) inferred(others arrow.DataType) arrow.Array {
	t := p.inferredType()
	if others != nil && (p.isNull() || others.ID() == arrow.STRING) {
		t = others
	}
	builder := array.NewBuilder(memory.DefaultAllocator, t)
	texts, isText := builder.(*array.StringBuilder)
	switch {
	case p.isNull():
		builder.AppendNull()
	case isText:
		texts.Append(p.value)
	default:
		_ = builder.AppendValueFromString(p.value) // inferredType has parsed it.
	}
	return builder.NewArray()
}

// declared returns the value as a column of one row.
func (p partition) declared(t typed.Type) (arrow.Array, error) {
	var column typed.Column
	column.Reset(t, 1)
	if p.isNull() {
		column.AppendNull()
	} else if err := column.Append([]byte(p.value)); err != nil {
		return nil, fmt.Errorf("the folder of the column %q: %w", p.name, err)
	}
	return column.Array(), nil
}
