package checkpoint

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
)

// A Job is a plan as a checkpoint records it.
type Job []Node

// A Kind says what a node means for saved state.
type Kind string

// The kinds. Key, Time and Rule keep no rows, but the state after them depends on them.
const (
	KindSource Kind = "source"
	KindStep   Kind = "step"
	KindKey    Kind = "key"
	KindTime   Kind = "time"
	KindRule   Kind = "rule"
	KindState  Kind = "state"
	KindOutput Kind = "output"
)

// A Node is one source, operator or output.
type Node struct {
	Kind Kind `json:"kind"`
	// ID is set for a source and for an operator that keeps state. It is the user's if Named is set.
	ID    string `json:"id,omitempty"`
	Named bool   `json:"named,omitempty"`
	// Owner stands for the node in the log of changes. It stays for as long as the node has a successor.
	Owner  int     `json:"owner"`
	Inputs []Input `json:"inputs,omitempty"`
	// Name says what the node does, as far as its state depends on that. Detail only tells like nodes apart.
	Name   string `json:"name"`
	Detail string `json:"detail,omitempty"`
	// Aggregates has the function of each name, where one may be added or removed.
	Aggregates map[string]string `json:"aggregates,omitempty"`
	// Types describes the node's state. Older checkpoints lack it.
	Types json.RawMessage `json:"types,omitempty"`
	// Updates is set if the node keeps state and gives a changelog.
	Updates bool `json:"updates,omitempty"`
	// Output numbers an output for life, from 1. Target names its file or topic, if that is known.
	Output int    `json:"output,omitempty"`
	Target string `json:"target,omitempty"`
	// After stands for the inputs of a removed output: the owner and the port that its rows came from.
	After  string  `json:"after,omitempty"`
	Source *Source `json:"source,omitempty"`
}

// An Input is an output of the node at an earlier position in the job.
type Input struct {
	Node int    `json:"node"`
	Port string `json:"port,omitempty"`
}

// A Source says how far one has been read.
type Source struct {
	// Columns have the widest types that they have had. They are nil until the source has shown them.
	Columns []Column `json:"columns"`
	Splits  []Split  `json:"splits"`
	// Finished is set once the end of its rows has passed through the job.
	Finished bool `json:"finished,omitempty"`
	// TurnLeft counts the rows left of its turn among the sources that it meets.
	TurnLeft int `json:"turn_left,omitempty"`
}

// A Column is one of a source's.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// TypesOf gives the types of columns by their names.
func TypesOf(columns []Column) map[string]string {
	types := map[string]string{}
	for _, column := range columns {
		types[column.Name] = column.Type
	}
	return types
}

// A Split says how far a part of a source has been read.
type Split struct {
	Name    string `json:"name"`
	Replays bool   `json:"replays"`
	Ended   bool   `json:"ended"`
	// Next is the line or number of the first row not wholly used, and Used how many of the rows
	// that a flat map made of it are.
	Next int64 `json:"next"`
	Used int   `json:"used"`
	// Mark lets the split tell whether what was read has changed.
	Mark []byte `json:"mark,omitempty"`
	// Held is what was taken from a stream that cannot be read again, and not yet used.
	Held []byte `json:"held,omitempty"`
	// Greatest is the greatest event time so far, and TurnLeft the rows left of the split's turn.
	Greatest int64 `json:"greatest"`
	TurnLeft int   `json:"turn_left"`
}

// Sources returns the job's, in order.
func (j Job) Sources() (sources []*Source) {
	for _, node := range j {
		if node.Source != nil {
			sources = append(sources, node.Source)
		}
	}
	return sources
}

// HasBegun reports whether rows may have flowed.
func (j Job) HasBegun() bool {
	return slices.ContainsFunc(j.Sources(), func(source *Source) bool { return source.Columns != nil })
}

// Identify gives an id to each node that needs one and is not named. The id follows from the node's own name,
// with a number if an earlier node has it too.
func (j Job) Identify() {
	taken := map[string]bool{}
	for _, node := range j {
		taken[node.ID] = true
	}
	for at, node := range j {
		if node.ID != "" || node.Kind != KindSource && node.Kind != KindState {
			continue
		}
		stem := node.Name
		if word, _, hasMore := strings.Cut(node.Name, " "); hasMore {
			stem = fmt.Sprintf("%s-%04x", word, uint16(crc32.Checksum([]byte(node.Name), Castagnoli)))
		}
		id := stem
		for number := 2; taken[id]; number++ {
			id = fmt.Sprintf("%s-%d", stem, number)
		}
		taken[id] = true
		j[at].ID = id
	}
}

var errMalformedJob = errors.New("its job is malformed")

// check makes a job that was read safe to walk.
func (j Job) check() error {
	for at, node := range j {
		isSource := node.Kind == KindSource
		if isSource != (node.Source != nil) || isSource != (len(node.Inputs) == 0) {
			return errMalformedJob
		}
		if slices.ContainsFunc(node.Inputs, func(input Input) bool { return input.Node < 0 || input.Node >= at }) {
			return errMalformedJob
		}
	}
	return nil
}
