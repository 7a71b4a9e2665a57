package input

import (
	"context"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/intake"
	"github.com/transom/transom/internal/text/doubt"
)

// Abilities are what only some splits can do. Each may be nil.
type Abilities struct {
	Holder  Holder
	Doubter doubt.Doubter
	// Recall comes before Schema if the run resumes, with the name of the type that each column had.
	Recall func(types map[string]string)
	// SkipTo is the method of a Skipper.
	SkipTo func(position int64)
	// Limit comes before a Next, with the most rows that are worth taking from a stream.
	Limit   func(rows int)
	Watcher Watcher[Split]
	Intake  Intake
	// Ledger comes only with an Intake.
	Ledger *intake.Ledger
	// ColumnSetting is how the user declares the type of a column, if the source has a way.
	ColumnSetting setting.Setting
}

// A Watcher is called now and then while its split is read. It returns the live splits that the source has gained.
type Watcher[S any] func(ctx context.Context) ([]S, error)

// A Skipper is a split that replays, and can pass over rows without reading them.
type Skipper interface {
	// SkipTo comes after a Verify that succeeds, and before Schema. The split may then leave out any rows before
	// the position, and the run drops the others. If its batches have no Lines, it must leave out all of them.
	SkipTo(position int64)
}

// Holding is how a connector's split offers a Holder, which may be nil.
type Holding interface{ Holder() Holder }

// Watching is how a connector's split offers a Watcher, which may be nil.
type Watching[S any] interface{ Watcher() Watcher[S] }

// Recalling is how a connector's split offers Recall.
type Recalling interface{ Recall(types map[string]string) }

// Declaring is how a connector's split offers a ColumnSetting.
type Declaring interface{ ColumnSetting() setting.Setting }

// An Able split has abilities.
type Able interface{ Abilities() Abilities }

func abilitiesOf(split Split) Abilities {
	if able, ok := split.(Able); ok {
		return able.Abilities()
	}
	return Abilities{}
}

// A Holder keeps what a split has taken from a stream that cannot be read again, until it is used.
// Release and Held may be called while the split is being read.
type Holder interface {
	// Restore comes before Schema. The split then gives those rows again, at the positions that they had.
	Restore(held []byte) error
	// Release says that the rows before a position are used.
	Release(next int64)
	// Held returns the rest. If last is set, the split first stops taking from its stream.
	Held(last bool) []byte
}
