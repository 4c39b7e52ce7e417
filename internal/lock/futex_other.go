//go:build !linux

package lock

import (
	"runtime"
	"sync/atomic"
	"time"
)

const haveFutex = false

// Whoever gets here polls. An initialised semaphore never does.
func futexWait(*atomic.Uint32, uint32) (slept bool) {
	runtime.Gosched()
	return false
}

func futexWake(*atomic.Uint32) {}

func nanosleep(d time.Duration) { time.Sleep(d) }
