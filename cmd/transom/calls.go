package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/pyliteral"
)

// A call is [NAME=]FUNCTION[(COL,...,ARGUMENT=LITERAL,...)].
type call struct {
	name, function string
	columns        []string
	// arguments are the constructor's.
	arguments map[string]any
}

var (
	callPattern     = regexp.MustCompile(`(?s)^\s*(?:([^=(/:]+?)\s*=\s*)?(\w+|.+?:[\pL\w.]+)\s*(?:\((.*)\))?\s*$`)
	argumentPattern = regexp.MustCompile(`^\s*([\pL_][\pL\w]*)\s*=`)
	// columnPattern matches the first name of a list as splitLists reads it, and its comma.
	columnPattern = regexp.MustCompile(`^\s*(?:"(?:[^"]|"")*"\s*|[^,]*),`)
	wordPattern   = regexp.MustCompile(`^[\pL_][\pL\w./ -]*$`)
)

func parseCall(flag, text string) (call, error) {
	parts := callPattern.FindStringSubmatch(text)
	if parts == nil {
		return call{}, usage("%s: cannot read %q; write a function as file.py:Class, file.py:Class(COL,...) or package.module:Class", flag, text)
	}
	c := call{name: parts[1], function: parts[2]}
	list := parts[3]
	if c.isPython() {
		var arguments string
		var err error
		list, arguments = cutColumns(list)
		if c.arguments, err = parseArguments(arguments); err != nil {
			return call{}, usage("%s: cannot read %q: %w", flag, text, err)
		}
	}
	c.columns = slices.DeleteFunc(splitLists(list), func(name string) bool { return name == "*" })
	return c, nil
}

// cutColumns divides what is in a call's brackets before its first argument.
func cutColumns(list string) (columns, arguments string) {
	at := 0
	for {
		if argumentPattern.MatchString(list[at:]) {
			return list[:max(at-1, 0)], list[at:]
		}
		column := columnPattern.FindString(list[at:])
		if column == "" {
			return list, ""
		}
		at += len(column)
	}
}

func parseArguments(list string) (map[string]any, error) {
	arguments := map[string]any{}
	for strings.TrimSpace(list) != "" {
		start := argumentPattern.FindStringSubmatch(list)
		if start == nil {
			return nil, fmt.Errorf("%q follows an argument; put the columns first, as in Class(temp, size=5)", strings.TrimSpace(list))
		}
		name := start[1]
		literal, rest, err := cutLiteral(list[len(start[0]):])
		switch {
		case err != nil:
			return nil, err
		case arguments[name] != nil:
			return nil, fmt.Errorf("the argument %s is given twice", name)
		case literal == "":
			return nil, fmt.Errorf("the argument %s has no value", name)
		case wordPattern.MatchString(literal) && !slices.Contains([]string{"True", "False", "None"}, literal):
			return nil, fmt.Errorf(`%[2]s is not a Python literal; write text in quotes, as in %[1]s="%[2]s", or a column of that name as "%[1]s=%[2]s"`, name, literal)
		}
		arguments[name] = pyliteral.Source(literal)
		list = rest
	}
	return arguments, nil
}

// cutLiteral cuts at the first comma that is outside Python's brackets and quotes.
func cutLiteral(list string) (literal, rest string, err error) {
	depth := 0
	quote := ""
	for at := 0; at < len(list); at++ {
		switch char := list[at]; {
		case quote != "" && char == '\\':
			at++
		case quote != "" && strings.HasPrefix(list[at:], quote):
			at += len(quote) - 1
			quote = ""
		case quote != "":
		case char == '"' || char == '\'':
			quote = string(char)
			if triple := strings.Repeat(quote, 3); strings.HasPrefix(list[at:], triple) {
				quote = triple
			}
			at += len(quote) - 1
		case strings.IndexByte("([{", char) >= 0:
			depth++
		case strings.IndexByte(")]}", char) >= 0:
			depth--
		case char == ',' && depth == 0:
			return strings.TrimSpace(list[:at]), list[at+1:], nil
		}
	}
	if quote != "" || depth != 0 {
		return "", "", errors.New("a quote or a bracket of an argument is not closed")
	}
	return strings.TrimSpace(list), "", nil
}

// literalName matches a column's name that would be a Python literal.
var literalName = regexp.MustCompile(`^(?:(?:-?[\d.]+|True|False|None)$|['\[{])`)

// adviseNaming explains an unknown column that was meant as an argument of one of the calls.
func adviseNaming(err error, calls ...string) error {
	unknown, ok := errors.AsType[columns.UnknownError](err)
	if !ok || !literalName.MatchString(unknown.Name) {
		return err
	}
	for _, text := range calls {
		if c, _ := parseCall("", text); c.isPython() && slices.Contains(c.columns, unknown.Name) {
			return fmt.Errorf("%w; a constructor's arguments are named, as in Class(temp, size=5)", err)
		}
	}
	return err
}

func (c call) isPython() bool { return strings.Contains(c.function, ":") }

// options adds the constructor's arguments to others.
func (c call) options(others ...bridge.FunctionOption) []bridge.FunctionOption {
	return append(others, bridge.Kwargs(c.arguments))
}

func parsePythonCall(flag, text string) (call, error) {
	c, err := parseCall(flag, text)
	if err == nil && !c.isPython() {
		err = usage("%s: write %q as file.py:name or package.module:name", flag, text)
	}
	return c, err
}
