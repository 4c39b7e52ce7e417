// Package probe is what the workers of package instrumented carry and the plain
// ones lack: counters, scheduling points and the switch for a deliberate bug.
//
// # Counting
//
// Give each worker a Probe of its own, in private memory, and name the locks:
//
//	names := []probe.Name{ // shared by all workers
//		probe.One("ProcArrayLock", &shared.procArray),
//		probe.Each("WAL insertion", shared.insertion[:]),
//	}
//	p.Init("reread", names) // the strategy that the timed slices run
//
// At rest, [Sum] gives the results.Counts.
//
// The assembly loops cannot count their failures, so a probe mimics them in Go,
// with the same accesses in the same order.
//
// # Checking
//
// An [Observer] is called round every shared access, and a [Mutation] breaks one
// line of the protocol.
package probe

import (
	"math/rand/v2"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/lock"
	"github.com/atomstress/atomstress/internal/strategies"
)

// Probe belongs to one worker.
type Probe struct {
	Counters
	Observer Observer
	Mutation Mutation
	// Futex, if set, stands in for the kernel's.
	Futex Futex
	// FillingMisses is how many more misses come before reads are counted. Until
	// then a hit rate would tell only how the pool was first filled.
	FillingMisses int

	recipe    strategies.Recipe
	emulated  bool
	names     []Name
	holdStart time.Duration
	holdPhase uint64
	// The worker last began to spin until these bits of this word were clear.
	spinWord *uint32
	spinBits uint32
}

// Init resets p to mimic the named strategy and to count by the given names, of
// which there may be MaxNames. Anything else is a bug in the caller, and panics.
func (p *Probe) Init(strategy string, names []Name) {
	if len(names) > MaxNames {
		panic("probe: too many lock names")
	}
	s := strategies.Named(strategy)
	*p = Probe{recipe: *s.Recipe(), emulated: s.Source == strategies.Emulation, names: names, holdPhase: rand.Uint64N(holdsPerTiming)}
}

// Observer watches one worker, on that worker's goroutine. It may block, and it
// may panic to unwind the worker.
type Observer interface {
	// Before precedes every shared access. Old and New hold its operands.
	Before(Access)
	// After follows it.
	After(Access)
	// EnterList follows the taking of a wait-list bit.
	EnterList(*lock.List)
	// Spin precedes each delay of a wait for the busy bits of word to clear. It
	// reports whether the delay should still be made.
	Spin(word *uint32, busy uint32) bool
	// Park precedes a take from s, in place of Before.
	Park(site Site, s *lock.Semaphore)
}

// Futex is [lock.FutexWait] and [lock.FutexWakeOne], for a checker that must know who sleeps.
type Futex interface {
	Wait(site Site, word *uint32, seen uint32) (slept bool)
	WakeOne(site Site, word *uint32)
}

// Access is one shared access.
type Access struct {
	Site Site
	Op   Op
	At   unsafe.Pointer
	// Old is the value found, unless Op is Store, and New the value left.
	Old, New uint64
}

func before[W atomics.Word](p *Probe, site Site, op Op, word *W, old, new W) {
	if p.Observer != nil {
		p.Observer.Before(Access{site, op, unsafe.Pointer(word), uint64(old), uint64(new)})
	}
}

func after[W atomics.Word](p *Probe, site Site, op Op, word *W, old, new W) {
	if p.Observer != nil {
		p.Observer.After(Access{site, op, unsafe.Pointer(word), uint64(old), uint64(new)})
	}
}

// Touch announces a plain access to data that some lock guards.
func (p *Probe) Touch(site Site, at unsafe.Pointer) {
	if p.Observer != nil {
		p.Observer.Before(Access{Site: site, Op: Plain, At: at})
		p.Observer.After(Access{Site: site, Op: Plain, At: at})
	}
}

// SpinOn says what the worker's next delays wait for: the busy bits of word to clear.
func (p *Probe) SpinOn(word *uint32, busy uint32) { p.spinWord, p.spinBits = word, busy }

// Spin precedes a delay, and reports whether it should still be made.
func (p *Probe) Spin() bool {
	p.Spins++
	return p.Observer == nil || p.Observer.Spin(p.spinWord, p.spinBits)
}

// Take takes from the worker's own semaphore.
func (p *Probe) Take(site Site, s *lock.Semaphore) {
	if p.Observer != nil {
		p.Observer.Park(site, s)
	}
	if s.Value() == 0 {
		p.Parks++
	}
	s.Take()
	if p.Observer != nil {
		p.Observer.After(Access{Site: site, Op: Take, At: unsafe.Pointer(s)})
	}
}

// Post posts to a semaphore.
func (p *Probe) Post(site Site, s *lock.Semaphore) {
	if p.Observer != nil {
		p.Observer.Before(Access{Site: site, Op: Post, At: unsafe.Pointer(s)})
	}
	s.Post()
	if p.Observer != nil {
		p.Observer.After(Access{Site: site, Op: Post, At: unsafe.Pointer(s)})
	}
}

// Wait counts a wait that slept as a park, and one that returned at once as a spin.
func (p *Probe) Wait(site Site, word *uint32, seen uint32) {
	if p.Futex != nil && p.Futex.Wait(site, word, seen) || p.Futex == nil && lock.FutexWait(word, seen) {
		p.Parks++
	} else {
		p.Spins++
	}
}

// WakeOne ends one Wait on word.
func (p *Probe) WakeOne(site Site, word *uint32) {
	if p.Futex != nil {
		p.Futex.WakeOne(site, word)
	} else {
		lock.FutexWakeOne(word)
	}
}

// Swap is the exchange that takes a plain spinlock, the same under every strategy.
func (p *Probe) Swap(site Site, word *uint32, v uint32) uint32 {
	before(p, site, Exchange, word, 0, v)
	old := atomic.SwapUint32(word, v)
	p.count(site, unsafe.Pointer(word), 1, 0)
	after(p, site, Exchange, word, old, v)
	return old
}
