package main

import (
	"encoding/csv"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/internal/advice/setting"
)

type inputFlags struct {
	Schema      []string `group:"Input" placeholder:"COL:TYPE,..." sep:"none" help:"Declare types: string, int64, uint64, float64, decimal(10,2), bool, timestamp, timestamp(9) or json."`
	Format      string   `group:"Input" placeholder:"NAME" help:"Override the extension: csv, tsv, jsonl, json, parquet, arrow or text."`
	Encoding    string   `group:"Input" placeholder:"NAME" help:"Encoding of text without a byte-order mark, such as windows-1252."`
	Delimiter   string   `group:"Input" placeholder:"CHAR" help:"Field separator, if it is not found by itself."`
	Decimal     string   `group:"Input" placeholder:"CHAR" help:"Decimal mark, '.' or ',', if the numbers do not show it."`
	MaxRowBytes int      `group:"Input" placeholder:"N" help:"Limit on one row of text (default 128 MiB)."`
	TimeUnit    string   `group:"Time" placeholder:"s|ms|us|ns" help:"Unit of epoch numbers (default ms)."`
	TimeZone    string   `group:"Time" placeholder:"ZONE" help:"Zone of times that carry none (default UTC)."`
	TimeFormat  string   `group:"Time" placeholder:"FORMAT" help:"day-first, month-first, or a pattern such as '%d/%m/%Y %H:%M'."`
}

var timeUnits = map[string]time.Duration{"": 0, "s": time.Second, "ms": time.Millisecond, "us": time.Microsecond, "ns": time.Nanosecond}

func loadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, usage("unknown time zone %q; use a name such as Europe/Paris or UTC", name)
	}
	return zone, nil
}

func (f inputFlags) times() (*time.Location, time.Duration, error) {
	unit, known := timeUnits[f.TimeUnit]
	if !known {
		return nil, 0, usage("--time-unit is %q; use s, ms, us or ns", f.TimeUnit)
	}
	zone, err := loadZone(f.TimeZone)
	return zone, unit, err
}

func (f inputFlags) options() ([]file.Option, error) {
	zone, unit, err := f.times()
	if err != nil {
		return nil, err
	}
	options, err := declareColumns(f.Schema, file.Column)
	if err != nil {
		return nil, err
	}
	options = append(options, file.Times(zone, f.TimeFormat, unit))
	delimiter := strings.NewReplacer(`\t`, "\t", "tab", "\t").Replace(f.Delimiter)
	if len(delimiter) > 1 || len(f.Decimal) > 1 {
		return nil, usage("--delimiter and --decimal each take one character")
	}
	options = appendIf(options, f.Format != "", file.Format(f.Format))
	options = appendIf(options, f.Encoding != "", file.Encoding(f.Encoding))
	options = appendIf(options, delimiter != "", file.Delimiter(firstRune(delimiter)))
	options = appendIf(options, f.Decimal != "", file.Decimal(firstRune(f.Decimal)))
	options = appendIf(options, f.MaxRowBytes != 0, file.MaxRowBytes(f.MaxRowBytes))
	if err := file.Check(options...); err != nil {
		return nil, usageError{err}
	}
	return options, nil
}

func firstRune(text string) rune {
	first, _ := utf8.DecodeRuneInString(text)
	return first
}

// declareColumns gives a connector's option for each COL:TYPE of --schema.
func declareColumns[Option any](schema []string, column func(name, typeName string) Option) (options []Option, err error) {
	for _, declaration := range splitDeclarations(schema) {
		colon := strings.LastIndex(declaration, ":")
		if colon < 1 {
			return nil, usage("--schema: write %q as COL:TYPE, such as temp:float64", declaration)
		}
		options = append(options, column(strings.TrimSpace(declaration[:colon]), declaration[colon+1:]))
	}
	return options, nil
}

// openType is a declaration that was cut at the comma of a type such as decimal(10,2).
var openType = regexp.MustCompile(`:\s*\w+\s*\([\d\s,]*$`)

func splitDeclarations(schema []string) (declarations []string) {
	for _, part := range splitLists(schema...) {
		last := len(declarations) - 1
		if last >= 0 && openType.MatchString(declarations[last]) && !strings.Contains(part, ":") {
			declarations[last] += "," + part
		} else {
			declarations = append(declarations, part)
		}
	}
	return declarations
}

func appendIf[T any](values []T, condition bool, value T) []T {
	if condition {
		return append(values, value)
	}
	return values
}

// splitLists reads lists of names, in which double quotes protect a comma.
func splitLists(lists ...string) (names []string) {
	for _, list := range lists {
		reader := csv.NewReader(strings.NewReader(list))
		reader.TrimLeadingSpace = true
		reader.LazyQuotes = true
		fields, _ := reader.Read() // Only an empty list fails.
		for _, field := range fields {
			names = append(names, strings.TrimSpace(field))
		}
	}
	return names
}

func sourceOf(paths []string, options []file.Option) engine.Source {
	sources := make([]engine.Source, len(paths))
	for i, path := range paths {
		sources[i] = file.Source(path, options...)
	}
	return engine.Merge(sources...)
}

type pythonFlags struct {
	Python       string   `group:"Python" placeholder:"PATH" help:"Interpreter (default: TRANSOM_PYTHON, else python3)."`
	Requirement  []string `group:"Python" placeholder:"PACKAGE" sep:"none" help:"Add a package to the managed environment."`
	Requirements string   `group:"Python" placeholder:"FILE" help:"Add the packages of a requirements file."`
}

type loadFlags struct {
	pythonFlags
	Load        string        `group:"Python" enum:"auto,whole,partial" default:"auto" help:"How much of a Python file to run: auto, whole or partial."`
	CallTimeout time.Duration `group:"Python" placeholder:"D" default:"5m" help:"Replace a worker that spends this long in one call (default 5m; 0 for no limit)."`
	NoRecovery  bool          `group:"Python" help:"Fail the run when a worker dies, and keep nothing to replace it with."`
	NoCompile   bool          `group:"Python" help:"Run every function in Python, even one that is simple enough to compile."`
	ImportPath  []string      `group:"Python" placeholder:"DIR" sep:"none" help:"Add a folder to Python's import path."`
}

func (f pythonFlags) python(more ...bridge.Option) *bridge.Python {
	options := append(more, bridge.Env(setting.WorkerNamesFlags), bridge.ManagedEnv(), bridge.Interpreter(f.Python), bridge.Requirements(f.Requirement...))
	return bridge.New(appendIf(options, f.Requirements != "", bridge.RequirementsFile(f.Requirements))...)
}

func (f loadFlags) python() *bridge.Python {
	options := []bridge.Option{bridge.Load(bridge.LoadMode(f.Load)), bridge.ImportPath(f.ImportPath...), bridge.CallTimeout(f.CallTimeout)}
	options = appendIf(options, f.NoCompile, bridge.NoCompile())
	return f.pythonFlags.python(appendIf(options, f.NoRecovery, bridge.NoRecovery())...)
}

type valueFlag struct {
	Value string `group:"Python" placeholder:"SHAPE" help:"What a function gets for an input row: tuple, row, dict, json, or file.py:name of a dataclass or converter."`
}

func (f valueFlag) option() (bridge.FunctionOption, error) {
	switch f.Value {
	case "", "tuple", "row", "dict", "json":
	default:
		if !strings.Contains(f.Value, ":") {
			return nil, usage("--value is %q; use tuple, row, dict, json or file.py:name", f.Value)
		}
	}
	return bridge.Value(f.Value), nil
}
