package cli

import (
	"time"

	"github.com/atomstress/atomstress/internal/command"
)

// commandFlags is a [command.Request] as flags.
type commandFlags struct {
	Command  []string `sep:"none" placeholder:"NAME=COMMAND" help:"Measure a shell command as the variant NAME. {workers}, {cpus} and each parameter of --set are filled in. A stored result needs its commands given again."`
	Rate     string   `placeholder:"REGEXP" help:"Read the rate from the first group of the last match in a command's output (default: count runs a second)."`
	Duration string   `placeholder:"REGEXP" help:"Read a time in the same way, such as 12.5 ms or 1:02.5. Less is better."`
	Decimal  string   `placeholder:".|," help:"The decimal mark in that output, where a number such as 1,234 leaves it open."`
	Setup    []string `sep:"none" placeholder:"NAME=COMMAND" help:"Run this, untimed, each time before NAME's command, as to start a server."`
	Teardown []string `sep:"none" placeholder:"NAME=COMMAND" help:"Run this each time after it, even on a failure or Ctrl-C."`
	Unit     string   `placeholder:"PLURAL" help:"What the rate counts, such as transactions."`

	Limit time.Duration `kong:"-"`
}

func (f commandFlags) request() command.Request { return command.Request(f) }
