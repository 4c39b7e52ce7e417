// Package lwlock is PostgreSQL's lightweight reader-writer lock, whose waiters
// sleep and yet never miss a wakeup.
//
// It has two locks. [RWMutex] is the one to use in a program: it replaces
// [sync.RWMutex], and its reads scale with the processors. [Lock] is PostgreSQL's
// own, there to be studied, and is what the rest of this page describes.
//
// # Why no wakeup is lost
//
// One 32-bit word counts a lock's holders and carries its flags. A worker that
// is refused cannot simply join the wait list and sleep: the holder might
// release in between, see no waiter, and leave for good. So the worker attempts,
// enqueues, attempts again, and only then sleeps. Enqueueing sets HAS_WAITERS in
// the very word that a release subtracts from, which puts the two in one order.
// If the last release came first, the second attempt finds the lock free and
// takes it, or finds a new holder, to whom the same argument applies. If the flag
// came first, the release sees it in the result of its own subtraction and walks
// the list. It must take the list's spin bit to do so, which the waiter held from
// before it set the flag until its node was linked. The wakeup is a post to a
// counting semaphore, so it keeps if the waiter is not yet asleep.
//
// A release skips the walk while RELEASE_OK is clear. Only a walk that takes a
// worker who wants the lock clears that flag, and every such worker sets it again
// and then either holds the lock or attempts it. So another release always
// follows, by that worker or by whoever refused it, and sees the flag set. A
// worker whose second attempt succeeded may find that a walk took it meanwhile.
// It too sets RELEASE_OK, and it consumes the post that it is owed, so that the
// waker has finished with its node before it is used again.
// Under [Config.PostgresMaster] the flag is WAKE_IN_PROGRESS, and "set" and "clear"
// change places.
//
// # Use
//
// Each goroutine has a [Worker], and works any number of [Lock] values through
// it. A release synchronizes before every later acquisition that it would have
// refused. There is no recursion, upgrade, timeout or deadlock detection, and no
// fairness: a wakeup is only leave to try again, and readers can starve a writer
// without bound.
//
// The type parameter chooses how the word's bits are set and cleared.
// [atomics.Reread] gives PostgreSQL 10, and [atomics.GCC] gives PostgreSQL 11.
// The acquiring compare-and-swap and the releasing subtraction are the same code
// under every strategy but [atomics.Spinlock]. All the workers of one lock must
// have the same strategy, version and [Config.ThreeStateDequeue].
//
// The steps are PostgreSQL's, access for access. Builds without the assembly
// (see [atomics.Assembly]) read the word again after each failed swap.
//
// # Reading it beside lwlock.c
//
// Start at acquire.go, and go on to queue.go, release.go and variable.go. The word's
// layout, the wait list's bit and spinning are in internal/lock. A function whose name
// differs from its counterpart's says which that is.
//
// Comments that start with "probe:" or "bug:" are no part of the protocol. They tell
// internal/gen how to make the copy that atomstress counts and verifies.
package lwlock
