package main

import (
	"cmp"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/metrics"
)

// serveMetrics listens at an address, which is on the loopback unless it names a host.
func serveMetrics(address string, monitor *engine.Monitor, logger *slog.Logger) (stop func(), err error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, usage("write --metrics as PORT or HOST:PORT: %w", err)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return nil, fmt.Errorf("cannot serve metrics: %w", err)
	}
	logger.Info(fmt.Sprintf("metrics are at http://%s/metrics", listener.Addr()))
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", metrics.Handler(monitor))
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 5 * time.Second}
	go func() { _ = server.Serve(listener) }() // It ends at Close.
	return func() { _ = server.Close() }, nil
}
