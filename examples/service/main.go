// Service embeds a long-running job in an HTTP server. Ctrl-C takes a last checkpoint, and the next start resumes from it.
//
//	POST /readings          is answered once a checkpoint has the reading, so that its sender may forget it
//	GET  /medians           each sensor's median of its last whole minute
//	GET  /medians/{sensor}  its medians so far, of the minutes that are still open
//	GET  /alerts            when each sensor last fell silent
//
// Try it:
//
//	go run ./examples/service -checkpoint state
//	curl -d '{"sensor": "attic", "temp": 20.5, "time": "2024-03-01T09:00:10Z"}' localhost:8080/readings
//	curl localhost:8080/medians/attic
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"log"
	"maps"
	"net"
	"net/http"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/transom/transom/engine"
)

const requestTimeout = 5 * time.Second

var patience = flag.Duration("silence", time.Minute, "how long a sensor may be silent before an alert")

// A board has the latest row of each sensor.
type board[T any] struct {
	mutex  sync.Mutex
	latest map[string]T
}

func (b *board[T]) sink(sensorOf func(T) string) engine.Sink {
	b.latest = map[string]T{}
	return engine.Each(func(row T) error {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		b.latest[sensorOf(row)] = row
		return nil
	})
}

func (b *board[T]) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	b.mutex.Lock()
	latest := maps.Clone(b.latest)
	b.mutex.Unlock()
	reply(w, latest)
}

type service struct {
	inbox *engine.Inbox[reading]
	open  engine.View[string, median]
}

func (s *service) accept(w http.ResponseWriter, request *http.Request) {
	var r reading
	if err := json.NewDecoder(http.MaxBytesReader(w, request.Body, 1<<16)).Decode(&r); err != nil || r.Time.IsZero() {
		http.Error(w, "send a JSON object with sensor, temp and an RFC 3339 time", http.StatusBadRequest)
		return
	}
	ctx, cancel := context.WithTimeout(request.Context(), requestTimeout)
	defer cancel()
	receipt, err := s.inbox.Submit(ctx, r)
	if err == nil {
		err = receipt.Wait(ctx)
	}
	if err != nil && !errors.Is(err, engine.ErrNoCheckpoints) { // The job is full, or has ended.
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	w.WriteHeader(http.StatusAccepted)
}

func (s *service) peek(w http.ResponseWriter, request *http.Request) {
	ctx, cancel := context.WithTimeout(request.Context(), requestTimeout)
	defer cancel()
	medians, err := s.open.Get(ctx, request.PathValue("sensor"))
	switch {
	case err != nil:
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	case len(medians) == 0:
		http.Error(w, "that sensor has no open minute", http.StatusNotFound)
	default:
		reply(w, medians)
	}
}

func reply(w http.ResponseWriter, value any) {
	body, err := json.Marshal(value)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(body) // It fails only if the client has gone.
}

// serve runs until stop is closed, or the job fails.
func serve(listener net.Listener, checkpoints string, stop <-chan struct{}) error {
	var medians board[median]
	var alerts board[alert]
	inbox := engine.NewInbox[reading](1024)
	job, open := newJob(inbox, *patience, medians.sink(func(m median) string { return m.Sensor }), alerts.sink(func(a alert) string { return a.Sensor }))
	s := &service{inbox, open}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /readings", s.accept)
	routes.Handle("GET /medians", &medians)
	routes.HandleFunc("GET /medians/{sensor}", s.peek)
	routes.Handle("GET /alerts", &alerts)
	server := &http.Server{Handler: routes, ReadHeaderTimeout: requestTimeout}
	logRejected := engine.Each(func(row struct{ Reason string }) error {
		log.Printf("rejected a reading: %q", row.Reason)
		return nil
	})

	group, ctx := errgroup.WithContext(context.Background())
	group.Go(func() error {
		err := job.Run(ctx, engine.Checkpoint(checkpoints), engine.StopOn(stop), engine.RejectTo(logRejected))
		return errors.Join(err, server.Shutdown(ctx))
	})
	group.Go(func() error {
		if s.inbox.Ready(ctx) != nil { // Run reports why.
			return listener.Close()
		}
		log.Print("listening on ", listener.Addr())
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	return group.Wait()
}

func main() {
	address := flag.String("address", "localhost:8080", "where to listen")
	checkpoints := flag.String("checkpoint", "", "folder for checkpoints")
	flag.Parse()
	listener, err := net.Listen("tcp", *address)
	if err != nil {
		log.Fatal(err)
	}
	interrupted, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	if err := serve(listener, *checkpoints, interrupted.Done()); err != nil {
		log.Fatal(err)
	}
}
