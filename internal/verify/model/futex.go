package model

import (
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/atomstress/atomstress/internal/lock/probe"
)

// futexes is the kernel's part in an instrumented world: who sleeps on which word, in
// order of arrival. The explorer and the watchdog cannot see into the real one.
type futexes struct {
	sync.Mutex
	sleepers []sleeper
}

type sleeper struct {
	actor *Actor
	word  *uint32
}

func (o *observer) Wait(site probe.Site, word *uint32, seen uint32) (slept bool) {
	a, f, at := (*Actor)(o), &o.world.futexes, unsafe.Pointer(word)
	o.Before(probe.Access{Site: site, Op: probe.Load, At: at, Old: uint64(seen)})
	f.Lock()
	now := atomic.LoadUint32(word)
	if slept = now == seen; slept {
		f.sleepers = append(f.sleepers, sleeper{a, word})
	}
	f.Unlock()
	o.After(probe.Access{Site: site, Op: probe.Load, At: at, Old: uint64(now), New: uint64(now)})
	if slept {
		o.Park(site, &a.futex)
		a.futex.Take()
		o.After(probe.Access{Site: site, Op: probe.Take, At: unsafe.Pointer(&a.futex)})
	}
	return slept
}

func (o *observer) WakeOne(site probe.Site, word *uint32) {
	f, access := &o.world.futexes, probe.Access{Site: site, Op: probe.Post, At: unsafe.Pointer(word)}
	o.Before(access)
	f.Lock()
	if i := slices.IndexFunc(f.sleepers, func(s sleeper) bool { return s.word == word }); i >= 0 {
		f.sleepers[i].actor.futex.Post()
		f.sleepers = slices.Delete(f.sleepers, i, i+1)
	}
	f.Unlock()
	o.After(access)
}
