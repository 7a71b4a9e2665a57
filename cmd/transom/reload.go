package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// reloadOnHangUp reloads the Python code at each SIGHUP, until stop is called.
func (j *job) reloadOnHangUp(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-ctx.Done():
				return
			case <-hangUps:
			}
			if err := j.py.Reload(ctx); err != nil {
				j.host.Logger.Warn(err.Error())
			}
		}
	}()
	return func() {
		cancel()
		<-stopped
	}
}
