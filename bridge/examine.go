package bridge

import (
	"cmp"
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/bridge/internal/compiled"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/examination"
	"github.com/transom/transom/proto/workerpb"
	"github.com/transom/transom/window"
)

// An examinedAggregate is an instance that has opened in an examination.
type examinedAggregate struct {
	exam    *examination.Examination
	plan    aggregate.Plan
	reply   *workerpb.Reply
	results *arrow.Schema
}

func (e examinedAggregate) finding() examination.Finding {
	finding := examination.Finding{Obstacle: e.reply.Obstacle, Pins: e.reply.Pins}
	for i, call := range e.plan.Calls {
		if len(e.reply.Compiled) == 0 {
			finding.Notes = append(finding.Notes, compiled.Note(nameOf(call.Function), compiled.TurnedOff()))
		} else {
			finding.Notes = append(finding.Notes, e.notes(i)...)
		}
	}
	if e.plan.WindowFunction != nil {
		finding.Notes = append(finding.Notes, compiled.Note(nameOf(e.plan.WindowFunction), "it is a window function"))
	}
	return finding
}

func nameOf(value any) string { return value.(*function).name() }

// notes has a line for adding, one for the result, and one for each other method that keeps some slots in Python.
func (e examinedAggregate) notes(call int) []string {
	name, described := nameOf(e.plan.Calls[call].Function), e.reply.Compiled[call]
	adding := cmp.Or(e.addObstacle(call), e.heldBack(e.addObstacle), e.lentObstacle(call))
	add, result := ".add", ".get_result"
	switch described.Style {
	case workerpb.Compiled_ROW_FUNCTION, workerpb.Compiled_REDUCE:
		return []string{compiled.Note(name, adding)}
	case workerpb.Compiled_TABLE:
		add, result = ".accumulate", ".get_value"
	}
	notes := []string{compiled.Note(name+add, adding)}
	if adding != "" {
		return append(notes, compiled.Note(name+result, cmp.Or(compiled.Refusal(described, "result"), "its accumulators are in Python")))
	}
	notes = append(notes, compiled.Note(name+result, cmp.Or(e.resultObstacle(call), e.heldBack(e.resultObstacle))))
	if refusal := compiled.Refusal(described, "merge"); refusal != "" && (e.plan.Windows == window.KindSession || e.reply.OrderFree) {
		notes = append(notes, compiled.Note(name+".merge", refusal))
	}
	if refusal := compiled.Refusal(described, "retract"); refusal != "" && e.plan.Retracts {
		notes = append(notes, compiled.Note(name+".retract", refusal))
	}
	return notes
}

func (e examinedAggregate) addObstacle(call int) string {
	return compiled.Obstacle(e.reply.Compiled[call], e.plan.Args, e.plan.Calls[call].Columns, "add", "create")
}

func (e examinedAggregate) lentObstacle(call int) string {
	if pass, isInPython := e.exam.Uncompiled[e.plan.Calls[call].Function]; isInPython {
		return fmt.Sprintf("it reads the objects that %s makes in Python", pass)
	}
	return ""
}

func (e examinedAggregate) resultObstacle(call int) string {
	described := e.reply.Compiled[call]
	if refusal := compiled.Refusal(described, "result"); refusal != "" {
		return refusal
	}
	if e.plan.WindowFunction != nil {
		return "it runs beside the window function"
	}
	if _, err := compiled.NewResults(described.Result, e.results.Field(call).Type); err != nil {
		return fmt.Sprintf("only Python makes results of the type %s", e.results.Field(call).Type)
	}
	return ""
}

// heldBack names the first call that has an obstacle, if any has.
func (e examinedAggregate) heldBack(obstacle func(call int) string) string {
	for i, call := range e.plan.Calls {
		if obstacle(i) != "" {
			return fmt.Sprintf("an operator's aggregates compile together, and %s does not", nameOf(call.Function))
		}
	}
	return ""
}
