package lock

import (
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"github.com/atomstress/atomstress/internal/cpu"
)

const haveFutex = true

// These are the forms that work between processes, which PostgreSQL's semaphores
// use. The private ones are quicker, so more waiters fall asleep before their post.
const (
	opWait = 0
	opWake = 1
)

// futexWait may return early for any reason; the caller looks again.
func futexWait(word *atomic.Uint32, seen uint32) (slept bool) {
	if cpu.OwnProcessors {
		// C tells no runtime that it sleeps, and the telling changes who wins a contended
		// lock. The limit lets the world be stopped all the same.
		limit := syscall.Timespec{Sec: 1}
		_, _, errno := syscall.RawSyscall6(syscall.SYS_FUTEX, uintptr(unsafe.Pointer(word)), opWait, uintptr(seen), uintptr(unsafe.Pointer(&limit)), 0, 0)
		if errno != syscall.ETIMEDOUT {
			return errno != syscall.EAGAIN
		}
	}
	_, _, errno := syscall.Syscall6(syscall.SYS_FUTEX, uintptr(unsafe.Pointer(word)), opWait, uintptr(seen), 0, 0, 0)
	return errno != syscall.EAGAIN
}

func futexWake(word *atomic.Uint32) {
	// A wake never blocks, so the runtime need not be told of it.
	syscall.RawSyscall6(syscall.SYS_FUTEX, uintptr(unsafe.Pointer(word)), opWake, 1, 0, 0, 0)
}

func nanosleep(d time.Duration) {
	left := syscall.NsecToTimespec(int64(d))
	for syscall.Nanosleep(&left, &left) == syscall.EINTR {
	}
}
