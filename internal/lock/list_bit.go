package lock

import "github.com/atomstress/atomstress/atomics"

// LockList is LWLockWaitListLock. It takes the spin bit that guards the wait list
// of the lock whose state is word. Others go on acquiring and releasing meanwhile,
// so its holder too may change the word only atomically.
//
//go:nosplit
//go:noinline
//probe:site ListLock
func LockList[S atomics.Strategy](s *Self[S], word *uint32) {
	//probe:after $.BeginHold(word)
	for atomics.TestAndSet[S](word, uint(s.lockedBit)) {
		if s.sleepOnList {
			sleepForList[S](s, word)
			break
		}
		WaitClear[S](s, word, s.locked, s.locked)
	}
}

// UnlockList is LWLockWaitListUnlock.
//
//go:nosplit
//go:noinline
//probe:site ListUnlock
func UnlockList[S atomics.Strategy](s *Self[S], word *uint32) {
	if s.sleepOnList {
		unlockAndPass[S](s, word)
	} else {
		//bug:ListUnlockNotAtomic instead atomics.Store[S](word, atomic.LoadUint32(word)&^s.locked)
		atomics.And[S](word, ^s.locked) //probe:after $.EndHold()
	}
}
