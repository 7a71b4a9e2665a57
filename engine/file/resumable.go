package file

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/operator/sinks/outputs"
	"github.com/transom/transom/internal/text/filemark"
)

const orStartAgain = "or choose another checkpoint folder to start again"

func orReplace() string {
	return fmt.Sprintf("go on in a new output with %s, %s", setting.AllowDroppedState, orStartAgain)
}

// A sinkState is a file sink's part of a checkpoint.
type sinkState struct {
	// Bytes and Checksum describe a file that grows, and Parts counts the part files of one that cannot.
	Bytes    int64  `json:"bytes"`
	Checksum uint32 `json:"checksum"`
	Parts    int    `json:"parts"`
	// PartsChecksum covers the fingerprints of all the parts. It and Path are recorded if the layout is.
	PartsChecksum uint32 `json:"parts_checksum,omitempty"`
	Path          string `json:"path,omitempty"`
	// FixedNumbers is set if the job began with the rule that an input's whole numbers may not turn to floats between parts.
	// The sink keeps this itself, since a program may open it outside a run.
	FixedNumbers bool `json:"fixed_numbers,omitempty"`
	layout
}

// encode returns the state, unless saving the rows has failed.
func (s *sinkState) encode(failure error) ([]byte, error) {
	if failure != nil {
		return nil, failure
	}
	return json.Marshal(s)
}

// saved returns the state that the run resumes from, or nil.
func (o *opening) saved() (*sinkState, error) {
	data := o.output.Saved
	if data == nil {
		data = o.Resume
	}
	if data == nil {
		return nil, nil
	}
	saved := &sinkState{Bytes: -1}
	if err := json.Unmarshal(data, saved); err != nil || saved.Bytes < 0 || saved.Parts < 0 {
		return nil, errors.New("the checkpoint has the state of another kind of output; give the job the same outputs, " + orStartAgain)
	}
	if info, _ := os.Stat(o.path); saved.Bytes > 0 && o.stream == nil && info != nil && info.Mode().IsRegular() {
		o.state.Stream = false // The job has treated a descriptor such as /dev/stdout as the file behind it.
	}
	return saved, nil
}

// resume makes the output go on as it was saved, or refuses. It changes no file.
func (o *opening) resume(saved *sinkState) error {
	switch {
	case o.state.Stream:
		return o.resumeStream(saved)
	case saved != nil && !saved.Stream:
		return o.resumeFile(*saved)
	case o.output.Resumed && !o.output.Rejects():
		return errors.New("the checkpoint has no record of it, so the results so far went elsewhere; give the job the output that it had, " + orReplace())
	}
	return nil
}

// resumeStream lets the columns change, since each run's stream has its own header.
func (o *opening) resumeStream(saved *sinkState) error {
	switch {
	case saved == nil:
	case saved.Bytes > 0 || saved.Parts > 0 || saved.recorded() && !saved.Stream:
		return fmt.Errorf("it is a stream, and the job was writing %s; name that, %s", saved.name(), orReplace())
	case saved.recorded() && saved.spelling() != o.state.spelling() && saved.Format != "table" && o.state.Format != "table":
		return o.otherFormat(*saved)
	case sameNames(saved.Columns, o.state.Columns):
		o.state.Columns = saved.Columns
	}
	return nil
}

func (s *sinkState) name() string {
	if s.Path == "" {
		return "the file that it was first given"
	}
	return "the file " + s.Path
}

func (o *opening) otherFormat(saved sinkState) error {
	return fmt.Errorf("the job was writing %s, and this run would write %s; give it the format that it had, %s", saved.spelling(), o.state.spelling(), orStartAgain)
}

func (o *opening) resumeFile(saved sinkState) error {
	if saved.Bytes == 0 && saved.Parts == 0 {
		return nil
	}
	sum, altered := o.verify(saved)
	switch {
	case altered != nil && o.startsAnew(saved):
		o.Logger.Warn(fmt.Sprintf("%s gets the results from here on; the earlier ones stay in %s, which may repeat some of these if the job was killed", o.path, saved.name()))
		return nil
	case saved.recorded() && saved.spelling() != o.state.spelling():
		return o.otherFormat(saved)
	case altered != nil && saved.recorded() && saved.Path != o.path:
		return fmt.Errorf("the job was writing %s, and this is not that output (%s); name that one, %s", saved.Path, altered.Error(), orReplace())
	case altered != nil:
		return fmt.Errorf("it is not as the checkpoint left it (%s); put it back, %s", altered.Error(), orStartAgain)
	}
	if !saved.recorded() {
		last := o.path
		if saved.Parts > 0 {
			last = partPath(o.path, saved.Parts)
		}
		var err error
		saved.Columns, err = o.state.columnsOf(last)
		if err != nil {
			return fmt.Errorf("%s is not %s (%s); give the job the format that it had, %s", last, o.state.spelling(), err.Error(), orStartAgain)
		}
	}
	o.state.Bytes = saved.Bytes
	o.state.Checksum = saved.Checksum
	o.state.Parts = saved.Parts
	o.state.PartsChecksum = sum
	return o.keepColumns(saved)
}

// verify checks what the job has written, and returns the checksum of its parts.
func (o *opening) verify(saved sinkState) (uint32, error) {
	if o.inParts() != (saved.Parts > 0) {
		return 0, errors.New("it had another format")
	}
	if o.inParts() {
		return verifyParts(o.path, saved)
	}
	return 0, verifyFile(o.path, saved)
}

func verifyFile(path string, saved sinkState) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	written := filemark.Sum{Length: saved.Bytes, Checksum: saved.Checksum}
	return errors.Join(written.Verify(file), file.Close())
}

// startsAnew reports whether a job that may change its columns, and has, was given a new file for them.
func (o *opening) startsAnew(saved sinkState) bool {
	first := o.path
	if o.inParts() {
		first = partPath(o.path, 1)
	}
	isNew := isAbsent(first) || saved.recorded() && saved.Path != o.path
	return o.output.AllowChanges && isNew && !sameNames(saved.Columns, o.state.Columns)
}

func (o *opening) keepColumns(saved sinkState) error {
	was := saved.Columns
	is := o.state.Columns
	mayChange := o.output.AllowChanges || o.output.Late || o.output.Rejects()
	switch {
	case len(is) == 0: // An input with no columns gives no rows.
		o.state.Columns = was
	case sameNames(was, is), mayChange && o.state.Delimiter != 0 && allAmong(is, was):
		o.state.Columns = was
	case o.state.namesEachValue() && (mayChange || !saved.recorded()):
	case o.state.namesEachValue():
		return fmt.Errorf("%w %s, and this run would write %s; keep them as they were, or accept the change with %s", outputs.ErrOtherColumns, listNames(was), listNames(is), setting.AllowChangedAggregates)
	default:
		return fmt.Errorf("%w %s, and this run would write %s; keep them as they were, or give the output a new name and resume with %s", outputs.ErrOtherColumns, listNames(was), listNames(is), setting.AllowChangedAggregates)
	}
	return nil
}
