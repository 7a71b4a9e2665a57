package outputs

import (
	"context"
	"fmt"
	"sync"

	"github.com/transom/transom/internal/checkpoint"
)

// A Role is an output's place in its job.
type Role struct {
	// Number counts the job's outputs from 1. That of rejected rows has 0, and may come and go between runs.
	Number int
	// Late is set for late rows, whose columns are whatever the input has.
	Late bool
	// Part names the partition whose rows it gets, in a Kafka group.
	Part string
}

// Rejects reports whether this is the output of rejected rows.
func (r Role) Rejects() bool { return r.Number == 0 }

// An Output is one opening of a sink, which may in turn open any number of file sinks.
type Output struct {
	*Run
	Role
	// Resumed is set if the run goes on from a checkpoint, even one that holds nothing of this output.
	Resumed bool

	saved map[string][]byte

	mutex sync.Mutex
	files []*File
}

// Open starts an output of the run that ctx belongs to, with what it has saved.
func Open(ctx context.Context, role Role, resumed bool, saved map[string][]byte) *Output {
	return &Output{Run: runOf(ctx), Role: role, Resumed: resumed, saved: saved}
}

// A Carrier is embedded in the options that a sink gets, and adds no exported name to them.
type Carrier struct{ output *Output }

// Carry returns a carrier of the output.
func (o *Output) Carry() Carrier { return Carrier{o} }

func (c Carrier) carried() *Output { return c.output }

// Of returns the output that a sink's options carry. If no run made those, it stands alone.
func Of(options interface{ carried() *Output }) *Output {
	if o := options.carried(); o != nil {
		return o
	}
	return &Output{Run: &Run{}}
}

// A File is one opening of a file sink.
type File struct {
	*Output
	// ID is the same in each run of a job, and differs from that of its other files.
	ID string
	// Saved is what its checkpoint function gave, or nil.
	Saved []byte

	key        string
	checkpoint func() ([]byte, error)
	isStream   bool
}

// NewFile adds a file sink to the output that its options carry.
func NewFile(options interface{ carried() *Output }) *File {
	o := Of(options)
	o.mutex.Lock()
	defer o.mutex.Unlock()
	key := fmt.Sprintf("file %d", len(o.files))
	file := &File{Output: o, ID: fmt.Sprintf("%d-%d", o.Number, len(o.files)), Saved: o.saved[key], key: key}
	o.files = append(o.files, file)
	return file
}

// OnCheckpoint gives the function that delivers the rows so far and returns the state to save.
// What a stream has been given cannot be taken back.
func (f *File) OnCheckpoint(checkpoint func() ([]byte, error), isStream bool) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.checkpoint = checkpoint
	f.isStream = isStream
}

// Count says how many of the output's file sinks write files, and how many streams.
func (o *Output) Count() (files, streams int) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for _, file := range o.files {
		if file.isStream {
			streams++
		}
	}
	return len(o.files) - streams, streams
}

// Save checkpoints the output's file sinks.
func (o *Output) Save(changes *checkpoint.Changes) error {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for _, file := range o.files {
		if file.checkpoint == nil {
			continue
		}
		state, err := file.checkpoint()
		if err != nil {
			return err
		}
		changes.Put(file.key, state)
	}
	return nil
}
