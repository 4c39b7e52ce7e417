// Package cli is the atomstress command line.
package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/alecthomas/kong"

	"github.com/atomstress/atomstress/scenarios"
	"github.com/atomstress/atomstress/sweep"
)

// Main runs the command line and exits. The extra scenarios are offered beside
// the built-in ones, and one that has a built-in's name replaces it.
//
// A sweep runs the program again for each child process, so main must reach
// this call with the same scenarios every time, and quickly.
func Main(extra ...scenarios.Scenario) {
	sweep.ServeIfChild(extra...)
	a := &app{ctx: interruptible(), stdout: os.Stdout, stderr: os.Stderr, extra: extra}
	os.Exit(a.run(os.Args[1:]))
}

// app is what a command's Run method works with.
type app struct {
	// ctx ends when the program is interrupted or terminated.
	ctx context.Context
	// stdout takes results; stderr takes progress and warnings.
	stdout, stderr io.Writer
	extra          []scenarios.Scenario
	// simulator stands in for this computer in tests.
	simulator sweep.Simulator
}

// root is where to read this computer's sys and proc.
func (a *app) root() string {
	if a.simulator != nil {
		return a.simulator.Root()
	}
	return ""
}

func (a *app) warnf(format string, args ...any) {
	fmt.Fprintf(a.stderr, "warning: "+format+"\n", args...)
}

// commands collects each command from the file that defines it.
var commands []func() kong.Option

// register adds a struct of flags whose pointer has a Run(*app) error method.
func register[Flags any](name, help string) {
	commands = append(commands, func() kong.Option { return kong.DynamicCommand(name, help, "", new(Flags)) })
}

// run returns the exit code.
func (a *app) run(args []string) int {
	helped := false
	options := []kong.Option{
		kong.Name("atomstress"),
		kong.Description("Stress atomic operations, and the locks built on them, on many-core hardware.\n\nStart with: atomstress sweep"),
		kong.Writers(a.stdout, a.stderr),
		kong.Exit(func(int) { helped = true }),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
	}
	for _, option := range commands {
		options = append(options, option())
	}
	if len(args) == 0 || args[0] == "help" {
		args = append(args[min(1, len(args)):len(args):len(args)], "--help")
	}
	parsed, err := kong.Must(&struct{}{}, options...).Parse(args)
	if helped {
		return exitOK
	}
	if err != nil {
		fmt.Fprintf(a.stderr, "atomstress: %v\nRun atomstress --help for the commands and their flags.\n", err)
		return exitUsage
	}
	return exitCode(a.ctx, parsed.Run(a), a.stderr)
}
