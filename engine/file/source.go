package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/flow"
)

// Source reads a file, the files that match a pattern such as "logs/*.csv", the data files under a
// folder, or standard input for "-". Each file is a split, with its own watermark. Columns are matched
// by name, and a folder such as city=Leeds gives its files one more.
func Source(path string, options ...Option) engine.Source {
	return source{path: path, options: options}
}

// Reader reads a stream as it comes. The name is for messages, and its extension gives the format.
// Checkpoints hold the text that was read and not yet used. A Read that is still waiting when the run
// ends is left to finish, and the next run on the same stream starts with what it gives.
func Reader(name string, stream io.Reader, options ...Option) engine.Source {
	return source{name, stream, options}
}

const standardInput = "standard input"

type source struct {
	path    string
	stream  io.Reader
	options []Option
}

// IsAtRest implements ability.Resting. A pipe gives its bytes only once, and a file that is followed may have none yet.
func (s source) IsAtRest() bool {
	settings, err := apply(s.options)
	if err != nil || settings.follow || s.stream != nil || s.path == "-" {
		return false
	}
	matches, _ := filepath.Glob(s.path) // Opening it reports a bad pattern.
	return !slices.ContainsFunc(append(matches, s.path), func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && !info.Mode().IsRegular() && !info.IsDir()
	})
}

// A meter counts the bytes read from a source's files.
type meter struct {
	read   atomic.Int64
	total  int64
	report func(read, total int64)
}

func (m *meter) add(bytes int64) {
	read := m.read.Add(bytes)
	if m.report != nil && m.total > 0 {
		m.report(read, m.total)
	}
}

func (s source) Open(_ context.Context, options engine.SourceOptions) ([]engine.Split, error) {
	settings, err := apply(s.options)
	if err != nil {
		return nil, err
	}
	if settings.format == "table" {
		return nil, errors.New("the format table is for output only")
	}
	template := fileInput{
		settings:      settings,
		SourceOptions: options,
		name:          s.path,
		stream:        s.stream,
		live:          true,
		meter:         &meter{report: settings.progress},
		keptBytes:     new(atomic.Int64),
	}
	if s.path == "-" && s.stream == nil {
		info, err := os.Stdin.Stat()
		template.name = standardInput
		template.stream = os.Stdin
		template.live = err != nil || !info.Mode().IsRegular()
		if start, err := os.Stdin.Seek(0, io.SeekCurrent); err == nil && !template.live {
			template.stream = io.NewSectionReader(os.Stdin, start, info.Size()-start)
			template.replays = true
		}
	}
	if template.stream != nil {
		s.warnOfUnused(options.Logger, settings, template.name)
		return []engine.Split{template.split()}, nil
	}
	paths, err := expand(s.path, settings.format != "")
	if err != nil {
		return nil, err
	}
	s.warnOfUnused(options.Logger, settings, paths...)
	template.BatchSize = flow.ShareBatch(options.BatchSize, len(paths))
	template.folder = newFolder(template, paths)
	return openPaths(template, paths)
}

func openPaths(template fileInput, paths []string) (splits []engine.Split, err error) {
	watch := newWatch(template)
	for i, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, closeAll(splits, fmt.Errorf("cannot read %s: %w", path, errors.Unwrap(err)))
		}
		in := template.of(path, info)
		in.meter.total += info.Size()
		if in.follow {
			if err := watch.follow(&in); err != nil {
				return nil, closeAll(splits, err)
			}
		}
		if in.follow && i == 0 && path != template.name {
			in.watch = watch
		}
		splits = append(splits, in.split())
	}
	return splits, nil
}

func closeAll(splits []engine.Split, err error) error {
	for _, split := range splits {
		err = errors.Join(err, split.Close())
	}
	return err
}

// expand lists the files that a path stands for, in the order of their names.
func expand(path string, anyExtension bool) (files []string, err error) {
	matches := []string{path}
	if _, err := os.Stat(path); err != nil && strings.ContainsAny(path, "*?[") {
		matches, err = filepath.Glob(path)
		if len(matches) == 0 {
			return nil, fmt.Errorf("no file matches %s: %w", path, cmp.Or(err, fs.ErrNotExist))
		}
	}
	for _, match := range matches {
		if match != path && (isHidden(match) && !isFolder(match) || isInWorkFolder(path, match)) {
			continue
		}
		if !isFolder(match) {
			files = append(files, match)
			continue
		}
		err = errors.Join(err, filepath.WalkDir(match+string(filepath.Separator), func(inner string, entry fs.DirEntry, err error) error {
			format, _ := describePath(inner)
			switch {
			case err != nil || filepath.Clean(inner) == filepath.Clean(match):
			case entry.IsDir() && isHiddenFolder(inner):
				return fs.SkipDir
			case !isHidden(inner) && !entry.IsDir() && (anyExtension || format != "" && format != "text"):
				files = append(files, inner)
			}
			return err
		}))
	}
	if files == nil && err == nil {
		err = fmt.Errorf("%s holds no file with a known extension; name the files, or give their format with %s", path, setting.Format)
	}
	return files, err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// isHidden also holds for the markers and lock files that other programs leave, such as _SUCCESS.
func isHidden(path string) bool { return strings.ContainsAny(filepath.Base(path)[:1], "._~") }

// isHiddenFolder does not hold for a partition such as _year=2024.
func isHiddenFolder(path string) bool {
	name := filepath.Base(path)
	return isHidden(name) && (name[0] != '_' || !strings.Contains(name, "="))
}

// workFolders hold the unfinished files and the logs of programs that write tables.
var workFolders = []string{"_temporary", "_delta_log", "_spark_metadata"}

// isInWorkFolder reports whether a wildcard has matched one of workFolders that the pattern does not ask for.
func isInWorkFolder(pattern, match string) bool {
	names := segments(match)
	for i, wanted := range segments(pattern) {
		if i < len(names) && slices.Contains(workFolders, names[i]) && !isHidden(wanted) {
			return true
		}
	}
	return false
}

func segments(path string) []string {
	return strings.Split(filepath.Clean(path), string(filepath.Separator))
}
