package sys

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// tick is the resolution of the coarse clock, which steps once a tick.
func tick(unknown time.Duration) time.Duration {
	var step unix.Timespec
	if unix.ClockGetres(unix.CLOCK_MONOTONIC_COARSE, &step) != nil || step.Nano() < int64(100*time.Microsecond) {
		return unknown
	}
	return time.Duration(step.Nano())
}

// TimerSlack returns how late the calling thread's timers may fire, or zero if
// that is unknown.
func TimerSlack() time.Duration {
	ns, err := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0)
	if err != nil {
		return 0
	}
	return time.Duration(ns)
}

// SetTimerSlack sets it, also for the threads and processes that the calling
// thread will start. Zero does nothing.
func SetTimerSlack(d time.Duration) {
	if d > 0 {
		_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(d), 0, 0, 0) // It cannot fail where TimerSlack worked.
	}
}

// Yield offers the calling thread's CPU to any other that waits for it.
func Yield() { unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }

// Threads returns how many the process has, or zero if that is unknown.
func Threads() int {
	tasks, _ := os.ReadDir("/proc/self/task")
	return len(tasks)
}

// Freeze stops a process, or resumes it. It does nothing to one that has ended.
func Freeze(p *os.Process, frozen bool) {
	signal := unix.SIGCONT
	if frozen {
		signal = unix.SIGSTOP
	}
	_ = p.Signal(signal)
}

// Stopped reports whether a signal or a debugger has stopped a process.
func Stopped(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	state := string(stat[strings.LastIndexByte(string(stat), ')')+1:])
	return strings.HasPrefix(state, " T") || strings.HasPrefix(state, " t")
}
