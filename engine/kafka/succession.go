package kafka

import (
	"errors"
	"fmt"
	"slices"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/plan"
)

// A proposal is the revision that a process would run, after a history.
type proposal struct {
	revision
	// isNew is set unless it is the one in force.
	isNew bool
	// notes tell the user of state that is thrown away, and of operators that start empty.
	notes []string
}

var errKeyedOtherwise = errors.New("it belongs to a job that is keyed in another way: its rows stayed in their partitions, and would now cross; choose another place and group")

// propose matches the job, as a whole, with what the group has run. It changes nothing.
func (p *parts) propose(h *history) (next proposal, err error) {
	job := p.job.Plan.Record()
	switch {
	case h.isOf(job):
		next.revision = h.revision
	case h.hasBegun:
		next, err = p.succeed(h, job)
	default:
		next = p.begin(h, job)
	}
	if err != nil {
		return next, err
	}
	for _, cut := range p.cuts {
		if next.Job[cut.Next.Index].Owner == next.Resident && !p.canStay(cut) {
			return next, errKeyedOtherwise
		}
	}
	return next, p.outputs.match(h.outputs, p.outputs.of(p.job.Plan), p.leave)
}

// begin is for a group through which no row has flowed, so that any job may take the place of the last.
func (p *parts) begin(h *history, job checkpoint.Job) proposal {
	next := proposal{revision: revision{Number: h.Number + 1, Since: h.Number + 1, Job: job}, isNew: true}
	if p.charter.Partitioner != "" && len(p.cuts) > 0 && p.canStay(p.cuts[0]) {
		next.Resident = job[p.cuts[0].Next.Index].Owner
	}
	p.assignRoutes(&next.revision, revision{})
	chartered := p.charter.routes()
	if chartered != nil && next.Routes != nil && len(chartered[0].Starts) >= len(next.Routes[0].Starts) {
		first := &next.Routes[0]
		first.TopicID = chartered[0].TopicID
		first.Secret = chartered[0].Secret
		first.Starts = chartered[0].Starts[:len(first.Starts)]
	}
	return next
}

// succeed gives each operator the route of the one that it succeeds.
func (p *parts) succeed(h *history, job checkpoint.Job) (next proposal, err error) {
	next.isNew = true
	next.Number = h.Number + 1
	next.Since = h.Since
	next.HasChanged = true
	if h.Number == 0 {
		if next.HasChanged, err = p.recoverAndCompare(h, job); err != nil {
			return next, err
		}
	}
	saved := &checkpoint.Checkpoint{Manifest: checkpoint.Manifest{Job: slices.Clone(h.Job)}}
	saved.Job[0].Source = &checkpoint.Source{Columns: []checkpoint.Column{}} // It has begun.
	succession, err := p.job.Plan.Succeed(saved, job, p.leave)
	if err != nil {
		return next, err
	}
	if !p.leave.DroppedState {
		if err := p.outputs.refuseReplaced(h.outputs, p.job.Plan, succession); err != nil {
			return next, err
		}
	}
	next.Job = succession.Job
	next.notes = succession.Notes
	if !slices.Contains(succession.Dropped, h.Resident) {
		next.Resident = h.Resident
	}
	next.Retired = slices.Clone(h.Retired)
	for _, r := range h.Routes {
		if slices.Contains(succession.Dropped, r.Owner) {
			next.Retired = append(next.Retired, r)
		}
	}
	p.assignRoutes(&next.revision, h.revision)
	return next, p.checkLanes(next.revision, h.revision)
}

// checkLanes refuses an operator whose topics would bring it other rows than they did.
func (p *parts) checkLanes(next, former revision) error {
	isSame := func(was, is route) bool { return was.Input == is.Input && was.Root == is.Root }
	for _, cut := range p.cuts {
		owner := next.Job[cut.Next.Index].Owner
		if was := former.routesOf(owner); was != nil && !slices.EqualFunc(was, next.routesOf(owner), isSame) {
			return fmt.Errorf("it belongs to a different job, in which %q has other inputs, or has them in another order; keep them as they were, or choose another place and group", cut.Next.Name)
		}
	}
	return nil
}

// recoverAndCompare gives a history with no revision its job, and reports whether the present one differs.
func (p *parts) recoverAndCompare(h *history, job checkpoint.Job) (differs bool, _ error) {
	var first *checkpoint.Node
	if len(p.cuts) > 0 {
		first = &job[p.cuts[0].Next.Index]
	}
	if err := p.recoverJob(h, first); err != nil {
		return false, err
	}
	if last := h.Job[len(h.Job)-1]; last.Kind != checkpoint.KindOutput { // Nothing is known of the rest.
		job = job[:min(len(job), len(h.Job))]
	}
	return !slices.EqualFunc(h.Job, job, doAlike), nil
}

// assignRoutes gives one to each cut that rows cross. A new one has the number of its targets, but no topic yet.
func (p *parts) assignRoutes(next *revision, former revision) {
	topics := map[*plan.Cut]string{}
	for at, cut := range p.cuts {
		node := next.Job[cut.Next.Index]
		if node.Owner == next.Resident {
			continue
		}
		r, exists := former.routeOf(node.Owner, cut.Lane())
		if !exists {
			taken := slices.Concat(former.Routes, former.Retired, next.Routes)
			r = route{Owner: node.Owner, Name: nameRoute(node.ID, at == 0, taken), Starts: make([]int64, p.targets(cut))}
		}
		r.Lane = cut.Lane()
		r.Input = cut.Input
		r.Root = ""
		if in := p.inlets.of(cut.Origin); in != p.inlets[0] {
			r.Root = in.name()
		}
		r.From = topics[cut.Previous]
		topics[cut] = p.topicOf(r)
		next.Routes = append(next.Routes, r)
	}
}
