// Package jobs_test runs whole PyFlink scripts, through the command and from Go.
package jobs_test

import (
	"testing"

	"github.com/transom/transom/tests/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
