package model

import (
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/bufstate"
	"github.com/atomstress/atomstress/internal/lock"
	"github.com/atomstress/atomstress/internal/lock/instrumented"
	"github.com/atomstress/atomstress/internal/lock/probe"
	"github.com/atomstress/atomstress/lwlock"
)

// code is one worker's way into the protocols: the timed code of a strategy, or
// the instrumented copy.
type code struct {
	locks   lockWorker
	buffers bufferWorker
	words   wordWorker
	init    func(lwlock.Config, *bufstate.Pool)
	// Each kind of worker asserts that it keeps at its start what others may touch.
	node   *lock.Node
	signal *lock.Semaphore
}

type lockWorker interface {
	Acquire(*lwlock.Lock, lwlock.Mode) bool
	ConditionalAcquire(*lwlock.Lock, lwlock.Mode) bool
	AcquireOrWait(*lwlock.Lock, lwlock.Mode) bool
	Release(*lwlock.Lock)
	ReleaseAll()
	AcquireSplit(*lwlock.Split, lwlock.Mode)
	ReleaseSplit(*lwlock.Split, lwlock.Mode)
	WaitForVar(l *lwlock.Lock, variable *uint64, old uint64) (uint64, bool)
	UpdateVar(l *lwlock.Lock, variable *uint64, value uint64)
	ReleaseClearVar(l *lwlock.Lock, variable *uint64, value uint64)
	SpinLock(*lwlock.Spinlock)
	SpinUnlock(*lwlock.Spinlock)
	Park()
}

type bufferWorker interface {
	Read(bufstate.Page) (*bufstate.Buffer, error)
	Pin(*bufstate.Buffer) bool
	PinForScan(*bufstate.Buffer) bool
	Unpin(*bufstate.Buffer)
	LockHeader(*bufstate.Buffer) bufstate.State
	UnlockHeader(*bufstate.Buffer, bufstate.State)
	LockForCleanup(*bufstate.Buffer) error
	ConditionalLockForCleanup(*bufstate.Buffer) bool
	MarkDirty(*bufstate.Buffer)
	MarkDirtyHint(*bufstate.Buffer)
	WriteOut(*bufstate.Buffer) error
	BatchClock(int)
	Lock(*bufstate.Buffer, bufstate.Mode)
	Upgrade(*bufstate.Buffer) bool
	Unlock(*bufstate.Buffer)
	UnlockAndUnpin(*bufstate.Buffer)
}

// wordWorker makes a program's own accesses.
type wordWorker interface {
	fetchOr(word *uint32, v uint32) uint32
	testAndSet(word *uint32, bit uint) bool
	and(word *uint32, v uint32)
	add(word *uint32, v uint32)
	post(probe.Site, *lock.Semaphore)
}

//strategies:each
func timedCode[S atomics.Strategy]() code {
	locks, buffers := new(lwlock.Worker[S]), new(bufstate.Worker[S])
	init := func(c lwlock.Config, pool *bufstate.Pool) {
		locks.Init(c)
		buffers.Init(pool, locks)
	}
	return code{locks, buffers, timedWords[S]{lock.SelfOf[S](locks)}, init, (*lock.Node)(unsafe.Pointer(locks)), (*lock.Semaphore)(unsafe.Pointer(buffers))}
}

type timedWords[S atomics.Strategy] struct{ self *lock.Self[S] }

func (timedWords[S]) fetchOr(word *uint32, v uint32) uint32  { return atomics.FetchOr[S](word, v) }
func (timedWords[S]) testAndSet(word *uint32, bit uint) bool { return atomics.TestAndSet[S](word, bit) }
func (timedWords[S]) and(word *uint32, v uint32)             { atomics.And[S](word, v) }
func (t timedWords[S]) add(word *uint32, v uint32)           { lock.Add(t.self, word, v) }
func (timedWords[S]) post(_ probe.Site, s *lock.Semaphore)   { s.Post() }

func instrumentedCode(p *probe.Probe) code {
	locks, buffers := new(instrumented.LockWorker), new(instrumented.BufferWorker)
	locks.Probe = p
	init := func(c lwlock.Config, pool *bufstate.Pool) {
		locks.Init(c)
		buffers.Init(pool, locks)
	}
	return code{locks, buffers, instrumentedWords{instrumented.SelfOf(locks)}, init, (*lock.Node)(unsafe.Pointer(locks)), (*lock.Semaphore)(unsafe.Pointer(buffers))}
}

type instrumentedWords struct{ *instrumented.Self }

func (t instrumentedWords) fetchOr(word *uint32, v uint32) uint32 {
	return t.Probe.Modify(probe.Data, probe.Or, probe.Whole, word, v)
}

func (t instrumentedWords) and(word *uint32, v uint32) {
	t.Probe.Modify(probe.Data, probe.And, probe.Ignored, word, v)
}

func (t instrumentedWords) testAndSet(word *uint32, bit uint) bool {
	return t.Probe.TestAndSet(probe.Data, word, bit)
}
func (t instrumentedWords) add(word *uint32, v uint32)              { instrumented.Add(probe.Data, t.Self, word, v) }
func (t instrumentedWords) post(site probe.Site, s *lock.Semaphore) { t.Probe.Post(site, s) }
