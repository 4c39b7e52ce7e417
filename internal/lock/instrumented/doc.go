// Package twin is lwlock and bufstate with a probe at every shared access: what
// counting slices, the explorer and half of the stress run in their place.
//
// Nobody writes it. Gen rewrites each declaration that is generic in a strategy
// into one that goes through the worker's probe, which mimics the strategy. Locks,
// buffers and pools are the plain types. Give a worker its probe before its Init:
//
//	var w twin.LockWorker
//	w.Probe = new(probe.Probe)
//	w.Probe.Init("reread", names)
//	w.Init(config)
//
// After a change to a protocol, run go generate here. It refuses an atomic
// operation that gen/sites.go does not name, and a test fails until it has run.
package instrumented

import "unsafe"

// As in the plain workers, the checkers need these to come first.
var _ [0]struct{} = [unsafe.Offsetof(LockWorker{}.node) + unsafe.Offsetof(BufferWorker{}.signal)]struct{}{}
