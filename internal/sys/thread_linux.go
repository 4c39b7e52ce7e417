package sys

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
	"unsafe"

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

// Rouse ends any timed sleep of a Go process's threads, with the signal that its
// runtime uses itself.
func Rouse(pid int) {
	tasks, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid)) // Without it they wake in their own time.
	for _, task := range tasks {
		if thread, err := strconv.Atoi(task.Name()); err == nil {
			_ = unix.Tgkill(pid, thread, unix.SIGURG) // The thread may have ended.
		}
	}
}

func continueSignal() (set unix.Sigset_t) {
	set.Val[0] = 1 << (unix.SIGCONT - 1)
	return set
}

// HoldContinue blocks SIGCONT in the calling thread, and so in every thread of a
// process that it starts, until undo. Such a process can use [Continued].
func HoldContinue() (undo func()) {
	var before unix.Sigset_t
	if unix.PthreadSigmask(unix.SIG_BLOCK, new(continueSignal()), &before) != nil {
		return func() {}
	}
	return func() { _ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil) }
}

// Continued reports whether the process was resumed from a stop since the last
// call. The blocked signal still resumes it, and then waits here to be asked,
// where a handler would tell of it some time later.
func Continued() bool {
	const setSize = 8
	set, atOnce := continueSignal(), unix.Timespec{}
	_, _, failed := unix.RawSyscall6(unix.SYS_RT_SIGTIMEDWAIT, uintptr(unsafe.Pointer(&set)), 0, uintptr(unsafe.Pointer(&atOnce)), setSize, 0, 0)
	return failed == 0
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
