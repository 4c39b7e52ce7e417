package torture

import (
	"runtime"
	"syscall"
	"unsafe"
)

// moveThread moves the caller to the nth of the CPUs that it may use, and leaves it free
// to move again. A busy kernel can otherwise keep two threads on one CPU for minutes,
// since that balances its load as well as any other way. It does nothing if it fails.
func moveThread(n int) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	const wordBits = int(8 * unsafe.Sizeof(uintptr(0)))
	type mask [8192 / wordBits]uintptr
	affinity := func(call uintptr, m *mask) bool {
		_, _, errno := syscall.RawSyscall(call, 0, unsafe.Sizeof(*m), uintptr(unsafe.Pointer(m)))
		return errno == 0
	}
	var allowed, one mask
	if !affinity(syscall.SYS_SCHED_GETAFFINITY, &allowed) {
		return
	}
	var cpus []int
	for cpu := range len(allowed) * wordBits {
		if allowed[cpu/wordBits]>>(cpu%wordBits)&1 != 0 {
			cpus = append(cpus, cpu)
		}
	}
	cpu := cpus[n%len(cpus)]
	one[cpu/wordBits] = 1 << (cpu % wordBits)
	if len(cpus) > 1 && affinity(syscall.SYS_SCHED_SETAFFINITY, &one) {
		affinity(syscall.SYS_SCHED_SETAFFINITY, &allowed)
	}
}
