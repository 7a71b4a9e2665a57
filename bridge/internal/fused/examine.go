package fused

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/transom/transom/bridge/internal/compiled"
	"github.com/transom/transom/internal/examination"
	"github.com/transom/transom/internal/operator"
)

// Examine describes the function that the chain began with, in the pass that it has come to be in.
func (c *Chain) Examine(exam *examination.Examination, compiles bool) examination.Finding {
	own, pass := c.functions[0], cmp.Or(c.leader, c)
	obstacle := compiled.TurnedOff()
	if compiles {
		obstacle = cmp.Or(own.obstacle(), pass.heldBack())
	}
	finding := examination.Finding{Notes: []string{compiled.Note(own.name(), obstacle)}, Obstacle: own.Opened.Obstacle, Pins: own.Opened.Pins}
	for _, f := range pass.functions {
		finding.Obstacle = cmp.Or(finding.Obstacle, f.Opened.Obstacle)
	}
	if pass != c {
		return finding
	}
	if len(c.functions) > 1 {
		finding.Notes = append(finding.Notes, "fused in one pass: "+c.names())
	}
	if c.lent && obstacle != "" {
		for _, reader := range c.readers {
			exam.Uncompiled[reader] = own.name()
		}
	}
	return finding
}

func (f *Function) name() string { return cmp.Or(operator.FunctionName(f.Label), f.Label) }

func (c *Chain) names() string {
	var names []string
	for _, f := range c.functions {
		names = append(names, f.name())
	}
	return strings.Join(names, ", ")
}

// heldBack names the first function that keeps the pass in Python, if any does.
func (c *Chain) heldBack() string {
	at := slices.IndexFunc(c.functions, func(f *Function) bool { return f.obstacle() != "" })
	if at < 0 {
		return ""
	}
	return fmt.Sprintf("its pass compiles as a whole, and %s does not", c.functions[at].name())
}

// obstacle says why the function itself does not compile, or is empty.
func (f *Function) obstacle() string {
	switch {
	case len(f.Opened.Compiled) == 0:
		return "it takes whole batches"
	case newStep(f) != nil:
		return ""
	}
	places := make([]int, f.Args.NumFields())
	for i := range places {
		places[i] = i
	}
	return cmp.Or(compiled.Obstacle(f.Opened.Compiled[0], f.Args, places, "call"), "only Python can make its results")
}
