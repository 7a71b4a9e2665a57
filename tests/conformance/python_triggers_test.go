package conformance_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

// pythonTrigger names the class that Flink has run a case with.
func (c flinkCase) pythonTrigger() string {
	switch {
	case c.Trigger == nil && c.Window.Kind == "global":
		return "NeverTrigger"
	case c.Trigger == nil:
		return "EventTimeTrigger"
	case c.Trigger.Count > 0:
		return fmt.Sprintf("CountTrigger(window_size=%d)", c.Trigger.Count)
	}
	return fmt.Sprintf("ContinuousEventTimeTrigger(interval=%d)", c.Trigger.IntervalMs)
}

func TestFlinksAnswersUnderPyFlinksTriggerClasses(t *testing.T) {
	pattern := "cases/window_function_clear.json"
	if harness.Full {
		pattern = "cases/*.json"
	}
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		c := harness.Lines[flinkCase](t, string(text))[0]
		if c.API == "sql" || strings.HasPrefix(c.Window.Kind, "count") {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			folder, flags := c.prepare(t, [2]int{})
			c.checkStream(t, folder, flags, "--trigger", "pyflink.datastream.window:"+c.pythonTrigger())
		})
	}
}
