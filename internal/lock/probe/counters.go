package probe

import (
	"time"
	"unsafe"

	"github.com/atomstress/atomstress/internal/lock"
)

// MaxNames is how many names a probe can count by.
const MaxNames = 16

// Name labels every lock within a span of memory. The first match counts.
type Name struct {
	text       string
	start, end uintptr
}

// One names the locks inside *object, which must not be on a goroutine's stack.
func One[T any](name string, object *T) Name { return Each(name, unsafe.Slice(object, 1)) }

// Each gives one name to the locks inside all the objects.
func Each[T any](name string, objects []T) Name {
	start := uintptr(unsafe.Pointer(unsafe.SliceData(objects)))
	return Name{name, start, start + uintptr(len(objects))*unsafe.Sizeof(objects[0])}
}

// Tries counts atomic operations and the compare-and-swaps that failed in them.
type Tries struct{ Calls, Failed uint64 }

// timedHolds counts holds and their time, which includes about one reading of the clock each.
type timedHolds struct {
	count uint64
	took  time.Duration
}

func (h *timedHolds) add(more timedHolds) {
	h.count += more.count
	h.took += more.took
}

// Counters is what one worker has done. Read it only while the worker rests.
type Counters struct {
	Sites     [SiteCount]Tries
	locks     [lockSlots]Tries
	ListHolds uint64
	// A sample of the ListHolds is timed, and so is the first, in case the sample is empty.
	sampledHolds, firstHolds timedHolds
	// ListLengths sums the length of the list just after each of Enqueues.
	Enqueues, ListLengths uint64
	// Parks counts the takes from a semaphore that found it empty.
	Spins, SpinSleeps, Parks uint64
	// EmptyWakeups found nobody to wake; CleanupWaits slept for a pin count.
	EmptyWakeups, CleanupWaits uint64
	// PageHits and PageMisses count the reads that follow a probe's FillingMisses.
	PageHits, PageMisses uint64
}

// ReadPage counts a lookup in a buffer pool.
func (p *Probe) ReadPage(hit bool) {
	switch {
	case p.FillingMisses > 0 && !hit:
		p.FillingMisses--
	case p.FillingMisses > 0:
	case hit:
		p.PageHits++
	default:
		p.PageMisses++
	}
}

// Words that need no Name follow the named ones.
const (
	bufferSlot = MaxNames + iota
	clockSlot
	otherSlot
	lockSlots
)

// Locks yields the worker's operations by the name of what they touched.
func (p *Probe) Locks(yield func(string, Tries) bool) {
	names := [lockSlots]string{bufferSlot: "buffer state", clockSlot: "clock sweep", otherSlot: "other"}
	for i, name := range p.names {
		names[i] = name.text
	}
	for i, tries := range p.locks {
		if tries != (Tries{}) && !yield(names[i], tries) {
			return
		}
	}
}

func (p *Probe) count(site Site, word unsafe.Pointer, calls, failed uint64) {
	for _, tries := range [...]*Tries{&p.Sites[site], &p.locks[p.slotOf(site, word)]} {
		tries.Calls += calls
		tries.Failed += failed
	}
}

func (p *Probe) slotOf(site Site, word unsafe.Pointer) int {
	switch site.Target() {
	case BufferWord:
		return bufferSlot
	case ClockWord:
		return clockSlot
	}
	at := uintptr(word)
	for i := range p.names {
		if name := &p.names[i]; name.start <= at && at < name.end {
			return i
		}
	}
	return otherSlot
}

// Enqueued notes that the worker has joined l's wait list, which it still holds.
func (p *Probe) Enqueued(l *lock.List) {
	l.Length++
	p.Enqueues++
	p.ListLengths += uint64(l.Length)
}

// Reading the clock lengthens a hold, so only some are timed. The period is
// prime so as not to fall into step with a workload's cycle of holds. Each
// worker starts at its own point in it: among hundreds, each may make only a few
// holds, and its first is nearly always an enqueue, which is the shortest kind.
const holdsPerTiming = 7

func (p *Probe) holdIsSampled() bool { return p.ListHolds%holdsPerTiming == p.holdPhase }

var epoch = time.Now()

// BeginHold notes that the worker has taken the wait-list bit of a word.
func (p *Probe) BeginHold(word *uint32) {
	if p.Observer != nil {
		p.Observer.EnterList((*lock.List)(unsafe.Pointer(word)))
	}
	if p.ListHolds++; p.ListHolds == 1 || p.holdIsSampled() {
		p.holdStart = time.Since(epoch)
	}
}

// EndHold notes that it has let go.
func (p *Probe) EndHold() {
	if p.ListHolds > 1 && !p.holdIsSampled() {
		return
	}
	hold := timedHolds{1, time.Since(epoch) - p.holdStart}
	if p.ListHolds == 1 {
		p.firstHolds = hold
	}
	if p.holdIsSampled() {
		p.sampledHolds.add(hold)
	}
}
