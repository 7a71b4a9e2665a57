package main

import (
	"log/slog"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/transom/transom/internal/advice/unused"
	"github.com/transom/transom/window"
)

// ownOptions are those that the command gives whatever the flags, so that a warning of them would mislead.
var ownOptions = []string{"file.Progress", "file.Times"}

// givenFlags are those on the command line. They warn of the ones that have no effect.
type givenFlags struct {
	flags  []*kong.Flag
	logger *slog.Logger
}

func newGivenFlags(parsed *kong.Context, logger *slog.Logger) givenFlags {
	given := givenFlags{logger: logger}
	for _, step := range parsed.Path {
		if step.Flag != nil {
			given.flags = append(given.flags, step.Flag)
		}
	}
	return given
}

// warn warns of each of the named flags that was given.
func (g givenFlags) warn(circumstances string, names ...string) {
	for _, flag := range g.flags {
		if slices.Contains(names, flag.Name) {
			unused.Warn(g.logger, "--"+flag.Name, circumstances)
		}
	}
}

// warnOfGroups is warn for the flags under some headings of the help.
func (g givenFlags) warnOfGroups(circumstances string, groups ...string) {
	for _, flag := range g.flags {
		if flag.Group != nil && slices.Contains(groups, flag.Group.Key) {
			g.warn(circumstances, flag.Name)
		}
	}
}

var (
	watermarkFlags = []string{"out-of-order", "unsorted", "idle-timeout"}
	timeTextFlags  = []string{"time-unit", "time-zone", "time-format"}
)

var timestampDeclaration = regexp.MustCompile(`(?i):\s*(timestamp|datetime|date)\s*(\(.*\))?$`)

func (f inputFlags) declaresTimestamp() bool {
	return slices.ContainsFunc(splitLists(f.Schema...), timestampDeclaration.MatchString)
}

// warnOfInputs is for a job whose sources are made. It has event times if timed is set.
// A Python function may have a field that is read as a time.
func (j *job) warnOfInputs(timed, hasPython bool) {
	if !j.readsFiles {
		j.given.warn("on a topic", "follow", "encoding", "delimiter", "decimal", "max-row-bytes")
	}
	if timed {
		return
	}
	const untimed = "when rows have no event time"
	j.given.warn(untimed, watermarkFlags...)
	j.given.warn(untimed, "max-ahead")
	if !hasPython && !j.declaresTimestamp() {
		j.given.warn(untimed, timeTextFlags...)
	}
}

// warnOfOutputs is for a job whose sinks are made.
func (j *job) warnOfOutputs() {
	if isTopic(j.Output) {
		j.given.warn("on a topic", "output-format")
	}
	if !j.writesDelimited {
		j.given.warn("when no output is CSV or TSV", "raw-text")
	}
}

func (c *runCommand) warnOfUnused(j *job, assigner window.Assigner) {
	rowFunctions := slices.Concat(c.Map, c.Filter, c.FlatMap, c.KeyFn, c.TimeFn)
	hasPython := len(rowFunctions) > 0 || c.WindowFn != "" || isPythonTrigger(c.Trigger) || slices.ContainsFunc(slices.Concat(c.Agg, c.Reduce), namesPython)
	j.warnOfInputs(c.Time != "" || c.TimeFn != nil, hasPython)
	timed := assigner.Kind().Timed()
	if !timed && !strings.HasPrefix(c.Trigger, "every:") && !isPythonTrigger(c.Trigger) && c.WindowFn == "" {
		j.given.warn("on a window that does not wait for a time", watermarkFlags...)
	}
	if timed && c.Trigger == "" && c.Lateness == 0 {
		j.given.warn("on a window that fires only once", "purge")
	}
	if c.Unsorted {
		j.given.warn("on an unsorted input, whose windows all wait for its end", "lateness")
	}
	if !hasPython {
		j.given.warnOfGroups(withoutPython, "Python")
	}
}

const withoutPython = "with no Python function"

func namesPython(text string) bool {
	function, err := parseCall("", text)
	return err == nil && function.isPython()
}

var (
	timedClause = regexp.MustCompile(`(?i)\b(TUMBLE|HOP|CUMULATE|SESSION|OVER)\b`)
	// endlessGroup matches the steps of a plan whose keys a window does not end.
	endlessGroup = regexp.MustCompile(`(?m)^  -> (Group by \[|Distinct$)`)
)

// warnOfUnused takes the query's plan, as EXPLAIN shows it.
func (c *sqlCommand) warnOfUnused(j *job, plan string) {
	j.warnOfInputs(c.Time != "", c.UDF != nil)
	if !timedClause.MatchString(c.Query) {
		j.given.warn("in a query with no window and no OVER", watermarkFlags...)
	}
	if !endlessGroup.MatchString(plan) {
		j.given.warn("unless the query has DISTINCT, or a GROUP BY with no window", "state-ttl")
	}
	if c.Upsert {
		j.given.warn("beside --upsert", "changelog")
	}
	for _, table := range c.Table {
		name, _, _ := strings.Cut(table, "=")
		if !strings.HasPrefix(plan, "Scan "+name+"\n") {
			unused.Warn(j.host.Logger, "--table "+name, "in a query that does not read it")
		}
	}
	var names []string
	for _, udf := range c.UDF {
		function, _ := parseCall("", udf) // It has been checked.
		called := regexp.MustCompile(`(?i)(^|\W)` + regexp.QuoteMeta(function.name) + "[`\"]?" + `\s*(\(|--|/\*)`)
		switch {
		case !called.MatchString(c.Query):
			unused.Warn(j.host.Logger, "--udf "+function.name, "in a query that does not call it")
		case slices.Contains(names, strings.ToUpper(function.name)):
			unused.Warn(j.host.Logger, "one --udf "+function.name, "when another has that name")
		}
		names = append(names, strings.ToUpper(function.name))
	}
	if c.UDF == nil {
		j.given.warnOfGroups(withoutPython, "Python")
	}
}

func (c *checkCommand) warnOfUnused(given givenFlags) {
	if !c.declaresTimestamp() && !namesPython(c.Function) {
		given.warn("unless --schema declares a timestamp", timeTextFlags...)
	}
	if !namesPython(c.Function) {
		given.warnOfGroups(withoutPython, "Python")
	}
}
