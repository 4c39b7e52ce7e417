//go:build !race

package lwlock

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

// Only speed depends on these.
const (
	// rwRare is the fewest reads for each write at which readers spread. On a small machine,
	// writes then delay under one read in a thousand.
	rwRare = 2048
	// Half of the slots are free, so that a reader which moves soon finds one. A slot costs each
	// write about two reads of a shared line, so 400 processors need 3,648 reads for each write.
	rwSlotsPerProc, rwReadsPerSlot = 2, 2
	// rwCreditWrites is how many writes a table may save up for, so that a chance burst does not end it.
	rwCreditWrites = 8
	// Sampling adds 1 shared write to the 64 that as many reads make.
	rwSampleOneIn = 32
	// A watch slows each call. It ends after so many writes or vain attempts to spread, which take a few
	// milliseconds at most on a busy lock. An attempt counts for several, as it follows rwRare reads.
	rwWatchedWrites, rwWritesPerAttempt, rwRest = 64, 8, 50 * time.Millisecond
	// rwSpins take about as long as a few transfers of a cache line.
	rwSpins = 8
	// rwGateTries outlasts a running reader's few accesses at the gate, which all make at once.
	rwGateTries = 16
	// A reader that finds another's mark in its slot moves one time in four: the
	// mark may be stale, and of two that do share a slot only one should go.
	rwMoveOneIn = 4
)

// rwPauseTries allows for a hold of some microseconds, and for one release by each processor.
//
//probe:replaced
func rwPauseTries() int { return 16 + runtime.NumCPU() }

// rwTable counts a spread lock's holds, in its slots and in rest.
type rwTable struct {
	slots []rwSlot
	// hurried sends readers to wait before their slots are closed, and ending to wait on mu.
	hurried, ending atomic.Bool
	_               [128 - 32]byte

	gate sync.RWMutex
	// rest has the holds that no open slot has, and rwAwaited while a writer waits.
	rest atomic.Int32
	// drained is locked, except to wake that writer.
	drained sync.Mutex
	locked  bool
	// credit is the reads that writes have not used up.
	credit int64
	_      [128 - 48]byte
}

// rwSlot fills the pair of lines that x86 processors fetch together. Its word
// has a flag, a count of holds and a count of reads. The counts wrap.
type rwSlot struct {
	word atomic.Int64
	mark atomic.Uint32
	_    [128 - 12]byte
}

const rwOpen, rwAwaited, rwHold, rwRead = 1, 1, 2, 1<<32 + 2

// newRWTable with no processors is for holds that a writer is about to wait for.
func newRWTable(procs int) *rwTable {
	t := &rwTable{slots: make([]rwSlot, max(1, rwSlotsPerProc*procs))}
	t.credit = rwCreditWrites / 2 * t.cost()
	t.ending.Store(procs == 0)
	t.drained.Lock()
	return t
}

func (t *rwTable) cost() int64 { return rwRare + rwReadsPerSlot*int64(len(t.slots)) }

// add reports whether s was open.
func (s *rwSlot) add(count int64, stack uint32) bool {
	word := s.word.Add(count)
	if s.mark.Load() != stack {
		s.markAndMove(stack)
	}
	return word&rwOpen != 0
}

// open is for a reader that keeps writers out. It drops what was added to the closed slot.
func (t *rwTable) open(count int64) {
	s, _ := t.slot()
	if word := s.word.Load(); word&rwOpen != 0 {
		s.word.Add(count)
	} else if !s.word.CompareAndSwap(word, rwOpen+count) {
		t.rest.Add(int32(count))
	}
}

// close locks the gate, and returns 0 once there is no hold. If it may not wait for that, it unlocks
// the gate and returns more. If there have been too many releases, it forgets them and returns less.
func (t *rwTable) close(wait bool) int32 {
	if t.credit < 0 {
		t.ending.Store(true)
	}
	if wait {
		t.lockGate()
	} else if !t.gate.TryLock() {
		return 1
	}
	var sum int64
	for i := range t.slots {
		if word := t.slots[i].word.Swap(0); word&rwOpen != 0 {
			sum += word - rwOpen
		}
	}
	holds := int32(sum)
	t.credit = min(t.credit+int64(uint64(sum-int64(holds))>>32), rwCreditWrites*t.cost()) - t.cost()
	if wait {
		if t.rest.Add(holds+rwAwaited) > rwAwaited {
			t.drained.Lock()
		}
		holds = -rwAwaited
	}
	if holds = t.rest.Add(holds); holds != 0 {
		t.rest.Add(-min(holds, 0))
		t.gate.Unlock()
	}
	return holds
}

func (t *rwTable) lockGate() {
	for range rwGateTries {
		if t.gate.TryLock() {
			return
		}
	}
	// Readers that the last writer woke have yet to run, and those with open slots would keep the processors from them.
	t.hurried.Store(true)
	t.gate.Lock()
	t.hurried.Store(false)
}

// rwSalts gives the goroutines that are running different slots. Go does not say which one is, so each is known
// by the 2 KiB of stack that it is on. The length is ten times a large machine, and prime, as stacks are aligned.
var rwSalts [4093]atomic.Uint32

//probe:replaced
func (t *rwTable) slot() (*rwSlot, uint32) {
	stack := uint32(uintptr(unsafe.Pointer(new(byte))) >> 11)
	hash := (stack ^ rwSalts[stack%uint32(len(rwSalts))].Load()) * 0x9E3779B1
	return &t.slots[uint64(hash)*uint64(len(t.slots))>>32], stack
}

//probe:replaced
func (s *rwSlot) markAndMove(stack uint32) {
	s.mark.Store(stack)
	if dice := rand.Uint32(); dice%rwMoveOneIn == 0 {
		rwSalts[stack%uint32(len(rwSalts))].Store(dice / rwMoveOneIn)
	}
}
