package faults_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

// oddExceptions has the body of each exception's class.
var oddExceptions = []string{
	"def __str__(self): return 1",
	"def __str__(self): raise SystemExit(3)",
	"def __str__(self): return str(self)",
	"def __str__(self):\n        while True: pass",
	"def __str__(self): return '\\ud800' * 5_000_000",
	"def __str__(self): return type('Text', (str,), {'encode': None, '__format__': None})('odd')",
	"__notes__ = property(lambda self: 1 / 0)",
	"def __getattribute__(self, name): raise KeyboardInterrupt",
	"def __setattr__(self, name, value): raise TypeError",
	"def __bool__(self): raise TypeError",
}

const raisingAggregate = `
class Raises:
    def fail(self, method):
        if method == %q:
            raise Odd()
    def __init__(self): self.fail("__init__")
    def open(self, context): self.fail("open")
    def create_accumulator(self): return 0
    def add(self, value, accumulator):
        if value == 2:
            self.fail("add")
        return accumulator
    def get_result(self, accumulator): return self.fail("get_result") or 1
    def close(self): self.fail("close")
`

func raising(t *testing.T, base, body, method string) harness.Outcome {
	source := fmt.Sprintf("class Odd(%s):\n    %s\n"+raisingAggregate, base, body, method)
	if method == "loaded" {
		source += "raise Odd()\n"
	}
	outcome := harness.NewFolder(t, "in.csv", rows(3), "job.py", source).Transom(run("in.csv", "Raises", "--load=whole")...)
	require.NotContains(t, outcome.Stderr, "replacing a worker")
	require.Less(t, len(outcome.Stderr), 100_000)
	return outcome
}

func TestAnOddExceptionIsReportedAsAnyOther(t *testing.T) {
	t.Parallel()
	for _, body := range oddExceptions {
		raising(t, "Exception", body, "add").Fails(1, "add failed", "(in.csv, line 3): Odd", "in fail")
	}
	for _, base := range []string{"BaseException", "SystemExit", "StopIteration", "GeneratorExit"} {
		raising(t, base, "pass", "add").Fails(1, "add failed", "(in.csv, line 3): Odd")
	}
}

func TestAnOddExceptionIsReportedFromEveryMethod(t *testing.T) {
	t.Parallel()
	for _, method := range []string{"loaded", "__init__", "open", "get_result", "close"} {
		raising(t, "StopIteration", oddExceptions[0], method).Fails(1, method, "Odd: <its __str__ failed>")
	}
}

func TestAConverterCannotEndTheRows(t *testing.T) {
	t.Parallel()
	source := fmt.Sprintf(raisingAggregate, "none") + "def convert(v):\n    return next(iter(range(v, 2)))\n"
	f := harness.NewFolder(t, "in.csv", rows(3), "job.py", source)
	f.Transom(run("in.csv", "Raises", "--value=job.py:convert")...).Fails(1, "StopIteration", "in convert")
}

func TestAnOddExceptionIsReportedFromPickling(t *testing.T) {
	t.Parallel()
	f := harness.NewFolder(t, "in.csv", rows(3), "job.py", `
class Odd(SystemExit):
    def __str__(self): return 1
class Total:
    def __reduce__(self): raise Odd()
class Saves:
    def create_accumulator(self): return Total()
    def add(self, value, accumulator): return accumulator
    def get_result(self, accumulator): return 1
`)
	f.Transom(run("in.csv", "Saves", "--checkpoint=state")...).Fails(1, "Odd: <its __str__ failed>", "in __reduce__")
}

func TestOddExceptionsRejectTheirRows(t *testing.T) {
	t.Parallel()
	var source strings.Builder
	source.WriteString("kinds = []\n")
	for _, body := range oddExceptions {
		fmt.Fprintf(&source, "class Odd(Exception):\n    %s\nkinds.append(Odd)\n", body)
	}
	source.WriteString("def keep(row):\n    raise kinds[row.v % len(kinds)]()\n")
	f := harness.NewFolder(t, "in.csv", rows(30), "job.py", source.String())
	f.Transom("run", "in.csv", "--filter=job.py:keep", "--load=whole", "--time=ts", "--window=tumbling:1s", "--agg=n=count()", "--rejected=bad.jsonl").OK()
	require.Equal(t, 30, strings.Count(f.Read("bad.jsonl"), "filter failed: Odd"))
}

func TestRejectedRowsLeaveNothingInTheWorker(t *testing.T) {
	t.Parallel()
	f := harness.NewFolder(t, "in.csv", rows(2000), "job.py", `
import gc, types
shared = ValueError("no")
def keep(row):
    if row.v == 2000:
        return sum(isinstance(o, (BaseException, types.TracebackType)) for o in gc.get_objects()) < 100
    raise shared if row.v % 2 else KeyError(row.v)
`)
	outcome := f.Transom("run", "in.csv", "--filter=job.py:keep", "--time=ts", "--window=tumbling:1s", "--agg=n=count()", "--rejected=bad.jsonl")
	require.Equal(t, []string{"1"}, outcome.Column("n"))
}
