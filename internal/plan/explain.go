package plan

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/transom/transom/internal/operator"
)

// Notes has what a pass has to say of some nodes.
type Notes map[*Node][]string

// Explain describes the plan with a numbered line for each node, and its notes below. A node reads the one before it
// unless its line says otherwise.
func (p *Plan) Explain(notes Notes) string {
	var text strings.Builder
	record := p.Record()
	width := len(strconv.Itoa(len(p.Nodes)))
	for at, node := range p.Nodes {
		fmt.Fprintf(&text, "%*d  %s\n", width, at+1, node.headline(record[at].ID))
		for _, line := range slices.Concat(node.calls(), notes[node]) {
			fmt.Fprintf(&text, "%*s    %s\n", width, "", line)
		}
	}
	return text.String()
}

func (n *Node) headline(id string) string {
	line := n.Name
	switch {
	case n.Output != nil && n.Output.Target != "":
		line += " " + n.Output.Target
	case n.Detail != "":
		line += " " + n.Detail
	}
	if languages := n.languages(); languages != "" {
		line += ", in " + languages
	}
	if inputs := n.describeInputs(); inputs != "" {
		line += ", from " + inputs
	}
	if id != "" {
		line += fmt.Sprintf("  [id %s]", id)
	}
	return line
}

func (n *Node) languages() string {
	var languages []string
	if !allOf(n.Functions, operator.IsRemote) {
		languages = append(languages, "Go")
	}
	if slices.ContainsFunc(n.Functions, operator.IsRemote) {
		languages = append(languages, "Python")
	}
	return strings.Join(languages, " and ")
}

func (n *Node) describeInputs() string {
	if len(n.Inputs) == 1 && n.Inputs[0].From.Index == n.Index-1 && n.Inputs[0].Port == operator.Main {
		return ""
	}
	var inputs []string
	for _, input := range n.Inputs {
		from := strconv.Itoa(input.From.Index + 1)
		if input.Port != operator.Main {
			from += fmt.Sprintf(" (%s)", input.Port)
		}
		inputs = append(inputs, from)
	}
	return strings.Join(inputs, " and ")
}

func (n *Node) calls() (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(n.Aggregates)) {
		lines = append(lines, fmt.Sprintf("%s = %s", name, n.Aggregates[name]))
	}
	return lines
}
