package main

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/advice/spelling"
	"github.com/transom/transom/internal/text/timetext"
	"github.com/transom/transom/window"
)

var windowExamples = map[string]string{
	"tumbling": "tumbling:5s", "sliding": "sliding:10s/2s", "cumulate": "cumulate:1h/10m", "session": "session:30s or session:@GAP_MS_COLUMN",
	"count": "count:100 or count:100/10", "day": "day:Europe/Paris", "week": "week:Europe/Paris", "month": "month:Europe/Paris", "global": "global",
}

var calendars = map[string]func(*time.Location) window.Assigner{"day": window.Days, "week": window.Weeks, "month": window.Months}

func parseWindow(spec string, offset time.Duration) (window.Assigner, error) {
	kind, settings, _ := strings.Cut(strings.TrimSpace(spec), ":")
	kind = strings.ToLower(kind)
	if windowExamples[kind] == "" {
		kinds := []string{"tumbling", "sliding", "cumulate", "session", "count", "day", "week", "month", "global"}
		return nil, usage("--window: unknown kind %q%s; the kinds are %s", kind, spelling.Suggest(kind, kinds), strings.Join(kinds, ", "))
	}
	if offset != 0 && !slices.Contains([]string{"tumbling", "sliding", "cumulate"}, kind) {
		return nil, usage("--offset shifts tumbling, sliding and cumulate windows, not %s", kind)
	}
	if calendar := calendars[kind]; calendar != nil {
		zone, err := loadZone(settings)
		return calendar(zone), err
	}
	assigner := assignerOf(kind, settings, window.Offset(offset))
	if assigner == nil {
		return nil, usage("--window: cannot read %q; write it as %s (the units are ms, s, m, h and d)", spec, windowExamples[kind])
	}
	return assigner, nil
}

// assignerOf returns nil if the settings do not fit the kind.
func assignerOf(kind, settings string, offset window.Option) window.Assigner {
	if column, dynamic := strings.CutPrefix(settings, "@"); dynamic && kind == "session" {
		return window.DynamicSession{GapColumn: column}
	}
	spans := parseAll(settings, timetext.ParseDuration)
	counts := parseAll(settings, func(text string) (int64, error) { return strconv.ParseInt(text, 10, 64) })
	switch {
	case kind == "global" && settings == "":
		return window.Global()
	case kind == "count" && len(counts) == 1:
		return window.Count(counts[0])
	case kind == "count" && len(counts) == 2:
		return window.SlidingCount(counts[0], counts[1])
	case kind == "session" && len(spans) == 1:
		return window.Session(spans[0])
	case kind == "tumbling" && len(spans) == 1:
		return window.Tumbling(spans[0], offset)
	case kind == "sliding" && len(spans) == 2:
		return window.Sliding(spans[0], spans[1], offset)
	case kind == "cumulate" && len(spans) == 2:
		return window.Cumulate(spans[0], spans[1], offset)
	}
	return nil
}

// parseAll reads values separated by slashes, or returns nil.
func parseAll[T any](text string, parse func(string) (T, error)) (values []T) {
	for part := range strings.SplitSeq(text, "/") {
		value, err := parse(strings.TrimSpace(part))
		if err != nil {
			return nil
		}
		values = append(values, value)
	}
	return values
}

// parseTrigger returns nil for the window's own trigger.
func parseTrigger(spec string, purge bool, py *bridge.Python, value bridge.FunctionOption) (trigger window.Trigger, err error) {
	kind, setting, _ := strings.Cut(spec, ":")
	count, notCount := strconv.ParseInt(setting, 10, 64)
	interval, notInterval := timetext.ParseDuration(setting)
	switch {
	case spec == "" && !purge:
		return nil, nil
	case spec == "":
		trigger = window.WatermarkTrigger()
	case kind == "count" && notCount == nil:
		trigger = window.CountTrigger(count)
	case kind == "every" && notInterval == nil:
		trigger = window.ContinuousTrigger(interval)
	case isPythonTrigger(spec):
		trigger, err = parsePythonTrigger(spec, py, value)
	default:
		return nil, usage("--trigger: cannot read %q; write count:N or every:D, such as count:100 or every:10s, or file.py:Class", spec)
	}
	if purge {
		trigger = window.Purging(trigger)
	}
	return trigger, err
}

// targetPattern matches a colon before a Python name, which no built-in trigger's setting is.
var targetPattern = regexp.MustCompile(`:[\pL_]`)

func isPythonTrigger(spec string) bool {
	kind, _, _ := strings.Cut(spec, ":")
	return kind != "count" && kind != "every" && targetPattern.MatchString(spec)
}

func parsePythonTrigger(spec string, py *bridge.Python, value bridge.FunctionOption) (window.Trigger, error) {
	c, err := parsePythonCall("--trigger", spec)
	if err == nil && len(c.columns) > 0 {
		err = usage("--trigger takes no columns: it gets whole rows; a constructor's arguments are named, as in Class(size=5)")
	}
	return py.Trigger(c.function, c.options(value)...), err
}

type describePython func(target string, options ...bridge.FunctionOption) aggregate.Spec

func parseAggregate(flag, text string, python describePython, value bridge.FunctionOption) (aggregate.Spec, error) {
	c, err := parseCall(flag, text)
	if err != nil {
		return aggregate.Spec{}, err
	}
	spec, isBuiltin := aggregate.Builtin(c.function)
	switch {
	case c.isPython():
		spec = python(c.function, c.options(value)...)
	case !isBuiltin:
		return spec, usage("%s: unknown function %q%s; use file.py:Class or one of %s",
			flag, c.function, spelling.Suggest(c.function, aggregate.BuiltinNames()), strings.Join(aggregate.BuiltinNames(), ", "))
	case len(c.columns) > 1 || len(c.columns) == 0 && spec.Name() != "count":
		return spec, usage("%s: %s takes one column, as in %[2]s(temp)", flag, c.function)
	}
	if len(c.columns) > 0 || isBuiltin {
		spec = spec.On(c.columns...)
	}
	if c.name != "" {
		spec = spec.As(c.name)
	}
	return spec, nil
}
