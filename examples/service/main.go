// Service embeds a long-running job in an HTTP server. POST a reading to /readings, and GET each sensor's
// latest one-minute median from /medians. Ctrl-C takes a last checkpoint, and the next start resumes from it.
//
//	go run ./examples/service -checkpoint state
//	curl -d '{"sensor": "attic", "temp": 20.5, "time": "2024-03-01T09:00:10Z"}' localhost:8080/readings
package main

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"flag"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/window"
)

//go:embed median.py
var python embed.FS

type reading struct {
	Sensor string    `json:"sensor"`
	Temp   float64   `json:"temp"`
	Time   time.Time `json:"time"`
}

type median struct {
	Sensor    string    `json:"sensor"`
	WindowEnd time.Time `json:"window_end"`
	Median    float64   `json:"median"`
}

type service struct {
	inbox  *engine.Inbox[reading]
	mutex  sync.Mutex
	latest map[string]median
}

func (s *service) job() engine.Job {
	py := bridge.New(bridge.ManagedEnv(), bridge.FS(python))
	return engine.From(s.inbox).
		EventTime("time", engine.OutOfOrder(2*time.Second), engine.MaxAhead(time.Hour)).
		KeyBy("sensor").
		Window(window.Tumbling(time.Minute)).
		Aggregate(py.Aggregate("median.py:Median").On("temp").As("median")).
		To(engine.Each(func(m median) error {
			s.mutex.Lock()
			defer s.mutex.Unlock()
			s.latest[m.Sensor] = m
			return nil
		}))
}

func (s *service) accept(w http.ResponseWriter, request *http.Request) {
	var r reading
	if err := json.NewDecoder(http.MaxBytesReader(w, request.Body, 1<<16)).Decode(&r); err != nil || r.Time.IsZero() {
		http.Error(w, "send a JSON object with sensor, temp and an RFC 3339 time", http.StatusBadRequest)
		return
	}
	ctx, cancel := context.WithTimeout(request.Context(), time.Second)
	defer cancel()
	if err := s.inbox.Push(ctx, r); err != nil { // The job is full, or has ended.
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	w.WriteHeader(http.StatusAccepted)
}

func (s *service) report(w http.ResponseWriter, _ *http.Request) {
	s.mutex.Lock()
	body, err := json.Marshal(s.latest)
	s.mutex.Unlock()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(body) // It fails only if the client has gone.
}

// serve runs until stop is closed, or the job fails.
func serve(listener net.Listener, checkpoints string, stop <-chan struct{}) error {
	s := &service{inbox: engine.NewInbox[reading](1024), latest: map[string]median{}}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /readings", s.accept)
	routes.HandleFunc("GET /medians", s.report)
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 5 * time.Second}
	logRejected := engine.Each(func(row struct{ Reason string }) error {
		log.Printf("rejected a reading: %q", row.Reason)
		return nil
	})

	group, ctx := errgroup.WithContext(context.Background())
	group.Go(func() error {
		err := s.job().Run(ctx, engine.Checkpoint(checkpoints), engine.StopOn(stop), engine.RejectTo(logRejected))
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
