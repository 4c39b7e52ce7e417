package sys

import (
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	waitPrivate = 0 | 128
	wakePrivate = 1 | 128
)

// FutexWait sleeps if word still holds value. It may return for no reason. The locks
// have a wait of their own, so that the harness shares no code with what it measures.
func FutexWait(word *atomic.Uint32, value uint32) {
	// Never the raw form, which would keep the runtime from stopping the world.
	unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), waitPrivate, uintptr(value), 0, 0, 0)
}

// FutexWake wakes up to n threads that wait on word.
func FutexWake(word *atomic.Uint32, n int) {
	unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), wakePrivate, uintptr(n), 0, 0, 0)
}

// Sleep suspends the calling thread for d.
func Sleep(d time.Duration) {
	left := unix.NsecToTimespec(int64(d))
	for unix.Nanosleep(&left, &left) == unix.EINTR {
	}
}
