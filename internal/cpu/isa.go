package cpu

import "golang.org/x/sys/cpu"

// LSE reports whether this is an arm64 processor with single-instruction
// atomics. Without them the assembly uses load- and store-exclusive.
// GODEBUG=cpu.atomics=off turns it off, here and in the Go runtime alike.
var LSE = cpu.ARM64.HasATOMICS

// MaxPauses bounds the pauses between two tries of the backoff strategy.
const MaxPauses = 64
