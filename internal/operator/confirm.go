package operator

import "context"

// A Confirmer is an output that wants to hear when what it has saved is committed.
type Confirmer interface {
	// Confirm follows the commit of each Save, while rows may flow. It also comes before the first row, for the state that the
	// output has opened with.
	Confirm() error
}

// A Reconfirm is Confirm for an output that is not opened, since its job has finished. It takes what that saved, or nil.
type Reconfirm func(ctx context.Context, state map[string][]byte) error
