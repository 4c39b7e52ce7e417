// Package command measures programs other than this one, given as shell commands.
//
// A [Request] makes them variants of a scenario. An [Invocation] is one variant's
// set-up, command and tear-down. Each invocation has a supervisor: a copy of this
// program that times the command, reads its figure from its output, and ends
// every process that it started, even if the sweep has been killed.
package command
