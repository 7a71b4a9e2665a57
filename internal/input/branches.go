package input

import (
	"context"
	"slices"

	"github.com/transom/transom/internal/flow"
)

// Inputs that are branches of one source are put back in its order. Each holds what follows from one of the source's
// messages until the turn behind it has come by them all, which nothing but the rows in flight can delay.

func (j *Junction) findBranches() {
	bySource := map[int][]*junctionInput{}
	for _, in := range j.inputs {
		if len(in.Sources) == 1 {
			bySource[in.Sources[0]] = append(bySource[in.Sources[0]], in)
		}
	}
	for _, branches := range bySource {
		for _, in := range branches {
			if len(branches) > 1 {
				in.branches = branches
			}
		}
	}
}

func isTurn(message flow.Message) bool {
	_, is := message.Signal.(*flow.Turn)
	return is
}

func (in *junctionInput) awaitsTurn() bool { return !slices.ContainsFunc(in.held, isTurn) }

func (j *Junction) hold(ctx context.Context, in *junctionInput, message flow.Message, out flow.Output) error {
	in.held = append(in.held, message)
	if isTurn(message) && !slices.ContainsFunc(in.branches, (*junctionInput).awaitsTurn) {
		if err := j.release(ctx, in.branches, out); err != nil {
			return err
		}
	}
	for _, branch := range in.branches {
		if err := j.releaseSignals(ctx, branch, out); err != nil {
			return err
		}
	}
	return nil
}

// releaseSignals passes on those that wait for no rows, such as a barrier.
func (j *Junction) releaseSignals(ctx context.Context, in *junctionInput, out flow.Output) error {
	for len(in.held) > 0 && in.held[0].Signal != nil && !isTurn(in.held[0]) {
		signal := in.held[0].Signal
		in.held = slices.Delete(in.held, 0, 1)
		if err := j.signal(ctx, in, signal, out); err != nil {
			return err
		}
	}
	return nil
}

// release passes on what each branch holds up to its first turn: the rows, and then the signals.
func (j *Junction) release(ctx context.Context, branches []*junctionInput, out flow.Output) error {
	due := make([][]flow.Message, len(branches))
	w := &weaver{junction: j}
	for at, in := range branches {
		count := slices.IndexFunc(in.held, isTurn) + 1
		due[at] = slices.Clone(in.held[:count])
		in.held = slices.Delete(in.held, 0, count)
		w.addStrand(in, due[at])
	}
	if err := w.send(ctx, out); err != nil {
		return err
	}
	for at, in := range branches {
		for _, message := range due[at] {
			if message.Signal == nil {
				continue
			}
			if err := j.signal(ctx, in, message.Signal, out); err != nil {
				return err
			}
		}
	}
	return nil
}
