// Package instrumented is a generated copy of lwlock and bufstate, with a probe at
// every shared access and with deliberate bugs that can be switched on. Counting
// slices, the explorer and half of the stress run it in their place.
//
// Each declaration that is generic in a strategy becomes one that goes through the
// worker's probe, which mimics the strategy. Locks, buffers and pools are the plain
// types. Give a worker its probe before its Init:
//
//	var w instrumented.LockWorker
//	w.Probe = new(probe.Probe)
//	w.Probe.Init("reread", names)
//	w.Init(config)
//
// The copy of [RWMutex] has bugs but no probe.
package instrumented

import "unsafe"

// As in the plain workers, the checkers need these to come first.
var _ [0]struct{} = [unsafe.Offsetof(LockWorker{}.node) + unsafe.Offsetof(BufferWorker{}.signal)]struct{}{}
