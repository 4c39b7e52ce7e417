package machine

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/atomstress/atomstress/internal/sys"
)

// Pin confines the calling thread to cpus, all of which must be online and in
// the cpuset. Call [runtime.LockOSThread] first, and let the goroutine end
// while locked, so that no other goroutine inherits the thread.
//
// Outside Linux this and the other calls to the kernel give [errors.ErrUnsupported].
func Pin(cpus ...int) error {
	if err := inRange("CPU", cpus); err != nil {
		return err
	}
	if err := setAffinity(cpus); err != nil {
		return fmt.Errorf("cannot pin to CPU %s: %w", sys.FormatList(cpus), err)
	}
	// The kernel drops unusable CPUs silently as long as one is left.
	got, err := Affinity()
	if err == nil && slices.ContainsFunc(cpus, func(cpu int) bool { return !has(got, cpu) }) {
		return fmt.Errorf("cannot pin to CPU %s: only %s is online and in the cpuset", sys.FormatList(cpus), sys.FormatList(got))
	}
	return err
}

// Affinity returns the CPUs on which the calling thread may run, in ascending order.
func Affinity() ([]int, error) { return affinity() }

// Current asks the kernel where the calling thread is running.
func Current() (cpu, node int, err error) { return current() }

// Bind places memory on one node, or deals its pages to several, as they are first
// touched. It moves nothing: to prepare for that, the kernel would visit every CPU
// under one lock. The memory must start on a page boundary, as that from mmap
// does. A container may forbid the call.
func Bind(memory []byte, nodes ...int) error {
	if err := inRange("node", nodes); err != nil {
		return err
	}
	if err := bind(memory, nodes); err != nil {
		return fmt.Errorf("cannot bind memory to node %s: %w", sys.FormatList(nodes), err)
	}
	return nil
}

// NodeOf asks the kernel which node holds the page at an address. Write to the
// page first: until then it is the kernel's shared page of zeros.
func NodeOf(page unsafe.Pointer) (int, error) {
	node, err := pageNode(page)
	if err != nil {
		return -1, fmt.Errorf("cannot ask for a page's node: %w", err)
	}
	return node, nil
}

func inRange(what string, ids []int) error {
	if len(ids) == 0 || slices.Min(ids) < 0 || slices.Max(ids) > sys.MaxID {
		return fmt.Errorf("need at least one %s, each from 0 to %d, not %v", what, sys.MaxID, ids)
	}
	return nil
}
