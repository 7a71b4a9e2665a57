//go:build full

package jobs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

// Of the others, event_time_timer depends on when watermarks come, streaming_word_count draws its input, and the connectors need servers.
var shippedExamples = []string{
	"basic_operations", "process_json_data", "state_access", "word_count",
	"windowing/session_with_dynamic_gap_window", "windowing/session_with_gap_window", "windowing/sliding_time_window",
	"windowing/tumbling_count_window", "windowing/tumbling_time_window",
}

// beamsLog is what Apache Beam says when it is imported. Some examples send the log to standard output.
var beamsLog = regexp.MustCompile(`(?m)^(Using Any for unsupported type|No module named google).*\n`)

func TestTheExamplesOfApacheFlinkPrintTheSameOnBoth(t *testing.T) {
	python := harness.PythonWith(t, "apache-flink==2.1.0")
	f := harness.NewFolder(t)
	home := f.Exec(python, "-c", "import importlib.util as u; print(u.find_spec('pyflink').submodule_search_locations[0])").OK().Stdout
	// With one CPU there is one subtask, which keeps the order of the rows and prints no number before them.
	f.Env = []string{"TZ=UTC", "JAVA_TOOL_OPTIONS=-XX:ActiveProcessorCount=1", "PATH=" + filepath.Dir(python) + ":" + os.Getenv("PATH")}
	for _, name := range shippedExamples {
		script := filepath.Join(strings.TrimSpace(home), "examples", "datastream", name+".py")
		flinks := sortedLines(beamsLog.ReplaceAllString(f.Exec(python, script).OK().Stdout, ""))
		require.Greater(t, len(flinks), 1, name)
		assert.Equal(t, flinks, sortedLines(f.Transom("job", script).OK().Stdout), name)
	}
}
