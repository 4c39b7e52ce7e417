package sys

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// WatchForPause returns a function that reports whether the whole process has been
// paused since this call: by a stop signal, a debugger, a frozen cgroup or a suspend.
//
// Only the first of those sends a signal. But for each of them the kernel wakes
// every thread and puts it to sleep again. So we keep one thread that nothing else
// wakes, and count its context switches.
func WatchForPause() (paused func() bool) {
	status := sleeper()
	before, asleep := sleepsOf(status)
	// After an earlier pause, the thread may still be on its way back to sleep.
	for limit := time.Now().Add(time.Second); !asleep && time.Now().Before(limit); before, asleep = sleepsOf(status) {
		Sleep(50 * time.Microsecond)
	}
	return func() bool {
		after, stillAsleep := sleepsOf(status)
		return asleep && (!stillAsleep || after != before)
	}
}

// sleeper starts the thread, and returns its status file, or nil if there is none.
var sleeper = sync.OnceValue(func() *os.File {
	// A read from a pipe is woken by every freezer, where a futex or a timer is not.
	var pipe [2]int
	if unix.Pipe2(pipe[:], unix.O_CLOEXEC) != nil {
		return nil
	}
	opened := make(chan *os.File)
	go func() {
		runtime.LockOSThread()
		blockSignals()
		status, _ := os.Open(fmt.Sprintf("/proc/self/task/%d/status", unix.Gettid()))
		opened <- status
		for {
			unix.Read(pipe[0], make([]byte, 1))
		}
	}()
	return <-opened
})

// blockSignals keeps the standard signals from the calling thread. The real-time
// ones stay, because setuid and the like wait for every thread to handle one.
func blockSignals() {
	var standard unix.Sigset_t
	standard.Val[0] = 1<<31 - 1
	_ = unix.PthreadSigmask(unix.SIG_BLOCK, &standard, nil) // It fails only on a bad argument.
}

// sleepsOf returns how often a thread has gone to sleep, and whether it is asleep.
// A thread that we cannot see never seems to wake.
func sleepsOf(status *os.File) (count string, asleep bool) {
	buffer := make([]byte, 16<<10)
	n, _ := status.ReadAt(buffer, 0)
	text := string(buffer[:n])
	return ReadValue(text, "voluntary_ctxt_switches"), n == 0 || strings.HasPrefix(ReadValue(text, "State"), "S")
}
