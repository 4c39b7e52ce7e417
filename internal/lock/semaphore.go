package lock

import (
	"sync/atomic"
	"time"
	"unsafe"
)

// Semaphore is a counting semaphore that anyone may post to and that only its
// owner takes from.
//
// It keeps two totals that only grow, in place of their difference. An onlooker
// who reads the same totals twice therefore knows that nothing happened between.
type Semaphore struct {
	posts, takes atomic.Uint32
	// kick wakes the owner through the Go scheduler. It is nil for a futex.
	kick chan struct{}
}

// Init empties the semaphore. With kernel set, its owner sleeps on a futex
// where the platform has one.
func (s *Semaphore) Init(kernel bool) {
	*s = Semaphore{}
	if !kernel || !haveFutex {
		s.kick = make(chan struct{}, 1)
	}
}

// Take removes one post, and sleeps until there is one.
func (s *Semaphore) Take() {
	// Take and Post each write their own total and then read the other's, so
	// at least one of them notices the other.
	takes := s.takes.Add(1)
	for {
		posts := s.posts.Load()
		switch {
		case int32(posts-takes) >= 0:
			return
		case s.kick != nil:
			<-s.kick
		default:
			futexWait(&s.posts, posts)
		}
	}
}

// Post adds one post. It never blocks.
func (s *Semaphore) Post() {
	if s.posts.Add(1) != s.takes.Load() {
		return
	}
	if s.kick == nil {
		futexWake(&s.posts)
		return
	}
	select {
	case s.kick <- struct{}{}:
	default:
	}
}

// Totals returns the number of posts made and of takes begun.
func (s *Semaphore) Totals() (posts, takes uint32) {
	return s.posts.Load(), s.takes.Load()
}

// Value returns the posts not yet taken, or -1 if the owner waits for one.
// It is exact only while no post or take is beginning.
func (s *Semaphore) Value() int {
	posts, takes := s.Totals()
	return int(int32(posts - takes))
}

// FutexWait sleeps until a [FutexWakeOne] on word, unless it no longer holds seen. It may
// return early, and reports whether it slept.
func FutexWait(word *uint32, seen uint32) bool {
	return futexWait((*atomic.Uint32)(unsafe.Pointer(word)), seen)
}

// FutexWakeOne ends one [FutexWait] on word, if there is any.
func FutexWakeOne(word *uint32) { futexWake((*atomic.Uint32)(unsafe.Pointer(word))) }

// Sleep pauses for d. With kernel set, the goroutine keeps its thread.
func Sleep(d time.Duration, kernel bool) {
	if kernel {
		nanosleep(d)
	} else {
		time.Sleep(d)
	}
}
