//go:build !linux

package sys

import (
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

type bucket struct {
	sync.Mutex
	changed sync.Cond
}

var buckets [251]bucket

func lockBucket(word *atomic.Uint32) *bucket {
	b := &buckets[uintptr(unsafe.Pointer(word))%uintptr(len(buckets))]
	b.Lock()
	if b.changed.L == nil {
		b.changed.L = b
	}
	return b
}

// FutexWait sleeps if word still holds value. It may return for no reason.
func FutexWait(word *atomic.Uint32, value uint32) {
	b := lockBucket(word)
	defer b.Unlock()
	if word.Load() == value {
		b.changed.Wait()
	}
}

// FutexWake wakes all that wait on word, since a bucket does not tell them apart.
func FutexWake(word *atomic.Uint32, _ int) {
	b := lockBucket(word)
	defer b.Unlock()
	b.changed.Broadcast()
}

// Sleep suspends the calling goroutine for d.
func Sleep(d time.Duration) { time.Sleep(d) }
