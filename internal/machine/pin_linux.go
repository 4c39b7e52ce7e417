package machine

import (
	"fmt"
	"math/bits"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/atomstress/atomstress/internal/sys"
)

// bitmap is the kernel's set of CPUs or nodes: an array of C longs.
// unix.CPUSet would silently lose members past 1,023.
type bitmap []uint

func bitmapOf(ids []int) bitmap {
	set := make(bitmap, slices.Max(ids)/bits.UintSize+1)
	for _, id := range ids {
		set[id/bits.UintSize] |= 1 << (id % bits.UintSize)
	}
	return set
}

func (b bitmap) ids() []int {
	var ids []int
	for i, word := range b {
		for ; word != 0; word &= word - 1 {
			ids = append(ids, i*bits.UintSize+bits.TrailingZeros(word))
		}
	}
	return ids
}

func (b bitmap) bits() uintptr { return uintptr(len(b) * bits.UintSize) }

func setAffinity(cpus []int) error {
	set := bitmapOf(cpus)
	_, _, errno := unix.Syscall(unix.SYS_SCHED_SETAFFINITY, 0, set.bits()/8, uintptr(unsafe.Pointer(&set[0])))
	if errno == unix.EINVAL {
		return fmt.Errorf("it is offline or outside the cpuset (%w)", errno)
	}
	return asError(errno)
}

func affinity() ([]int, error) {
	// The kernel refuses a set smaller than its own.
	for size := 1024; ; size *= 2 {
		set := make(bitmap, size/bits.UintSize)
		_, _, errno := unix.RawSyscall(unix.SYS_SCHED_GETAFFINITY, 0, set.bits()/8, uintptr(unsafe.Pointer(&set[0])))
		if errno != unix.EINVAL || size > sys.MaxID {
			return set.ids(), asError(errno)
		}
	}
}

func current() (cpu, node int, err error) {
	var c, n uint32
	if _, _, errno := unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&c)), uintptr(unsafe.Pointer(&n)), 0); errno != 0 {
		return -1, -1, errno
	}
	return int(c), int(n), nil
}

func bind(memory []byte, nodes []int) error {
	set, policy := bitmapOf(nodes), unix.MPOL_BIND
	if len(nodes) > 1 {
		policy = unix.MPOL_INTERLEAVE
		// The kernel deals out whole huge pages. It refuses the advice if it has none.
		_ = unix.Madvise(memory, unix.MADV_NOHUGEPAGE)
	}
	// The kernel reads one bit fewer than it is told.
	_, _, errno := unix.Syscall6(unix.SYS_MBIND, uintptr(unsafe.Pointer(unsafe.SliceData(memory))), uintptr(len(memory)),
		uintptr(policy), uintptr(unsafe.Pointer(&set[0])), set.bits()+1, 0)
	return asError(errno)
}

func pageNode(page unsafe.Pointer) (int, error) {
	var node int32
	_, _, errno := unix.Syscall6(unix.SYS_GET_MEMPOLICY, uintptr(unsafe.Pointer(&node)), 0, 0, uintptr(page), unix.MPOL_F_NODE|unix.MPOL_F_ADDR, 0)
	return int(node), asError(errno)
}

func asError(errno unix.Errno) error {
	if errno == 0 {
		return nil
	}
	return errno
}
