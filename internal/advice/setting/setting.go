// Package setting names a setting in the caller's own terms: as a Go option in the library, and as a flag in
// the command. Errors and warnings take every such name from here.
package setting

import (
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
)

var namesFlags atomic.Bool

// NameFlags makes this process name flags from now on. The command calls it once, at its start.
func NameFlags() { namesFlags.Store(true) }

// WorkerNamesFlags does the same for a Python worker that has it in its environment.
const WorkerNamesFlags = "TRANSOM_ADVICE=flags"

// NamesFlags reports whether the caller is the command.
func NamesFlags() bool { return namesFlags.Load() }

// A Setting prints as its flag or as its Go option. The zero value stands for one that the caller does not have.
type Setting struct {
	flag, option spelling
}

// A spelling is a name, and the format of what follows it in an example.
type spelling struct {
	name, arguments string
}

func (s Setting) spelling() spelling {
	if NamesFlags() {
		return s.flag
	}
	return s.option
}

// Exists reports whether the caller has this setting.
func (s Setting) Exists() bool { return s.spelling().name != "" }

func (s Setting) String() string { return s.spelling().name }

// With writes the setting with example values, so that it can be pasted.
func (s Setting) With(values ...any) string {
	spelled := s.spelling()
	if !NamesFlags() {
		return spelled.name + fmt.Sprintf(spelled.arguments, values...)
	}
	word := fmt.Sprintf(strings.Trim(spelled.arguments, " '"), values...)
	if s.flag == FileColumn.flag && strings.ContainsAny(fmt.Sprint(values[0]), `,"()`) {
		word = `"` + strings.ReplaceAll(word, `"`, `""`) + `"` // The flag takes a list.
	}
	if strings.HasSuffix(spelled.arguments, "'") || !plainWord.MatchString(word) {
		word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return spelled.name + " " + word
}

// plainWord matches what a shell needs no quotes for.
var plainWord = regexp.MustCompile(`^[\w.][\w.-]*$`)

// Advise adds advice to an error, if the caller has the setting. The advice is a format with one %s for its name.
func (s Setting) Advise(err error, advice string) error {
	if !s.Exists() {
		return err
	}
	return fmt.Errorf("%w; %s", err, fmt.Sprintf(advice, s))
}

// FlagOf returns the flag that gives a Go option, or else the option.
func FlagOf(option string) string {
	for _, s := range all {
		if s.option.name == option {
			return s.flag.name
		}
	}
	return option
}

// Error returns an error that is worded when it is read. A package-level error needs that, since it is
// made before the command starts.
func Error(format string, settings ...any) error { return &lateError{format, settings} }

type lateError struct {
	format   string
	settings []any
}

func (e *lateError) Error() string { return fmt.Sprintf(e.format, e.settings...) }
