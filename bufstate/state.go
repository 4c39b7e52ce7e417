// Package bufstate is PostgreSQL's buffer manager without the pages: the state
// word of each buffer, pins, dirty flags, cleanup locks and the clock sweep.
//
// One 32-bit word holds a buffer's pin count, usage count and flags, among them
// a spin bit, the header lock. Its rule is the opposite of package lwlock's:
// while the bit is set, nobody but its holder may change the word. The holder
// edits a copy and stores it back whole, which would overwrite an atomic
// addition. Pinning and unpinning are therefore compare-and-swap loops that wait
// for the bit to clear. [Pool.Combine] gives the later design, which has neither
// that rule nor a content lock apart.
//
// The strategy governs the fetch-or that takes the header lock, so a visit to a
// resident page is the same code under every strategy but [atomics.Spinlock].
package bufstate

import (
	"fmt"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/lock"
	"github.com/atomstress/atomstress/lwlock"
)

// State is a value of a buffer's state word.
type State uint32

// The flags of a [State].
const (
	Locked           State = 1 << (22 + iota) // the header lock is held
	Dirty                                     // the page must be written
	Valid                                     // the page has been read
	TagValid                                  // the buffer is assigned to a page
	ioInProgress                              // a read or write is under way
	ioError                                   // the last one failed
	justDirtied                               // changed since the last write began
	PinCountWaiter                            // a worker waits for a cleanup lock
	checkpointNeeded                          // a write clears it
)

// MaxUsage is the highest usage count.
const MaxUsage = 5

const (
	pinUnit   State = 1
	usageUnit State = 1 << 18
	pinMask         = usageUnit - 1
	usageMask       = Locked - usageUnit
)

// Pins returns how many workers have the buffer pinned.
func (s State) Pins() int { return int(s & pinMask) }

// Usage returns how many passes of the clock the buffer will survive unpinned.
func (s State) Usage() int { return int(s & usageMask / usageUnit) }

// String decodes the word.
func (s State) String() string {
	parts := []string{fmt.Sprintf("refcount %d, usage %d", s.Pins(), s.Usage())}
	for i, name := range [...]string{"LOCKED", "DIRTY", "VALID", "TAG_VALID", "IO_IN_PROGRESS", "IO_ERROR",
		"JUST_DIRTIED", "PIN_COUNT_WAITER", "CHECKPOINT_NEEDED", "PERMANENT"} {
		if s&(Locked<<i) != 0 {
			parts = append(parts, name)
		}
	}
	return fmt.Sprintf("0x%08x (%s)", uint32(s), strings.Join(parts, ", "))
}

// Page identifies a page.
type Page uint64

// Buffer describes one slot of a [Pool], in 64 bytes.
//
//probe:shared
type Buffer struct {
	_     [0]atomic.Uint64 // aligns the word of a combined pool
	state uint32
	index int32 //probe:fixed
	// Content guards the page's bytes. Take it only while the buffer is pinned.
	// It shares a cache line with the state word, as in PostgreSQL. It is not
	// a lock in a combined pool; [Worker.Lock] serves both kinds.
	Content lwlock.Lock
	page    Page
	// A field of no size at the end of a struct would be padded.
	_  [48 - 2*unsafe.Sizeof(lwlock.Lock{})]byte
	io lwlock.Lock
}

// The word is reached by a cast, as is a worker's signal by the checkers. This
// does not compile unless each comes first.
var _ [0]struct{} = [unsafe.Offsetof(Buffer{}.state) + unsafe.Offsetof(Worker[atomics.Tuned]{}.signal)]struct{}{}

// word is &b.state without the compiler's test for nil, which is a load from the
// word: one more trip of a contended line before each step.
func (b *Buffer) word() *uint32 { return (*uint32)(unsafe.Pointer(b)) }

// content is &b.Content in the same way.
func (b *Buffer) content() *lwlock.Lock {
	return (*lwlock.Lock)(unsafe.Add(unsafe.Pointer(b), unsafe.Offsetof(b.Content)))
}

// State returns the state word as it is at this instant.
func (b *Buffer) State() State {
	if b.combined() {
		return State(atomic.LoadUint64(b.wide()))
	}
	return State(atomic.LoadUint32(&b.state))
}

func (b *Buffer) combined() bool { return atomic.LoadUint32(&b.state) == movedState }

func (b *Buffer) contentAtRest() bool {
	if b.combined() {
		return atomic.LoadUint64(b.wide())>>32 == 0 && b.list().Head == nil && b.list().Tail == nil
	}
	return b.Content.Check() == nil
}

// Page returns the page that b holds, which cannot change while b is pinned.
func (b *Buffer) Page() Page { return b.page }

// Index returns b's position in its pool, by which callers find the page's bytes.
func (b *Buffer) Index() int { return int(b.index) }

// String describes b and its locks, on the terms of [lwlock.Lock.String].
func (b *Buffer) String() string {
	var content string
	if b.combined() {
		content = lock.DescribeBufWord(atomic.LoadUint64(b.wide())) + "; waiters: " + b.list().Waiters()
	} else {
		content = b.Content.String()
	}
	return fmt.Sprintf("buffer %d: state %v, page %d; content lock: %v; I/O lock: %v", b.index, b.State(), b.page, content, &b.io)
}
