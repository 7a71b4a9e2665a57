package main

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kong"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (*completionCommand) Help() string {
	return `Examples:

  source <(transom completion bash)
  transom completion fish | source`
}

const bashCompletion = `_transom() {
  local word=${COMP_WORDS[COMP_CWORD]} words=
  if [ "$COMP_CWORD" -eq 1 ]; then
    words='%s --help --version'
  elif [[ $word == -* ]]; then
    case ${COMP_WORDS[1]} in
%s    esac
  fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _transom transom
`

func (c *completionCommand) Run(parsed *kong.Context) error {
	var names []string
	var cases strings.Builder
	for _, command := range parsed.Model.Children {
		var flags []string
		for _, flag := range command.Flags {
			flags = append(flags, flag.Name)
		}
		flags = append(flags, "help")
		names = append(names, command.Name)
		fmt.Fprintf(&cases, "      %s) words='--%s' ;;\n", command.Name, strings.Join(flags, " --"))
		if c.Shell == "fish" {
			fmt.Printf("complete -c transom -n __fish_use_subcommand -f -a %s\n", command.Name)
			fmt.Printf("complete -c transom -n '__fish_seen_subcommand_from %s' -l %s\n", command.Name, strings.Join(flags, " -l "))
		}
	}
	if c.Shell == "zsh" {
		fmt.Println("autoload -Uz compinit bashcompinit && compinit && bashcompinit")
	}
	if c.Shell != "fish" {
		fmt.Printf(bashCompletion, strings.Join(names, " "), &cases)
	}
	return nil
}
