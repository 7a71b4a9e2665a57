package bridge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/bridge/internal/columns"
	"github.com/transom/transom/bridge/internal/exchange"
	"github.com/transom/transom/bridge/internal/interpreter"
	"github.com/transom/transom/bridge/internal/process"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/dynamic"
	"github.com/transom/transom/proto/workerpb"
)

// A worker serves every function of one Python on one shard of a run.
type worker struct {
	shard   int
	python  *Python
	host    *aggregate.Host
	process *process.Worker
	client  *exchange.Client
}

// worker returns the run's worker, and starts it on first use.
func (p *Python) worker(ctx context.Context, host *aggregate.Host, shard int) (*worker, error) {
	type key struct {
		python *Python
		shard  int
	}
	shared, err := host.Share(key{p, shard}, func() (io.Closer, error) { return p.start(ctx, host, shard) })
	if err != nil {
		return nil, err
	}
	return shared.(*worker), nil
}

func (p *Python) start(ctx context.Context, host *aggregate.Host, shard int) (*worker, error) {
	config, err := p.config(host.Logger)
	if err != nil {
		return nil, err
	}
	started, err := interpreter.Start(ctx, config)
	if err != nil {
		return nil, err
	}
	w := &worker{shard: shard, python: p, host: host, process: started}
	if p.files != nil {
		if err := os.CopyFS(w.filesDir(), p.files); err != nil {
			return nil, errors.Join(fmt.Errorf("cannot unpack the program's Python files: %w", err), started.Close())
		}
	}
	if w.client, err = exchange.Dial(started, host); err != nil {
		return nil, errors.Join(err, started.Close())
	}
	return w, nil
}

func (p *Python) check() error {
	if !slices.Contains([]LoadMode{LoadAuto, LoadWhole, LoadPartial}, p.mode) {
		return fmt.Errorf("unknown load mode %q; use auto, whole or partial", p.mode)
	}
	for _, variable := range p.env {
		if strings.Index(variable, "=") < 1 {
			return fmt.Errorf("the environment variable %q is not written as NAME=value", variable)
		}
	}
	return nil
}

// Close ends the worker and everything that it started.
func (w *worker) Close() error {
	return errors.Join(w.client.Close(), w.process.Close())
}

func (w *worker) filesDir() string { return filepath.Join(w.process.Dir(), "files") }

// code lists what the worker must load for the whole run.
func (w *worker) code(shards int) *workerpb.Code {
	code := &workerpb.Code{Mode: string(w.python.mode), Shard: uint32(w.shard), Shards: uint32(max(shards, 1))}
	if w.python.files != nil {
		code.ImportPath = append(code.ImportPath, w.filesDir())
	}
	code.ImportPath = append(code.ImportPath, w.python.importPath...)
	for _, value := range w.host.Functions {
		if f, ok := value.(*function); ok && f.python == w.python {
			w.require(f.target, code)
			if f.converts() {
				w.require(f.value, code)
			}
		}
	}
	return code
}

// require adds a target to code and returns it as the worker knows it.
func (w *worker) require(target string, code *workerpb.Code) string {
	if colon := strings.LastIndex(target, ":"); colon > 0 && w.python.files != nil {
		file := path.Clean(target[:colon])
		if info, err := fs.Stat(w.python.files, file); err == nil && !info.IsDir() {
			target = filepath.Join(w.filesDir(), file) + target[colon:]
		}
	}
	if !slices.Contains(code.Targets, target) {
		code.Targets = append(code.Targets, target)
	}
	return target
}

// opened is an instance in a worker.
type opened struct {
	stream    *exchange.Stream
	types     []arrow.DataType
	orderFree bool
}

// open starts an instance that has one result for each of producers.
func (w *worker) open(ctx context.Context, request *workerpb.Request, producers []any) (opened, error) {
	stream, reply, err := w.client.Open(ctx, request)
	if err != nil {
		return opened{}, err
	}
	types := make([]arrow.DataType, len(producers))
	for i, producer := range producers {
		f := producer.(*function)
		switch declared := reply.Types[i].Declared; {
		case f.outputType != nil:
			types[i] = f.outputType
		case len(declared) == 0:
			types[i] = dynamic.Type
		default:
			if types[i], err = columns.DecodeType(declared); err != nil {
				return opened{}, errors.Join(fmt.Errorf("%s: cannot use its result type: %w", f.target, err), stream.Close(ctx))
			}
		}
		w.host.Logger.LogAttrs(ctx, slog.LevelDebug, "opened a Python function", slog.String("function", f.target), slog.Any("type", types[i]))
	}
	return opened{stream, types, reply.OrderFree}, nil
}

// IsAggregate reports whether a target is an aggregate, and not a function of one row. The host's
// Functions must list all that will be loaded. Its worker stays, for a run given engine.OnHost.
func (p *Python) IsAggregate(ctx context.Context, host *aggregate.Host, target string) (bool, error) {
	w, err := p.worker(ctx, host, 0)
	if err != nil {
		return false, err
	}
	classify := &workerpb.Classify{Code: w.code(1)}
	if classify.Function, err = w.describe(p.newFunction(target, nil), classify.Code); err != nil {
		return false, err
	}
	reply, err := w.client.Ask(ctx, &workerpb.Request{Kind: &workerpb.Request_Classify{Classify: classify}})
	return reply.GetIsAggregate(), err
}
