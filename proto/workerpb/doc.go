// Package workerpb is the generated Go side of proto/worker.proto, the protocol between package
// bridge and its Python worker. It changes with the worker and is not a stable API.
package workerpb

//go:generate ../generate.sh
