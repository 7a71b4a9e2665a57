package bridge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/bridge/internal/pinning"
	"github.com/transom/transom/bridge/internal/recovery"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/wire"
	"github.com/transom/transom/internal/examination"
	"github.com/transom/transom/proto/workerpb"
)

// A worker serves every function of one edition on one shard of a run.
type worker struct {
	*edition
	shard      int
	supervisor *recovery.Supervisor
}

// worker returns that of the run's present edition.
func (p *Python) worker(host *aggregate.Host, shard int) (*worker, error) {
	current, err := p.deployment(host).edition()
	if err != nil {
		return nil, err
	}
	return current.worker(shard), nil
}

func (p *Python) check() error {
	if p.refusal != nil {
		return p.refusal
	}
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

// code lists what the worker must load for the whole run.
func (w *worker) code(shards int) *workerpb.Code {
	code := &workerpb.Code{Mode: string(w.python.mode), Shard: uint32(w.shard), Shards: uint32(max(shards, 1))}
	code.Examining = examination.Of(w.host) != nil
	code.Shelf = w.shelfDir()
	if w.files != nil {
		code.ImportPath = append(code.ImportPath, w.filesDir())
	}
	code.ImportPath = append(code.ImportPath, w.python.importPath...)
	for _, value := range w.host.Functions {
		if f, ok := value.(*function); ok && f.python == w.python {
			// A target that two functions have is listed twice, since each will run its open.
			code.Targets = append(code.Targets, w.located(f.target))
			if f.converts() {
				w.require(f.value, code)
			}
		}
	}
	return code
}

// require adds a target to code and returns it as the worker knows it.
func (w *worker) require(target string, code *workerpb.Code) string {
	target = w.located(target)
	if !slices.Contains(code.Targets, target) {
		code.Targets = append(code.Targets, target)
	}
	return target
}

// located gives an embedded file its path on disk.
func (w *worker) located(target string) string {
	if colon := strings.LastIndex(target, ":"); colon > 0 && w.files != nil {
		file := path.Clean(target[:colon])
		if info, err := fs.Stat(os.DirFS(w.filesDir()), file); err == nil && !info.IsDir() {
			return filepath.Join(w.filesDir(), file) + target[colon:]
		}
	}
	return target
}

// opened is an instance in a worker.
type opened struct {
	session    *recovery.Session
	types      []arrow.DataType
	orderFree  bool
	timeFields []*workerpb.TimeField
	// hints follow the types, for keys that are dynamic in spite of an annotation.
	hints []*workerpb.ResultType
	reply *workerpb.Reply
}

// open starts an instance that has one result for each of producers.
func (w *worker) open(ctx context.Context, request *workerpb.Request, producers []any) (opened, error) {
	session, reply, err := w.supervisor.Open(ctx, request)
	if err != nil {
		return opened{}, err
	}
	if reply.Pins {
		pinning.Pin(w.host)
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
			if types[i], err = wire.DecodeType(declared); err != nil {
				return opened{}, errors.Join(fmt.Errorf("%s: cannot use its result type: %w", f.target, err), session.Close(ctx))
			}
		}
		w.host.Logger.LogAttrs(ctx, slog.LevelDebug, "opened a Python function", slog.String("function", f.target), slog.Any("type", types[i]))
	}
	return opened{session, types, reply.OrderFree, reply.TimeFields, reply.Types[len(producers):], reply}, nil
}

// listed returns the host's function of a target, which has its constructor's arguments.
func (p *Python) listed(host *aggregate.Host, target string) *function {
	for _, value := range host.Functions {
		if f, ok := value.(*function); ok && f.python == p && f.target == target {
			return f
		}
	}
	return p.newFunction(target, nil)
}

// IsAggregate reports whether a target is an aggregate, and not a function of one row. The host's
// Functions must list all that will be loaded. Its worker stays, for a run given engine.OnHost.
func (p *Python) IsAggregate(ctx context.Context, host *aggregate.Host, target string) (bool, error) {
	reply, err := p.classify(ctx, host, p.listed(host, target), &workerpb.Classify{})
	return reply.GetIsAggregate(), err
}

// classify asks the first shard's worker a question about a function.
func (p *Python) classify(ctx context.Context, host *aggregate.Host, function any, question *workerpb.Classify) (*workerpb.Reply, error) {
	w, err := p.worker(host, 0)
	if err != nil {
		return nil, err
	}
	question.Code = w.code(1)
	if question.Function, err = w.describe(function, question.Code); err != nil {
		return nil, err
	}
	session, reply, err := w.supervisor.Open(ctx, &workerpb.Request{Kind: &workerpb.Request_Classify{Classify: question}})
	if err == nil {
		session.Abandon()
	}
	return reply, err
}
