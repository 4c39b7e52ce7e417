package testutil

import (
	"encoding/binary"
	"runtime"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Accesses returns how many instructions of f read or wrote the four bytes at
// word, as counted by a debug register. Other goroutines' accesses are left out.
// The register is [Missing] where the kernel or the machine has none to lend.
func Accesses(t testing.TB, word unsafe.Pointer, f func()) int {
	t.Helper()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var pinner runtime.Pinner // A word on the stack could move.
	pinner.Pin(word)
	defer pinner.Unpin()
	const readOrWrite = 3
	fd, err := unix.PerfEventOpen(&unix.PerfEventAttr{
		Type: unix.PERF_TYPE_BREAKPOINT, Size: uint32(unsafe.Sizeof(unix.PerfEventAttr{})),
		Bits: unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv, Bp_type: readOrWrite, Ext1: uint64(uintptr(word)), Ext2: 4,
	}, 0, -1, -1, unix.PERF_FLAG_FD_CLOEXEC)
	if err != nil {
		Missing(t, "a hardware watchpoint ("+err.Error()+")")
	}
	defer unix.Close(fd)
	f()
	var count [8]byte
	if _, err := unix.Read(fd, count[:]); err != nil {
		t.Fatal(err)
	}
	return int(binary.NativeEndian.Uint64(count[:]))
}
