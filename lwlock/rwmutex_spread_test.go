package lwlock

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"unsafe"
)

func TestRWMutexSpreadsOnlyWhileNobodyWrites(t *testing.T) {
	if rwCountProcs() < 2 {
		t.Skip("needs two processors")
	}
	var m RWMutex
	overlap := func(reads int) {
		m.RLock()
		defer m.RUnlock()
		for range reads {
			m.RLocker().Lock()
			m.RUnlock()
		}
	}
	for range 2000 {
		if overlap(7); m.spread.Load() != nil {
			t.Fatal("it spread between frequent writes")
		}
		rwCheckAtRest(t, &m)
	}
	for range 2 {
		if overlap(10 * rwSampleOneIn * rwSlotsFor(rwProcs.Load())); m.spread.Load() == nil {
			t.Fatal("it did not spread")
		}
		rwCheckAtRest(t, &m)
	}
}

// Holds begin and end on either side of a spreading, a larger table and a change of GOMAXPROCS.
func TestRWMutexKeepsHoldsAcrossChanges(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var m RWMutex
	holds := 0
	for _, procs := range []int{1, 16, 3, 64} {
		m.RLock()
		runtime.GOMAXPROCS(procs)
		rwSpreadNow(&m, rwSlotsFor(int32(procs)))
		m.RLock()
		if holds += 2; m.TryLock() {
			t.Fatalf("a writer got in beside %d holds", holds)
		}
	}
	for ; holds > 0; holds-- {
		if m.TryLock() {
			t.Fatalf("a writer got in beside %d holds", holds)
		}
		if holds%2 == 1 {
			rwSpreadNow(&m, rwFewestSlots)
		}
		var other sync.WaitGroup
		other.Go(m.RUnlock)
		other.Wait()
	}
	rwCheckAtRest(t, &m)
}

func TestRWMutexReportsASpreadMisuseToTheNextWriter(t *testing.T) {
	var m RWMutex
	rwSpreadNow(&m, rwFewestSlots)
	m.RUnlock()
	defer func() {
		if got := fmt.Sprint(recover()); !strings.Contains(got, "earlier RUnlock") {
			t.Errorf("panic %q", got)
		}
	}()
	m.Lock()
	defer m.Unlock()
}

// rwLines models the processors' caches. It finds what a call wrote by comparing
// memory before and after, so it takes nothing on trust from the lock.
type rwLines struct {
	m *RWMutex
	// writer is the last to write each line.
	writer map[uintptr]int
	// shared counts the writes to a line that another wrote last, or that all read.
	shared int
	counts [rwMostSlots]int64
	owners [rwMostSlots]uint32
}

// watch leaves out the slots unless closely is set. The call is at the same depth of stack either way.
func (l *rwLines) watch(cpu int, closely bool, call func()) {
	state, table := l.m.state.Load(), l.m.spread.Load()
	var slots []rwSlot
	if table != nil && closely {
		slots = table.slots
	}
	counts, owners := &l.counts, &l.owners
	for i := range slots {
		counts[i], owners[i] = slots[i].word.Load(), rwAssignments.owner[i].Load()
	}
	call()
	if l.m.state.Load() != state {
		l.shared++
	}
	for i := range slots {
		if line := uintptr(unsafe.Pointer(&slots[i].word)) / 128; slots[i].word.Load() != counts[i] {
			if last, written := l.writer[line]; written && last != cpu {
				l.shared++
			}
			l.writer[line] = cpu
		}
		if rwAssignments.owner[i].Load() != owners[i] {
			l.shared += 2 // A move writes slotOf as well.
		}
	}
}

// The goroutines run in strict rotation, so every line that two of them use changes
// hands at each call, as it would if each had a processor. This is a count, not a timing.
func TestRWMutexSharedLineWritesAt400CPUs(t *testing.T) {
	if rwRace {
		t.Skip("the race build has few slots, unpadded")
	}
	const cpus = 400
	m := new(RWMutex)
	lines := rwLines{m: m, writer: map[uintptr]int{}}
	starts, done := make([]chan bool, cpus), make(chan struct{})
	for cpu := range starts {
		starts[cpu] = make(chan bool)
		defer close(starts[cpu])
		go func() {
			for watched := range starts[cpu] {
				for _, call := range []func(){m.RLock, m.RUnlock} {
					lines.watch(cpu, watched, call)
				}
				done <- struct{}{}
			}
		}()
	}
	perRead := func(rounds int, watched bool) float64 {
		lines.shared = 0
		for range rounds {
			for _, start := range starts {
				start <- watched
				<-done
			}
		}
		return float64(lines.shared) / float64(rounds*cpus)
	}
	before := perRead(2, true)
	rwSpreadNow(m, rwSlotsFor(cpus))
	perRead(600, false)
	perRead(1, true)
	after := perRead(20, true)
	t.Logf("writes to a shared line for each read, with %d readers: %.3f before spreading, %.3f after", cpus, before, after)
	if before != 2 || after > 0.1 {
		t.Error("want 2 before, and at most 0.1 after")
	}
}
