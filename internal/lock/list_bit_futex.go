package lock

import (
	"github.com/atomstress/atomstress/atomics"
)

// sleepForList takes the wait list's bit as a futex mutex. The winner leaves
// Sleepers set, since it cannot know that it was the last of them. Acquisitions
// and releases move the same word, and make a wait return at once.
//
//probe:site ListContend
func sleepForList[S atomics.Strategy](s *Self[S], word *uint32) {
	contended := s.locked | Sleepers
	for {
		old := atomics.FetchOr[S](word, contended)
		if old&s.locked == 0 {
			return
		}
		FutexWait(word, old|contended) //probe:site ListSleep
	}
}

//go:noinline
//probe:site ListUnlock
func unlockAndPass[S atomics.Strategy](s *Self[S], word *uint32) {
	old := atomics.FetchAnd[S](word, ^(s.locked | Sleepers)) //probe:after $.EndHold()
	PassList[S](s, word, old)
}

// PassList follows an unlock of the wait list that replaced the value old, and
// wakes one of those who sleep for it.
//
//probe:site ListWake
func PassList[S atomics.Strategy](s *Self[S], word *uint32, old uint32) {
	if old&Sleepers != 0 {
		FutexWakeOne(word)
	}
}
