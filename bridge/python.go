// Package bridge runs Python functions in a pipeline: aggregates, window functions and row
// functions, written for Transom or for PyFlink.
//
//	py := bridge.New(bridge.ManagedEnv())
//	stream.Aggregate(py.Aggregate("udafs.py:Average").On("temp").As("avg"))
//
// A target is "file.py:name" or "package.module:name". It names a class, a function that makes an
// instance, or a ready instance; where it makes sense, a plain function too.
//
// By default each run starts a worker process for each [Python] and shard, and ends them before it returns. What the
// user's code prints goes to the run's logger. A worker that dies is replaced, and repeats its recent
// calls. Workers need a Unix system.
//
// Pipelines can share a few workers, from [NewPool], through [InPool]. [Python.Reload] and [Python.ReloadFS]
// change the code of a job while it runs.
//
// # Functions
//
// [New] gives a [Python]. Its [Python.Aggregate], [Python.Reduce], [Python.WindowFunction] and [Python.Func] describe
// functions, [Python.Process] one with state and timers, and [Python.Trigger] a trigger.
// [Args] and [Kwargs] go to a constructor, [Value] says what a function gets for a row, and [Returns] or
// [OutputType] what it gives.
//
// Package [github.com/transom/transom/bridge/script] runs a whole PyFlink job with a Python.
//
// # The interpreter and its code
//
// [Interpreter] chooses the Python, and [ManagedEnv], [Requirements] and [RequirementsFile] supply its packages.
// [Python.Prepare] sets them up ahead of a run, and [Python.Inspect] describes the [Environment].
// [FS], [ImportPath], [Load] and [Env] say where code comes from and how it is run.
// [CallTimeout] and [NoRecovery] say what happens to a worker that hangs or dies.
// Simple functions are compiled, and run in the host with CPython's results, unless [NoCompile] is given.
//
// # For authors of tools
//
// [Python.IsAggregate] tells what kind of function a target is, for a program that takes targets from its users.
package bridge

import (
	"io/fs"
	"sync"
	"time"
)

// Python says how to run Python code. It holds no process, and any number of runs can share it.
type Python struct {
	interpreter      string
	managed          bool
	requirements     []string
	requirementsFile string
	mode             LoadMode
	importPath       []string
	env              []string
	callTimeout      time.Duration
	noRecovery       bool
	noCompile        bool
	// pool may be nil. refusal says why it cannot run this Python.
	pool    *Pool
	refusal error

	mutex sync.Mutex
	files fs.FS
	// deployments has one for each job that uses it now.
	deployments []*deployment
}

// An Option configures a [Python].
type Option func(*Python)

// New returns a configuration. Mistakes in it are reported when a run opens its first function.
func New(options ...Option) *Python {
	python := configure(options)
	if python.pool != nil {
		return python.pool.admit(python, options)
	}
	return python
}

func configure(options []Option) *Python {
	python := &Python{mode: LoadAuto, callTimeout: 5 * time.Minute}
	for _, option := range options {
		option(python)
	}
	return python
}

// Interpreter chooses the Python to run, version 3.9 or later. The default is the environment
// variable TRANSOM_PYTHON, or else python3 on the path.
func Interpreter(path string) Option {
	return func(p *Python) { p.interpreter = path }
}

// ManagedEnv lets Transom download the packages that the worker needs, if the interpreter lacks
// them. They go into a virtual environment in the user's cache folder, which is made once and also
// sees the interpreter's own packages. Nothing is installed anywhere else.
func ManagedEnv() Option {
	return func(p *Python) { p.managed = true }
}

// Requirements adds packages, written as for pip, to the managed environment. It implies [ManagedEnv].
func Requirements(packages ...string) Option {
	return func(p *Python) {
		p.managed = true
		p.requirements = append(p.requirements, packages...)
	}
}

// RequirementsFile is [Requirements] from a file in pip's format, in the [FS] or on disk.
func RequirementsFile(path string) Option {
	return func(p *Python) {
		p.managed = true
		p.requirementsFile = path
	}
}

// A LoadMode says how much of a Python file is run to get a function from it.
type LoadMode string

// The load modes.
const (
	// LoadAuto imports a file whole, unless that would start its Flink job, fail on an import or
	// leave the target out of reach. It is the default.
	LoadAuto LoadMode = "auto"
	// LoadWhole imports a file as Python would.
	LoadWhole LoadMode = "whole"
	// LoadPartial runs only the statements that the targets need.
	LoadPartial LoadMode = "partial"
)

// Load sets the load mode.
func Load(mode LoadMode) Option {
	return func(p *Python) { p.mode = mode }
}

// ImportPath adds folders in which Python looks for modules, ahead of the usual ones.
func ImportPath(dirs ...string) Option {
	return func(p *Python) { p.importPath = append(p.importPath, dirs...) }
}

// Env adds variables, each as "NAME=value", to the environment that the worker inherits.
func Env(variables ...string) Option {
	return func(p *Python) { p.env = append(p.env, variables...) }
}

// FS supplies Python files from inside the program, usually an embed.FS. A target's file is looked
// for there before the disk, and its root is on the import path.
func FS(files fs.FS) Option {
	return func(p *Python) { p.files = files }
}

// CallTimeout limits one call of a Python function. A worker that passes it is reported with its stack
// and replaced, and a call that passes it again fails the run. The default is 5 minutes; 0 is no limit.
func CallTimeout(limit time.Duration) Option {
	return func(p *Python) { p.callTimeout = limit }
}

// NoRecovery makes a worker's death fail the run. No call is then ever repeated, and the host keeps no
// copy of the accumulators.
func NoRecovery() Option {
	return func(p *Python) { p.noRecovery = true }
}

// NoCompile runs every function in the worker. Without it, the host runs those that are simple enough to
// compile. Results and checkpoints are the same either way.
func NoCompile() Option {
	return func(p *Python) { p.noCompile = true }
}
