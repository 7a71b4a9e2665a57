package machine

import (
	"encoding/json"
	"fmt"
)

// Program is translated Python. It never changes, so goroutines may share it.
type Program struct {
	source    source
	constants []Value
	names     names
}

type source struct {
	Entries   map[string]int `json:"entries"`
	Functions []definition   `json:"functions"`
	Constants []node         `json:"constants"`
	Classes   []*Class       `json:"classes"`
}

type definition struct {
	Params int    `json:"params"`
	Locals int    `json:"locals"`
	Stores bool   `json:"stores"`
	Yields bool   `json:"yields"`
	Body   []node `json:"body"`
}

type node struct {
	Op    string   `json:"op"`
	Args  []node   `json:"args"`
	N     int      `json:"n"`
	S     string   `json:"s"`
	Names []string `json:"names"`
}

// Load reads and checks a program in the translator's JSON.
func Load(text []byte) (*Program, error) {
	p := &Program{}
	err := json.Unmarshal(text, &p.source)
	if err == nil {
		err = p.prepare()
	}
	if err != nil {
		return nil, fmt.Errorf("reading a compiled function: %w", err)
	}
	return p, nil
}

// Entry is a function of a Program that the host may call.
type Entry struct {
	function int
	Params   int
	Stores   bool // it may store into a container, such as an argument, even in a call that then leaves
	Yields   bool // its result is the list of what it yielded
}

// Entry returns the entry of that name, if it was translated.
func (p *Program) Entry(name string) (Entry, bool) {
	number, ok := p.source.Entries[name]
	if !ok {
		return Entry{}, false
	}
	f := p.source.Functions[number]
	return Entry{function: number, Params: f.Params, Stores: f.Stores, Yields: f.Yields}, true
}

// Classes returns the program's table of classes, for reading only.
func (p *Program) Classes() []*Class { return p.source.Classes }
