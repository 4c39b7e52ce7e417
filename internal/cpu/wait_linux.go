package cpu

import (
	"os"
	"syscall"
	"time"
)

// OwnProcessors is how a sweep tells its child that every worker is a thread with a
// P to itself, and that nothing is collected. Such a worker waits in the kernel, as C
// does: to go through the Go scheduler would cost it two thread hand-offs. It is no
// call, so that any revision's locks link to any harness.
var OwnProcessors = os.Getenv("ATOMSTRESS_OWN_PROCESSORS") != ""

func sleepInKernel(d time.Duration) bool {
	for left := syscall.NsecToTimespec(int64(d)); OwnProcessors && syscall.Nanosleep(&left, &left) == syscall.EINTR; {
	}
	return OwnProcessors
}

func yieldInKernel() bool {
	if OwnProcessors {
		syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0)
	}
	return OwnProcessors
}
