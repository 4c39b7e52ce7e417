// Package command measures programs other than this one, given as shell commands.
package command
