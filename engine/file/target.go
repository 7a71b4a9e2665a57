package file

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/transom/transom/internal/operator/sinks/outputs"
)

// mostLinks is where Linux gives up on a chain of symbolic links.
const mostLinks = 40

// resolve follows the links in a path, even to a file that is not there yet.
func resolve(path string) string {
	for range mostLinks {
		folder, name := filepath.Split(path)
		folder, err := filepath.EvalSymlinks(folder + ".")
		if err != nil {
			break
		}
		path = filepath.Join(folder, name)
		link, err := os.Readlink(path)
		if err != nil {
			break
		}
		path = link
		if !filepath.IsAbs(link) {
			path = folder + string(filepath.Separator) + link
		}
	}
	return path
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// A target is what a sink writes on disk.
type target struct {
	name string
	// path has no links, and is empty for a stream. With parts set, it stands for its numbered files.
	path  string
	parts bool
	// existing is the ordinary file that is there already, or nil.
	existing os.FileInfo
}

func (t target) String() string { return t.name }

// Overlaps implements outputs.Target.
func (t target) Overlaps(another outputs.Target) bool {
	other := another.(target)
	switch {
	case t.path == "" && other.path == "":
		return false
	case os.SameFile(t.existing, other.existing):
		return true
	case t.path == "" || other.path == "" || !sameFile(filepath.Dir(t.path), filepath.Dir(other.path)):
		return false
	case t.parts == other.parts:
		return filepath.Base(t.path) == filepath.Base(other.path)
	case t.parts:
		return partNumber(t.path, filepath.Base(other.path)) > 0
	default:
		return other.Overlaps(t)
	}
}

// checkpointFile matches the names that a checkpoint folder keeps for itself.
var checkpointFile = regexp.MustCompile(`^(lock|job\.json|checkpoint\.pending|(checkpoint|state)-\d{12}|(snapshot|lease)-.*|` + claimPrefix + `.*)$`)

// checkTarget refuses an output that would write over an input, another output or a checkpoint.
func (o *opening) checkTarget() error {
	t := target{name: o.path, parts: o.inParts()}
	var existing os.FileInfo
	if o.stream == nil {
		existing, _ = os.Stat(o.path)
	} else if file, ok := o.stream.(*os.File); ok {
		existing, _ = file.Stat()
	}
	if existing != nil && existing.IsDir() {
		return errors.New("it is a folder; name a file")
	}
	if existing != nil && existing.Mode().IsRegular() {
		if o.stream == nil && isAmong(existing, o.Inputs) {
			return errors.New("it is also an input; choose another name")
		}
		t.existing = existing
	}
	if !o.state.Stream {
		t.path = resolve(o.path)
		first := t.path
		if t.parts {
			t.path = o.path
			first = partPath(o.path, 1)
		}
		if err := o.checkSurroundings(first); err != nil {
			return err
		}
	}
	if other := o.output.Reserve(t); other != nil {
		return fmt.Errorf("it and %s would write to the same file; give each output its own", other)
	}
	return nil
}

// checkSurroundings looks at the first file that the sink would write.
func (o *opening) checkSurroundings(path string) error {
	if sameFile(filepath.Dir(path), o.output.Folder) && checkpointFile.MatchString(filepath.Base(path)) {
		return errors.New("the checkpoint folder keeps that name for its own files; write outside it")
	}
	if !o.Checkpoints || o.output.Reads == nil || !o.output.Reads(path) {
		return nil
	}
	if o.output.Resumed {
		return fmt.Errorf("the job would take %s for one of its inputs; name the input files in a way that leaves it out", path)
	}
	o.Logger.Warn(fmt.Sprintf("a resume would take %s for one of its inputs, and so be refused; choose a name outside the input's folder or pattern", path))
	return nil
}

func isAmong(output os.FileInfo, inputs []string) bool {
	return slices.ContainsFunc(inputs, func(input string) bool {
		info, _ := os.Stat(input)
		if input == standardInput {
			info, _ = os.Stdin.Stat()
		}
		return os.SameFile(output, info)
	})
}
