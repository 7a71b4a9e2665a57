package bridge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/transom/transom/bridge/internal/interpreter"
	"github.com/transom/transom/bridge/internal/pinning"
	"github.com/transom/transom/bridge/internal/pooling"
	"github.com/transom/transom/bridge/internal/process"
	"github.com/transom/transom/bridge/internal/recovery"
	"github.com/transom/transom/engine/aggregate"
)

// An edition is one version of a Python's code in one run, with the workers that run it. All of those get the same
// code, however late they start and whatever has become of the files.
type edition struct {
	python *Python
	host   *aggregate.Host
	// files may be nil.
	files  fs.FS
	config interpreter.Config
	// folder is a *pooling.Member if the workers are shared.
	folder interface {
		Dir() string
		Close() error
	}

	mutex   sync.Mutex
	workers map[int]*worker
}

func (p *Python) newEdition(host *aggregate.Host, files fs.FS) (_ *edition, err error) {
	e := &edition{python: p, host: host, files: files, workers: map[int]*worker{}}
	if e.config, err = p.config(host.Logger, files); err != nil {
		return nil, err
	}
	if p.pool == nil {
		e.folder, err = process.NewGroup()
	} else {
		pinning.Pin(host) // The pool's size says how many workers there are.
		e.folder, err = p.pool.workers.Join()
	}
	if err != nil {
		return nil, err
	}
	if files == nil {
		return e, nil
	}
	if err := os.CopyFS(e.filesDir(), files); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot unpack the program's Python files: %w", err), e.Close())
	}
	return e, nil
}

// filesDir holds the program's own Python files.
func (e *edition) filesDir() string { return filepath.Join(e.folder.Dir(), "files") }

// shelfDir is where the workers keep the source that they have read.
func (e *edition) shelfDir() string { return filepath.Join(e.folder.Dir(), "shelf") }

// worker returns that of a shard. Its process starts with its first function.
func (e *edition) worker(shard int) *worker {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.workers[shard] == nil {
		supervisor := &recovery.Supervisor{Start: e.starter(), Host: e.host, Shard: shard, Off: e.python.noRecovery}
		e.workers[shard] = &worker{edition: e, shard: shard, supervisor: supervisor}
	}
	return e.workers[shard]
}

func (e *edition) starter() func(context.Context) (process.Server, error) {
	member, isShared := e.folder.(*pooling.Member)
	if !isShared {
		return e.startAlone
	}
	seat := &pooling.Seat{Member: member, Logger: e.host.Logger, Limit: e.python.callTimeout, StartAlone: e.startAlone}
	return seat.Start
}

func (e *edition) startAlone(ctx context.Context) (process.Server, error) {
	config, limit := e.config, e.python.callTimeout
	if limit > 0 {
		config.Env = append(slices.Clip(config.Env), beatVariable(process.BeatInterval(limit)))
	}
	started, err := interpreter.Start(ctx, config)
	if err != nil {
		return nil, err
	}
	if limit > 0 {
		started.KillIfHung(limit)
	}
	return started, nil
}

func beatVariable(interval time.Duration) string {
	return fmt.Sprint("TRANSOM_BEAT_SECONDS=", interval.Seconds())
}

// Supervisor implements fused.Workers.
func (e *edition) Supervisor(shard int) *recovery.Supervisor { return e.worker(shard).supervisor }

// Runs implements fused.Workers.
func (e *edition) Runs(value any) bool {
	f, isPython := value.(*function)
	return isPython && f.python == e.python
}

// Close ends the workers and everything that they started.
func (e *edition) Close() error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	errs := make([]error, len(e.workers))
	var closing sync.WaitGroup
	for i, w := range slices.Collect(maps.Values(e.workers)) {
		closing.Go(func() { errs[i] = w.supervisor.Close() })
	}
	closing.Wait()
	return errors.Join(errors.Join(errs...), e.folder.Close())
}
