package lwlock

import (
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/lock"
)

// maxHeld is how many locks one worker may hold at once.
const maxHeld = 200

// Config is how a worker behaves. The zero value is PostgreSQL 10's protocol,
// sleeping through the Go scheduler.
type Config struct {
	// ID names the worker in [Lock.String].
	ID int
	// Kernel makes the worker sleep on a futex and in nanosleep, as a PostgreSQL
	// backend does. It suits a goroutine that is locked to its thread, and has
	// no effect outside Linux.
	Kernel bool
	// ThreeStateDequeue lets a worker leave a wait list without searching it,
	// as since PostgreSQL 16: a waker marks a node as taken before it unlocks the list.
	ThreeStateDequeue bool
	// Postgres18 is that release's protocol. It implies ThreeStateDequeue. A wakeup
	// that empties the list clears HAS_WAITERS, and a lock's variable is atomic,
	// so it must be aligned to 8 bytes. The word has that release's layout, which
	// allows 262,143 readers. All the workers of one lock must agree on it.
	Postgres18 bool
	// PostgresMaster is the development branch of early 2026. It implies Postgres18,
	// and inverts RELEASE_OK into WAKE_IN_PROGRESS. They must agree on this too.
	PostgresMaster bool
	// AddByStrategy builds additions from the strategy too, as on a platform
	// with no fetch-add instruction.
	AddByStrategy bool
	// SpinsPerDelay is how many pauses at first precede a sleep in a wait for a
	// spin bit. It adapts, and is kept between 10 and 1,000. Zero stands for 100.
	SpinsPerDelay int

	// The remaining options go beyond PostgreSQL.

	// SharedByAdd attempts a shared lock with one fetch-add, which it undoes if
	// a writer holds the lock. Until then the addition refuses other writers, and
	// counts as a reader beside that one. So the undoing is a release in full.
	SharedByAdd bool
	// QuietRefusal accepts a refusal from a load, where PostgreSQL confirms it
	// with a compare-and-swap that changes nothing. A refusal is then no barrier, and
	// the enqueue's atomic operations order the second attempt.
	QuietRefusal bool
	// SpinBeforeQueue is how many times a refused Acquire pauses and looks
	// again before it joins the wait list. Meanwhile it is owed no wakeup.
	SpinBeforeQueue int
	// WakeOnce has a release look at RELEASE_OK again once it has the wait list,
	// and wake nobody if another release got there first. In PostgreSQL both wake
	// a waiter, and a run of such pairs empties the list into a fight for the lock.
	WakeOnce bool
	// SleepOnList has a worker that loses the wait list's bit sleep on a futex
	// until the bit is released, in place of spinning. Outside Linux it yields.
	// All the workers of one lock must agree on it.
	SleepOnList bool
}

type self[S atomics.Strategy] = lock.Self[S]

// Worker is one goroutine's place on wait lists, its semaphore, and its record
// of the locks that it holds. Call [Worker.Init] first, and do not copy it.
// No other method allocates.
type Worker[S atomics.Strategy] struct {
	_    noCopy
	node lock.Node
	// Other workers write the node, so it keeps clear of the private lines.
	_ [128 - unsafe.Sizeof(lock.Node{})]byte
	self[S]
	threeState, wakeOnce      bool
	sharedByAdd, quietRefusal bool
	postgres18                bool
	conditional               bool // within ConditionalAcquire
	version                   lock.Version
	layout                    lock.Layout
	spinBeforeQueue           int
	holding                   uint
	held                      [maxHeld]heldLock
}

type heldLock struct {
	lock *Lock
	unit uint32
}

func (h heldLock) mode() Mode { return h.unit != 1 }

// Init prepares w in place, forgetting any locks that it held.
func (w *Worker[S]) Init(c Config) {
	w.node = lock.Node{ID: c.ID} //probe:guarded
	w.node.Semaphore.Init(c.Kernel)
	w.version = lock.VersionOf(c.Postgres18, c.PostgresMaster)
	w.layout, w.postgres18 = w.version.Layout(), w.version >= lock.Postgres18
	lock.InitSelf[S](&w.self, c.Kernel, c.AddByStrategy, c.SleepOnList, c.SpinsPerDelay, w.layout.Locked)
	w.threeState, w.wakeOnce = c.ThreeStateDequeue || w.postgres18, c.WakeOnce
	w.sharedByAdd, w.quietRefusal, w.spinBeforeQueue = c.SharedByAdd, c.QuietRefusal, c.SpinBeforeQueue
	w.conditional, w.holding = false, 0
}

// Holding returns how many locks w holds.
func (w *Worker[S]) Holding() int { return int(w.holding) }

// Holds reports whether w holds l, and in which mode.
func (w *Worker[S]) Holds(l *Lock) (mode Mode, held bool) {
	for _, h := range w.held[:w.holding] {
		if h.lock == l {
			return h.mode(), true
		}
	}
	return Shared, false
}

// Park takes one post from w's semaphore, and sleeps until there is one. The
// locks use the same semaphore, and give back any post that was not theirs.
// Callers should do likewise: park until their own condition holds, then
// [Worker.Unpark] themselves once for each surplus return.
//
//probe:site Sleep
func (w *Worker[S]) Park() { w.node.Semaphore.Take() }

// Unpark has w post to the semaphore of other, which may be w itself.
//
//probe:site Wake
func (w *Worker[S]) Unpark(other *Worker[S]) {
	other.node.Semaphore.Post()
}
