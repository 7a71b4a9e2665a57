package run

import (
	"slices"

	"github.com/transom/transom/internal/input"
	"github.com/transom/transom/internal/input/watermark"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/plan"
)

// makeJunctions follows the opening of the stages.
func (r *run) makeJunctions() {
	for _, node := range r.Plan.Joins() {
		if !r.opened.Flows(node) {
			continue
		}
		joining := input.Joining{IsLast: len(r.Plan.JoinsAfter(node)) == 0}
		for _, edge := range node.Inputs {
			joining.Ways = append(joining.Ways, r.wayOf(edge))
		}
		if aligner, aligns := r.opened.Stages[node.Index].(operator.Aligner); aligns {
			joining.Align = aligner.Align
		}
		r.junctions[node] = input.NewJunction(joining)
	}
}

func (r *run) wayOf(edge plan.Edge) input.Way {
	way := input.Way{HasEnded: true, AwaitsTime: edge.From.HoldsResults()}
	// An input that a stop has kept from showing its columns holds the watermark back.
	way.Timed = !r.opened.Carries(edge) || r.opened.Shape(edge.From, edge.Port).Timed
	for _, root := range edge.From.Roots() {
		s := r.sourceOf(root)
		if r.opened.Flows(root) {
			way.Sources = append(way.Sources, root.Index)
		}
		isSpent := s.Start().Finished || !s.isInterrupted && !r.opened.Flows(root)
		way.HasEnded = way.HasEnded && isSpent
	}
	if r.Plan.Accountants()[edge.To] && !r.Plan.IsCounted(edge) {
		way.Fates = &r.Counters.Fates
	}
	return way
}

// seatSources gives a rota to each set of sources whose rows meet.
func (w *wiring) seatSources() {
	for _, meeting := range w.Plan.Meetings() {
		rota := &input.Rota{ByRow: meeting.KeepsState}
		for _, node := range meeting.Sources {
			if o := w.sourceOf(node).outlet; o != nil {
				rota.Join(o.merger, o.awaitTurn)
			}
		}
	}
}

// clockOfSplits is for a node that gives times to a merged stream, and tells its splits apart.
func (r *run) clockOfSplits(node *plan.Node) *watermark.Clock {
	clock := watermark.NewClock(*node.Policy, 0, r.Now)
	clock.Splits = map[string]int{}
	count := 0
	for _, root := range node.Roots() {
		for _, split := range r.sourceOf(root).Splits() {
			clock.Splits[split.Name()] = count
			clock.Add()
			count++
		}
	}
	return clock
}

// warnOfOneWatermark is for a node that gives times to a stream that is merged already.
func (r *run) warnOfOneWatermark(node *plan.Node) {
	isLive := func(root *plan.Node) bool { return r.sourceOf(root).IsLive() }
	roots := node.Roots()
	if len(roots) > 1 && !node.Policy.Processing && !node.Policy.AtEnd && node.FollowsUntimedUnion() && !slices.ContainsFunc(roots, isLive) {
		r.Logger.Warn("EventTime follows a Union, so its inputs are read one after another under one watermark, and the later ones may be late; " +
			"call EventTime on each input instead")
	}
}
