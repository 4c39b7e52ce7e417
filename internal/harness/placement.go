package harness

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/results"
)

const privateSize = 16 << 10

const movedAdvice = "a CPU went offline or the cpuset changed; restore it and use --resume, or leave it out with --cpus"

// settle pins the worker and then maps its memory, so that pages are local
// by first touch even where binding is forbidden.
func (w *worker) settle() (err error) {
	c := w.pool
	var home []int
	if len(c.Pins) > 0 {
		pin := c.Pins[w.id]
		if err := machine.Pin(pin.CPU); err != nil {
			return fmt.Errorf("cannot pin worker %d to CPU %d (%w): %s", w.id, pin.CPU, err, movedAdvice)
		}
		if pin.Node >= 0 {
			home = []int{pin.Node}
		}
	}
	if w.private, err = sys.NewArena(privateSize, c.binder(home)); err != nil {
		return err
	}
	w.private.Skip(1)
	w.progress = (*atomic.Uint32)(unsafe.Pointer(&w.private.First()[0]))
	if w.id > 0 {
		return nil
	}
	// From run to run the shared state moves among enough lines to reach every
	// cache slice, and every node when pages are interleaved.
	lines := max(1024, len(c.SharedNodes)*os.Getpagesize()/sys.LineSize)
	if c.shared, err = sys.NewArena(2*lines*sys.LineSize, c.binder(c.SharedNodes)); err == nil {
		c.shared.Skip(int(c.Layout % uint64(lines)))
	}
	return err
}

func (c *pool) binder(nodes []int) func([]byte) {
	return func(memory []byte) {
		if len(nodes) == 0 {
			return
		}
		if err := machine.Bind(memory, nodes...); err != nil {
			c.unbound.CompareAndSwap(nil, &err)
		}
	}
}

// currentCPU returns -1 where the kernel will not say.
func currentCPU() int {
	cpu, _, err := machine.Current()
	if err != nil {
		return -1
	}
	return cpu
}

// confirmPins fails if the kernel moved a pinned worker, as it silently does
// when the worker's CPU goes away.
func (c *pool) confirmPins() error {
	for id, pin := range c.Pins {
		if cpu := c.workers[id].cpu; cpu >= 0 && cpu != pin.CPU {
			return fmt.Errorf("worker %d was pinned to CPU %d but ran on CPU %d: %s", id, pin.CPU, cpu, movedAdvice)
		}
	}
	return nil
}

// confirmAllowed does the same for workers that float.
func (c *pool) confirmAllowed() error {
	if len(c.Pins) > 0 {
		return nil
	}
	allowed, err := machine.Affinity()
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot confirm where the workers run: %w", err)
	}
	if want := slices.Sorted(slices.Values(c.Allowed)); !slices.Equal(allowed, want) {
		return fmt.Errorf("the workers should have CPUs %v but have %v: %s", want, allowed, movedAdvice)
	}
	return nil
}

// placement asks the kernel where the workers and their memory are. The error,
// if any, says how the memory is not known to be where it should be.
func (c *pool) placement() (results.Placement, error) {
	var found results.Placement
	var misplaced error
	nodeOf := func(page *byte, want ...int) int {
		node, err := machine.NodeOf(unsafe.Pointer(page))
		if len(want) > 0 && want[0] >= 0 {
			if err != nil {
				misplaced = fmt.Errorf("the kernel would not say where memory is (%w)", err)
			} else if !slices.Contains(want, node) {
				misplaced = fmt.Errorf("memory meant for node %v is on node %d", want, node)
			}
		}
		if err != nil {
			return -1
		}
		return node
	}
	for id, w := range c.workers {
		found.CPUs = append(found.CPUs, w.cpu)
		if len(c.Pins) > 0 {
			found.PrivateNodes = append(found.PrivateNodes, nodeOf(&w.private.First()[0], c.Pins[id].Node))
		}
	}
	for page := range slices.Chunk(c.shared.First(), os.Getpagesize()) {
		found.SharedNodes = append(found.SharedNodes, nodeOf(&page[0], c.SharedNodes...))
	}
	slices.Sort(found.SharedNodes)
	found.SharedNodes = slices.Compact(found.SharedNodes)
	// The kernel passes over a full node without a word.
	if misplaced == nil && len(found.SharedNodes) < len(c.SharedNodes) {
		misplaced = fmt.Errorf("memory meant for nodes %v is only on %v", c.SharedNodes, found.SharedNodes)
	}
	if err := c.unbound.Load(); err != nil {
		misplaced = fmt.Errorf("memory could not be bound to a node (%w), so it lies where it was first touched", *err)
	}
	if c.Elsewhere && c.shared.UsesHeap {
		misplaced = errors.New("some of the shared state is on the Go heap, as any that holds pointers must be, and --mem does not move that")
	}
	return found, misplaced
}
