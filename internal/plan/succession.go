package plan

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/operator"
)

// A Succession says how a plan goes on from a saved job, which may have had other nodes.
type Succession struct {
	// Job is the plan's record, in which each node has the owner and the types of the one that it succeeds.
	Job checkpoint.Job
	// Removed has the outputs that the plan lacks, and Dropped the other owners whose state is to be deleted.
	Removed []checkpoint.Node
	Dropped []int
	// Notes tell the user of state that is thrown away, and of operators that start empty.
	Notes []string

	matcher
}

// Succeed matches the plan with a checkpoint, or refuses it. record is from Record, with the sources' splits if they are known.
func (p *Plan) Succeed(saved *checkpoint.Checkpoint, record checkpoint.Job, leave Leave) (*Succession, error) {
	if !saved.Job.HasBegun() { // No row has flowed, so there is nothing to lose.
		saved = onlySources(saved)
		leave = Leave{DroppedState: true}
	}
	m := matcher{newPairing(saved.Manifest, record), p, saved.State, leave, saved.Finished}
	if err := m.match(); err != nil {
		return nil, err
	}
	s := &Succession{Job: slices.Clone(record), matcher: m}
	s.inherit(saved.Job.HasBegun())
	s.retire()
	return s, nil
}

func onlySources(saved *checkpoint.Checkpoint) *checkpoint.Checkpoint {
	sources := slices.DeleteFunc(slices.Clone(saved.Job), func(node checkpoint.Node) bool { return node.Source == nil })
	return &checkpoint.Checkpoint{Manifest: checkpoint.Manifest{Job: sources}}
}

// inherit numbers the new nodes after all that were saved.
func (s *Succession) inherit(hasBegun bool) {
	lastOwner := checkpoint.RunOwner
	lastOutput := 0
	for _, node := range s.saved.job {
		lastOwner = max(lastOwner, node.Owner)
		lastOutput = max(lastOutput, node.Output)
	}
	for at := range s.Job {
		node := &s.Job[at]
		if before := s.Before(s.plan.Nodes[at]); before != nil {
			node.Owner = before.Owner
			node.Output = before.Output
			node.Types = before.Types
			node.Updates = before.Updates
			continue
		}
		lastOwner++
		node.Owner = lastOwner
		if node.Kind == checkpoint.KindOutput {
			lastOutput++
			node.Output = lastOutput
		}
		switch {
		case !hasBegun:
		case node.Kind == checkpoint.KindState:
			s.Notes = append(s.Notes, s.describe(s.current, at)+" is new, so it starts empty, without the rows that were read before")
		case node.Kind == checkpoint.KindOutput && s.plan.Nodes[at].Output.Recognises != nil:
			s.Notes = append(s.Notes, node.Target+" is a new output of the job, so what it holds is replaced")
		}
	}
}

// retire deals with the saved nodes that have no successor.
func (s *Succession) retire() {
	for at, node := range s.saved.job {
		switch {
		case s.saved.partners[at] != unpaired:
		case node.Kind == checkpoint.KindOutput && s.isWorthKeeping(at) && !s.isReplaced(node):
			node.After = place(s.saved, at)
			node.Inputs = nil
			s.Removed = append(s.Removed, node)
		default:
			s.Dropped = append(s.Dropped, node.Owner)
			if hasID(node) {
				s.Notes = append(s.Notes, "the state of "+s.describe(s.saved, at)+" has no owner, and is thrown away")
			}
		}
	}
	s.Dropped = slices.DeleteFunc(s.Dropped, func(owner int) bool { return owner == checkpoint.RunOwner })
}

// isReplaced reports whether a new output writes to a saved one's target, which was empty.
func (s *Succession) isReplaced(output checkpoint.Node) bool {
	return output.Target != "" && slices.ContainsFunc(s.Job, func(now checkpoint.Node) bool { return now.Target == output.Target })
}

// Before returns the saved node that one succeeds, or nil. The succession may be nil.
func (s *Succession) Before(node *Node) *checkpoint.Node {
	if s == nil || s.current.partners[node.Index] == unpaired {
		return nil
	}
	return &s.saved.job[s.current.partners[node.Index]]
}

// HasSameWayTo reports whether a node's rows pass the same steps as those of the one that it succeeds did.
func (s *Succession) HasSameWayTo(node *Node) bool {
	saved := s.current.partners[node.Index]
	return saved != unpaired && steps(s.saved, saved) == steps(s.current, node.Index)
}

// HasSameInputs reports whether each of a node's inputs has the sources that it had in the one that the node succeeds.
func (s *Succession) HasSameInputs(node *Node) bool {
	isSame := func(was, is checkpoint.Input) bool {
		return was.Port == is.Port && ownRoots(s.saved, was.Node) == ownRoots(s.current, is.Node)
	}
	before := s.Before(node)
	return before != nil && slices.EqualFunc(before.Inputs, s.Job[node.Index].Inputs, isSame)
}

// savedLayout returns nil if the node is new, or if the checkpoint has no layout that can be read.
func (s *Succession) savedLayout(node *Node) (layout operator.Layout) {
	if before := s.Before(node); before != nil {
		_ = json.Unmarshal(before.Types, &layout) // Check reports it.
	}
	return layout
}

// hasTypedKeys reports whether a node's checkpoint may hold keys that are not dynamic.
func (s *Succession) hasTypedKeys(node *Node) bool {
	if layout := s.savedLayout(node); layout != nil {
		return layout.HasTypedKeys()
	}
	return s.Before(node) != nil && s.hasState(s.current.partners[node.Index])
}

// hadLenientKey reports whether a key function has given dynamic keys despite its annotation. They stay so, whatever reads them now.
func (s *Succession) hadLenientKey(node *Node) bool {
	_, had := s.savedLayout(node)[operator.AnnotationPart]
	return had
}

// Check refuses saved state of other types or another meaning. The stages are open, and none has loaded yet.
func (s *Succession) Check(opened *Opened) error {
	for at, layout := range opened.layouts() {
		node := opened.Nodes[at]
		if opened.Stages[at] == nil {
			continue
		}
		if err := s.checkChangelog(opened, node); err != nil {
			return err
		}
		before := s.Before(node)
		if before == nil || before.Types == nil {
			continue
		}
		var saved operator.Layout
		if err := json.Unmarshal(before.Types, &saved); err != nil {
			return fmt.Errorf("the types of its state are malformed: %w", err)
		}
		if err := layout.Follow(saved, before.Name); err != nil {
			return err
		}
	}
	return nil
}

// checkChangelog keeps every retraction to a row that its reader has had.
func (s *Succession) checkChangelog(opened *Opened, node *Node) error {
	before := s.Before(node)
	if before != nil && s.hasState(s.current.partners[node.Index]) && before.Updates != opened.updates(node) {
		results := map[bool]string{true: "its changes", false: "only its final rows"}
		return fmt.Errorf("it belongs to a different job, in which %s gave %s, and it now gives %s; run that job, or choose another folder",
			s.describe(s.current, node.Index), results[before.Updates], results[!before.Updates])
	}
	for _, input := range node.Inputs {
		passesChangesOn := node.Stateless && opened.Shape(node, operator.Main).Updating
		if passesChangesOn || !opened.Shape(input.From, input.Port).Updating {
			continue
		}
		changing := input.From
		for changing.Stateless {
			changing = changing.Inputs[0].From
		}
		if !s.isInStep(node, changing) {
			return fmt.Errorf("it belongs to a different job: %s would be given changes of %s that do not follow from the rows it has had; leave what reads those changes, and the steps before it, as they were, or choose another folder",
				s.describe(s.current, node.Index), s.describe(s.current, changing.Index))
		}
	}
	return nil
}

// isInStep reports whether a node and the one whose changes it reads are both new, or have both stayed, with the steps between them.
func (s *Succession) isInStep(node, changing *Node) bool {
	saved := s.current.partners[node.Index]
	if saved == unpaired {
		return changing.Source != nil || s.Before(changing) == nil
	}
	if changing.Source == nil && s.Before(changing) == nil && node.Stateless { // Its state was dropped, and it starts again.
		return true
	}
	isSame := func(was, is checkpoint.Node) bool { // Version 1 has no details.
		return unnumbered(was.Name) == unnumbered(is.Name) && (was.Detail == "" || unnumbered(was.Detail) == unnumbered(is.Detail))
	}
	return place(s.saved, saved) == place(s.current, node.Index) && slices.EqualFunc(lastSteps(s.saved.job, saved), lastSteps(s.current.job, node.Index), isSame)
}

// lastSteps returns those between a node and its place.
func lastSteps(job checkpoint.Job, of int) (steps []checkpoint.Node) {
	for at := job[of].Inputs[0].Node; !hasID(job[at]); at = job[at].Inputs[0].Node {
		steps = append(steps, job[at])
	}
	return steps
}
