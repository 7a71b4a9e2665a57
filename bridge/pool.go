package bridge

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/transom/transom/bridge/internal/interpreter"
	"github.com/transom/transom/bridge/internal/pooling"
	"github.com/transom/transom/bridge/internal/process"
)

// A Pool is a few workers that any number of pipelines share, at the same time or one after another.
//
// Each run has its own copy of the user's modules, with their globals, and its own logger and statistics. Installed
// packages and the process's environment are common to all. The runs in a worker take turns, so a slow call delays the others.
//
// If a function ends a worker, or passes its [CallTimeout], its run goes on in a worker of its own. The others lose
// no row: they repeat their recent calls in a new worker, as after any crash.
type Pool struct {
	options []Option
	// python has the settings of the workers' processes.
	python  *Python
	workers *pooling.Pool
	size    int
}

// NewPool returns a pool of at most so many workers, each of which starts when a run needs it.
//
// [Interpreter], [ManagedEnv], [Requirements], [RequirementsFile] and [Env] set up the workers. Any other option is a
// default for each [Python] in the pool. Mistakes are reported when a run opens its first function.
func NewPool(workers int, options ...Option) *Pool {
	pool := &Pool{options: slices.Clone(options), python: New(options...), size: workers}
	pool.workers = pooling.New(workers, pool.start)
	return pool
}

// InPool runs the functions in a pool's workers, on one shard unless engine.Parallelism asks for more. A run is refused
// if its options ask for an interpreter, a package or a variable that the pool's do not, or for [NoRecovery].
// A nil pool is none.
func InPool(pool *Pool) Option {
	return func(p *Python) { p.pool = pool }
}

// Close refuses new runs. It ends the workers at once or, if runs are using them, when the last of those ends.
func (p *Pool) Close() error { return p.workers.Close() }

func (p *Pool) start(ctx context.Context, logger *slog.Logger) (*process.Shared, error) {
	return process.StartShared(logger, p.python.callTimeout, func(departures *os.File, output *slog.Logger) (*process.Worker, error) {
		config, err := p.python.config(output, p.python.currentFiles())
		if err != nil {
			return nil, err
		}
		config.Env = append(slices.Clip(config.Env), beatVariable(process.SharedBeat))
		config.Departures = departures
		return interpreter.Start(ctx, config)
	})
}

// admit returns the configuration of some options on top of the pool's. own has them alone.
func (p *Pool) admit(own *Python, options []Option) *Python {
	python := configure(slices.Concat(p.options, options))
	python.refusal = p.refusal(own)
	if python.noRecovery {
		python.refusal = errors.New("bridge.NoRecovery cannot be used with a pool, since another pipeline's crash would end this one; drop it, or drop bridge.InPool")
	}
	return python
}

func (p *Pool) refusal(own *Python) error {
	lacks := func(option string, value string) error {
		return fmt.Errorf("bridge.%s(%s) disagrees with the pool, whose workers are set up once for all its pipelines; give that option to bridge.NewPool", option, value)
	}
	common := p.python
	switch {
	case p.size < 1:
		return fmt.Errorf("the pool has %d workers; give bridge.NewPool at least 1", p.size)
	case common.pool != nil:
		return errors.New("a pool cannot be in another; give bridge.InPool to bridge.New, and not to bridge.NewPool")
	case own.interpreter != "" && own.interpreter != common.interpreter:
		return lacks("Interpreter", strconv.Quote(own.interpreter))
	case own.requirementsFile != "" && own.requirementsFile != common.requirementsFile:
		return lacks("RequirementsFile", strconv.Quote(own.requirementsFile))
	}
	for _, requirement := range own.requirements {
		if !slices.Contains(common.requirements, requirement) {
			return lacks("Requirements", strconv.Quote(requirement))
		}
	}
	for _, variable := range own.env {
		if !slices.Contains(common.env, variable) {
			name, _, _ := strings.Cut(variable, "=") // The value may be a secret.
			return lacks("Env", strconv.Quote(name+"=..."))
		}
	}
	if own.managed && !common.managed {
		return lacks("ManagedEnv", "")
	}
	return nil
}

// IsPooled keeps the functions on one shard by default.
func (r aggregateRuntime) IsPooled() bool { return r.python.pool != nil }

// IsPooled is as for an aggregate.
func (r transformRuntime) IsPooled() bool { return r.python.pool != nil }

// IsPooled is for a trigger, which has no runtime.
func (f *function) IsPooled() bool { return f.python.pool != nil }
