package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/transom/transom/internal/ability"
	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/examination"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/plan"
	"github.com/transom/transom/internal/stats"
)

const unknownColumns = "its columns are not known yet, and one of a type that only Python reads keeps its function there"

// An examiner opens a plan's operators as a run would, but not its sinks, and notes what they say.
type examiner struct {
	Job
	notes    plan.Notes
	findings map[*plan.Node][]func() examination.Finding
}

// Examine is Explain with what is fused, compiled and free to spread. It closes the host.
func (j Job) Examine(ctx context.Context) (_ string, err error) {
	defer func() { err = errors.Join(err, j.Host.Close()) }()
	notes, err := j.annotate()
	if err != nil {
		return "", err
	}
	if !slices.ContainsFunc(j.Plan.Nodes, hasPython) {
		return j.Plan.Explain(notes), nil
	}
	j.equipHost()
	e := &examiner{Job: j, notes: notes, findings: map[*plan.Node][]func() examination.Finding{}}
	opened, refusing, refusal := e.open(ctx)
	defer func() { err = errors.Join(err, opened.Close(ctx)) }()
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	workers := e.conclude()
	if refusal == nil {
		return j.Plan.Explain(notes) + workers, nil
	}
	notes[refusing] = append(notes[refusing], strings.Split("cannot be examined: "+refusal.Error(), "\n")...)
	for _, node := range j.Plan.Nodes[refusing.Index+1:] {
		if hasPython(node) {
			notes[node] = append(notes[node], fmt.Sprintf("not examined, since step %d cannot be", refusing.Index+1))
		}
	}
	return j.Plan.Explain(notes), nil
}

func hasPython(node *plan.Node) bool { return slices.ContainsFunc(node.Functions, operator.IsRemote) }

func (e *examiner) open(ctx context.Context) (*plan.Opened, *plan.Node, error) {
	env := operator.Env{Host: e.Host, Counters: e.Counters, Fates: &stats.Fates{}, Limits: e.Limits, Parallelism: 1}
	if len(e.notes) > 0 { // Only a group has any yet.
		env.Shared = &sync.Mutex{}
	}
	opening := plan.Opening{Sources: map[*plan.Node]operator.Shape{}, SkipsSinks: true}
	for _, node := range e.Plan.Sources() {
		opening.Sources[node] = e.glance(ctx, node)
	}
	exam := examination.Begin(e.Host)
	var latest *plan.Node
	opening.Env = func(node *plan.Node) operator.Env {
		e.findings[latest] = exam.Take()
		latest = node
		return env
	}
	return e.Plan.Open(ctx, opening) // A sink comes last, so every finding is taken unless its node refuses.
}

// glance returns the shape of a source that can be looked at with no effect. Any other is taken to have every column.
func (e *examiner) glance(ctx context.Context, node *plan.Node) operator.Shape {
	if resting, knows := node.Source.Origin.(ability.Resting); knows && resting.IsAtRest() {
		if shape := e.describe(ctx, node); shape.Schema != nil {
			return shape
		}
	}
	e.notes[node] = append(e.notes[node], unknownColumns)
	return operator.Shape{Schema: columns.SpreadField(columns.Field(columns.Value, dynamic.Type))}
}

// describe gives no columns after a fault, which a run will report.
func (e *examiner) describe(ctx context.Context, node *plan.Node) operator.Shape {
	shape, _ := e.findShape(e.withSpelling(ctx), node)
	return shape
}

// conclude adds the findings to the notes, and says which nodes may take more workers.
func (e *examiner) conclude() string {
	var pin string
	if e.Parallelism > 0 {
		pin = fmt.Sprintf("%s is given", setting.Parallelism)
	}
	var kept []string
	hasFree := false
	for _, node := range e.Plan.Nodes {
		var obstacle string
		for _, find := range e.findings[node] {
			finding := find()
			e.notes[node] = append(e.notes[node], finding.Notes...)
			obstacle = cmp.Or(obstacle, finding.Obstacle)
			if finding.Pins {
				pin = cmp.Or(pin, finding.Obstacle)
			}
		}
		if hasPython(node) && obstacle != "" {
			kept = append(kept, fmt.Sprintf("Step %d takes no more workers: %s.\n", node.Index+1, obstacle))
		}
		hasFree = hasFree || hasPython(node) && obstacle == ""
	}
	switch {
	case pin != "":
		return fmt.Sprintf("The job takes no more workers: %s.\n", pin)
	case kept == nil:
		return "The job may take more workers, if Python holds it up.\n"
	case hasFree:
		kept = append(kept, "The other steps may take more workers, if Python holds them up.\n")
	}
	return strings.Join(kept, "")
}
