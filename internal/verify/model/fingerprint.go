package model

import (
	"hash/maphash"
	"unsafe"

	"github.com/atomstress/atomstress/internal/lock"
	"github.com/atomstress/atomstress/internal/lock/probe"
)

// mix adds values to a running hash, with the SplitMix64 finaliser.
func mix(hash uint64, values ...uint64) uint64 {
	for _, v := range values {
		x := hash*0x9E3779B97F4A7C15 + v + 1
		x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
		x = (x ^ x>>27) * 0x94D049BB133111EB
		hash = x ^ x>>31
	}
	return hash
}

var seed = maphash.MakeSeed()

func hashMemory[T any](objects []T) uint64 {
	return maphash.Bytes(seed, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(objects))), len(objects)*int(unsafe.Sizeof(objects[0]))))
}

func hashObject[T any](object *T) uint64 { return hashMemory(unsafe.Slice(object, 1)) }

func address[T any](p *T) uint64 { return uint64(uintptr(unsafe.Pointer(p))) }

// hash covers all shared memory. No worker may be running.
func (w *World) hash() uint64 {
	hash := hashObject(&w.shared)
	if w.pool != nil {
		hash = mix(hash, hashObject(w.pool), hashMemory(w.buffers), hashMemory(w.table), hashMemory(w.storage.frames), hashMemory(w.storage.disk))
	}
	for _, a := range w.Actors {
		if n := a.node; n.Waiting != lock.NotWaiting {
			hash = mix(hash, address(n.Next), address(n.Prev), uint64(n.Waiting), uint64(n.Want))
		}
		hash = mix(hash, uint64(a.node.Semaphore.Value()), uint64(a.signal.Value()), uint64(a.futex.Value()))
	}
	for _, s := range w.futexes.sleepers {
		hash = mix(hash, uint64(s.actor.id), address(s.word))
	}
	return hash
}

// readable hashes what a worker can learn from the plain access that it is making.
func (w *World) readable(a probe.Access) (hash uint64) {
	switch a.Site {
	case probe.ListEdit:
		for n := range (*lock.List)(a.At).Nodes(w.Workers) {
			hash = mix(hash, uint64(n.ID), uint64(n.Want))
		}
	case probe.Variable, probe.HeaderField:
		hash = hashObject((*[8]byte)(a.At))
	case probe.Mapping:
		hash = hashMemory(w.table)
	}
	return hash
}

// The points in a call at which a worker is outside the protocols.
const (
	between = iota
	acquired
	pinned
	released
	unpinning
	holding // plus the number of the lock
	phases  = holding + Locks
)

func (a *Actor) mark(phase int) {
	if a.world.ClockBatch > 1 {
		return // What is left of its batch outlives a call.
	}
	a.pacer.Mark(mix(uint64(phase), uint64(a.calls), a.writes[0], a.writes[1], a.splitWrites, a.spun, a.changes, uint64(a.added)))
}
