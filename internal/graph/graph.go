// Package graph has the former names of what is now in operator, plan, run and input.
package graph

import (
	"github.com/transom/transom/internal/input"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/plan"
	"github.com/transom/transom/internal/run"
	"github.com/transom/transom/internal/stats"
)

type (
	Operator  = operator.Spec
	Shape     = operator.Shape
	Stage     = operator.Stage
	Env       = operator.Env
	Outputs   = operator.Outputs
	Limits    = operator.Limits
	Layout    = operator.Layout
	Lineage   = operator.Lineage
	Part      = operator.Part
	Kept      = operator.Kept
	Query     = operator.Query
	Committer = operator.Committer
	Stateful  = operator.Stateful
	Fates     = stats.Fates
	Counters  = stats.Counters
	Handle    = plan.Handle
	Rejects   = run.Rejects
	Settings  = run.Settings

	Holder          = input.Holder
	Holding         = input.Holding
	Skipper         = input.Skipper
	Abilities       = input.Abilities
	Watcher[S any]  = input.Watcher[S]
	Watching[S any] = input.Watching[S]
)

const (
	Main    = operator.Main
	KeyPart = operator.KeyPart
)

var (
	Fail         = operator.Fail
	Keep         = operator.Keep
	FunctionName = operator.FunctionName
	IsLenient    = operator.IsLenient
	Impatient    = run.Impatient
)
