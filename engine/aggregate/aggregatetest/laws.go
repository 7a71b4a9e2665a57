// Package aggregatetest tests aggregates, and implementations of the aggregate contract.
package aggregatetest

import (
	"testing"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/gomap"
	"github.com/transom/transom/internal/laws"
)

// Laws is the command "transom check" for a Go test. It tries an aggregate of any language on rows,
// which become columns as in engine.Slice, and fails the test with the smallest input that breaks
// each law. Floats compare within one part in a million.
func Laws[T any](t testing.TB, spec aggregate.Spec, rows []T) {
	t.Helper()
	builder, err := gomap.NewBuilder[T]()
	for i := 0; err == nil && i < len(rows); i++ {
		err = builder.Append(rows[i])
	}
	if err != nil || len(rows) == 0 {
		t.Fatalf("the laws need at least one row that fits columns: %v", err)
	}
	findings, err := laws.Check(t.Context(), newHost(t, spec), spec, builder.NewRecord())
	if err != nil {
		t.Fatal(err)
	}
	for _, finding := range findings {
		if finding.Broken {
			t.Error(finding)
		}
	}
}

func newHost(t testing.TB, spec aggregate.Spec) *aggregate.Host {
	host := aggregate.NewHost(spec.Function())
	t.Cleanup(func() {
		if err := host.Close(); err != nil {
			t.Error(err)
		}
	})
	return host
}
