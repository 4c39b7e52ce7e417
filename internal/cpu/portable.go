//go:build !(amd64 || arm64) || race

package cpu

import "sync/atomic"

// These stand in for the assembly, which asm.go documents. They differ from it
// in reading the word again after a failed swap.

func Attempt(p *uint32, unit, conflicts uint32) (added bool) {
	for !AttemptQuietly(p, unit, conflicts) {
		if old := atomic.LoadUint32(p); old&conflicts != 0 && atomic.CompareAndSwapUint32(p, old, old) {
			return false
		}
	}
	return true
}

func AttemptQuietly(p *uint32, unit, conflicts uint32) (added bool) {
	for old := atomic.LoadUint32(p); old&conflicts == 0; old = atomic.LoadUint32(p) {
		if atomic.CompareAndSwapUint32(p, old, old+unit) {
			return true
		}
	}
	return false
}

// The load after a failed swap may find old again. To return it would claim a
// success, so these try once more.

func CompareExchange32(p *uint32, old, new uint32) (seen uint32) {
	for !atomic.CompareAndSwapUint32(p, old, new) {
		if seen := atomic.LoadUint32(p); seen != old {
			return seen
		}
	}
	return old
}

func CompareExchange64(p *uint64, old, new uint64) (seen uint64) {
	for !atomic.CompareAndSwapUint64(p, old, new) {
		if seen := atomic.LoadUint64(p); seen != old {
			return seen
		}
	}
	return old
}

func Store32(p *uint32, v uint32) { atomic.StoreUint32(p, v) }
func Store64(p *uint64, v uint64) { atomic.StoreUint64(p, v) }
