// Package disasm disassembles the running program, to find what each strategy's
// operations really are. A benchmark of the hoisted loop is worthless if the
// binary runs something else.
package disasm
