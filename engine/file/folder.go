package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/text/doubt"
	"github.com/transom/transom/internal/text/textrows"
)

// A folder is what the files of one source share.
type folder struct {
	settings
	// source is the folder, the pattern or the file as the user gave it.
	source         string
	partitionTypes map[string]arrow.DataType
	numbersAsText  map[string]bool
	logger         *slog.Logger

	// mutex guards the rest. undescribed counts the first files whose columns are still unknown, and unseen
	// has the declared columns that no file has shown.
	mutex       sync.Mutex
	undescribed int
	unseen      []textrows.Declaration
	// lastSeen has the columns of some file, or is nil.
	lastSeen *arrow.Schema
}

// newFolder returns nil for one file that is in no partition.
func newFolder(template fileInput, files []string) *folder {
	types := partitionTypes(template.name, files)
	if len(types) == 0 && files[0] == template.name {
		return nil
	}
	return &folder{
		settings: template.settings, source: template.name, partitionTypes: types,
		numbersAsText: numbersAsText(template.name, files, types), logger: template.Logger,
		undescribed: len(files), unseen: slices.Clone(template.declared),
	}
}

// note takes a file's columns, or nil. After the last of the first files, it fails if none had a declared column.
func (f *folder) note(schema *arrow.Schema) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if schema != nil {
		f.lastSeen = schema
		f.unseen = slices.DeleteFunc(f.unseen, func(d textrows.Declaration) bool { return columns.Index(schema, d.Column) >= 0 })
	}
	f.undescribed--
	if f.undescribed == 0 && len(f.unseen) > 0 && f.lastSeen != nil {
		return unknownDeclared(f.source, f.unseen[0].Column, f.lastSeen)
	}
	return nil
}

// partitioned lists the columns that a file's folders give, if it is in a folder.
func (f *folder) partitioned(file string) (names []string) {
	if f == nil {
		return nil
	}
	for _, p := range partitionsOf(f.source, file) {
		names = append(names, p.name)
	}
	return names
}

// A member adds the columns of a file's partitions to its own.
type member struct {
	folder *folder
	path   string
	// recalled has the columns of the checkpoint that the run resumes from, or is nil.
	recalled map[string]string
	// values has a column of one row for each partition, and needed says which are read.
	names  []string
	values []arrow.Array
	needed []bool
}

func (f *folder) member(path string) *member { return &member{folder: f, path: path} }

// describe takes the outcome of the file's own Schema.
func (m *member) describe(own *arrow.Schema, err error) (*arrow.Schema, error) {
	if errors.Is(err, io.EOF) {
		if unknown := m.folder.note(nil); unknown != nil {
			return nil, unknown
		}
	}
	if err != nil {
		return nil, err
	}
	fields := own.Fields()
	for _, p := range partitionsOf(m.folder.source, m.path) {
		// A job that began without the column goes on so, since its outputs have no place for it.
		_, isRecalled := m.recalled[p.name]
		if columns.Index(own, p.name) >= 0 || m.recalled != nil && !isRecalled {
			continue
		}
		value, err := m.folder.valueOf(p)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", m.path, err)
		}
		field := columns.Field(p.name, value.DataType())
		if p.named {
			fields = append(fields, columns.OfPath(field))
		} else {
			fields = append(fields, columns.Partition(field))
		}
		m.names = append(m.names, p.name)
		m.values = append(m.values, value)
		m.needed = append(m.needed, true)
	}
	if m.values != nil {
		own = arrow.NewSchema(fields, nil)
	}
	return own, m.folder.note(own)
}

func (f *folder) valueOf(p partition) (arrow.Array, error) {
	for _, declared := range slices.Backward(f.declared) {
		if strings.EqualFold(declared.Column, p.name) {
			return p.declared(f.declaredType(declared))
		}
	}
	return p.inferred(f.partitionTypes[p.name]), nil
}

// doubt warns of a partition that the job computes with as text, although it holds numbers.
func (m *member) doubt(all []*doubt.Column) {
	for i, column := range all[len(all)-len(m.names):] {
		name := m.names[i]
		isDeclared := slices.ContainsFunc(m.folder.declared, func(d textrows.Declaration) bool { return strings.EqualFold(d.Column, name) })
		if m.folder.numbersAsText[name] && !isDeclared && column.Has(doubt.Computed) {
			advice := fmt.Sprintf("it is text, because folders give only plain whole numbers as numbers; give the type, as in %s or %s",
				setting.FileColumn.With(name, "float64"), setting.FileColumn.With(name, "string"))
			column.Warn(m.folder.logger, m.path, name, doubt.Doubt{Topic: doubt.Type, Text: advice})
		}
	}
}

// project returns the flags of the file's own columns.
func (m *member) project(needed []bool) []bool {
	own := len(needed) - len(m.values)
	m.needed = needed[own:]
	return needed[:own:own]
}

// complete takes the outcome of the file's own Next.
func (m *member) complete(batch engine.Batch, err error) (engine.Batch, error) {
	if err != nil || batch.Record == nil || m.values == nil {
		return batch, err
	}
	rows := int(batch.Record.NumRows())
	arrays := make([]arrow.Array, len(m.values))
	for i, value := range m.values {
		if !m.needed[i] {
			value = columns.Nulls(arrow.Null, 1)
		}
		arrays[i], err = columns.Take(value, make([]uint32, rows))
		if err != nil {
			return batch, err
		}
	}
	batch.Record = columns.Join(rows, batch.Record, columns.Record(m.names, arrays, rows))
	return batch, nil
}

type textMember struct {
	*textSplit
	member *member
}

func (s textMember) Recall(types map[string]string) { s.member.recalled = types }

func (s textMember) Schema(ctx context.Context) (*arrow.Schema, error) {
	return s.member.describe(s.textSplit.Schema(ctx))
}

func (s textMember) Doubt(all []*doubt.Column) {
	s.member.doubt(all)
	s.textSplit.Doubt(all)
}

func (s textMember) Project(needed []bool) { s.textSplit.Project(s.member.project(needed)) }

func (s textMember) Next(ctx context.Context) (engine.Batch, error) {
	return s.member.complete(s.textSplit.Next(ctx))
}

type columnarMember struct {
	*columnarSplit
	member *member
}

func (s columnarMember) Recall(types map[string]string) {
	s.member.recalled = types
	s.columnarSplit.Recall(types)
}

func (s columnarMember) Schema(ctx context.Context) (*arrow.Schema, error) {
	return s.member.describe(s.columnarSplit.Schema(ctx))
}

func (s columnarMember) Doubt(all []*doubt.Column) {
	s.member.doubt(all)
	s.columnarSplit.Doubt(all)
}

func (s columnarMember) Project(needed []bool) { s.columnarSplit.Project(s.member.project(needed)) }

func (s columnarMember) Next(ctx context.Context) (engine.Batch, error) {
	return s.member.complete(s.columnarSplit.Next(ctx))
}
