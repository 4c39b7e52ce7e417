package bufstate

import (
	"cmp"
	"fmt"
	"strings"
	"unsafe"

	"github.com/atomstress/atomstress/internal/lock"
	"github.com/atomstress/atomstress/lwlock"
)

// partitionCount is the number of locks that share the map from pages to buffers.
const partitionCount = 128

// Storage moves the bytes of b.Page() to and from wherever the caller keeps
// buffer b.Index(). Workers call it concurrently, but never for the same buffer.
type Storage interface {
	ReadPage(b *Buffer) error
	WritePage(b *Buffer) error
}

// Pool is a fixed set of buffers, the map from pages to them, and the clock
// that picks which to reuse. It must not be copied.
//
//probe:shared
type Pool struct {
	// The compiler tests a pointer for nil by loading its first byte, so that
	// must be on a line that nobody writes.
	_ [128]byte

	partitions [partitionCount]struct {
		lock lwlock.Lock
		_    [128 - unsafe.Sizeof(lwlock.Lock{})]byte
	}
	// The clock's words share a line, as in PostgreSQL.
	clockLock                           lwlock.Spinlock
	hand, allocations, passes, nextFree uint32
	_                                   [128 - 20]byte

	buffers  []Buffer
	table    []Slot
	storage  Storage //probe:fixed
	combined bool    //probe:fixed
}

// Slot is a unit of storage for a pool's map.
//
//probe:shared
type Slot struct {
	// Slot i heads bucket i and is also buffer i's entry, so a lookup reads no
	// Buffer, whose line is busy. Links are an index plus one.
	head, next int32
	page       Page
	// waiter is whom to signal for buffer i's cleanup lock. Its header lock guards
	// this, but has no space for it.
	waiter *lock.Semaphore
}

// TableLen returns the number of slots that a pool of n buffers needs.
func TableLen(n int) int { return (n + partitionCount - 1) / partitionCount * partitionCount }

// NewPool returns a pool of n empty buffers. See [Pool.Init].
func NewPool(n int, storage Storage) *Pool {
	p := new(Pool)
	p.Init(make([]Buffer, n), make([]Slot, TableLen(n)), 0, storage)
	return p
}

// Init builds a pool in the caller's memory, all of which, p included, must be
// zero. For i below resident, buffers[i] starts with page i, valid and used once.
// With a nil storage, reads and writes take no time and always succeed.
//
// It panics if there are no buffers or fewer than resident, or if the table's
// length is not [TableLen].
func (p *Pool) Init(buffers []Buffer, table []Slot, resident int, storage Storage) {
	if len(buffers) == 0 || len(table) != TableLen(len(buffers)) || resident < 0 || resident > len(buffers) {
		panic(fmt.Sprintf("bufstate: cannot build a pool of %d buffers, %d slots and %d resident pages", len(buffers), len(table), resident))
	}
	p.buffers, p.table, p.storage, p.nextFree = buffers, table, storage, uint32(resident)
	for i := range buffers {
		b := &buffers[i]
		b.index = int32(i)
		if i < resident {
			b.state, b.page = uint32(Valid|TagValid|usageUnit), Page(i)
			p.insert(b)
		}
	}
}

// Buffers returns the pool's buffers.
func (p *Pool) Buffers() []Buffer { return p.buffers }

// Check returns an error unless p is as it must be when no worker has a pin or
// is inside a call: nothing pinned or locked, and the map true to the buffers.
func (p *Pool) Check() error {
	for i := range p.partitions {
		if err := p.partitions[i].lock.Check(); err != nil {
			return fmt.Errorf("mapping partition %d: %w", i, err)
		}
	}
	for i := range p.buffers {
		b := &p.buffers[i]
		state := b.State()
		if state&(pinMask|Locked|ioInProgress|PinCountWaiter) != 0 || state.Usage() > MaxUsage || !b.contentAtRest() || b.io.Check() != nil {
			return fmt.Errorf("not at rest: %v", b)
		}
		if state&TagValid != 0 && p.lookup(b.page) != b {
			return fmt.Errorf("the map does not lead to %v", b)
		}
	}
	return nil
}

// String describes the partitions and buffers that are not at rest, on the
// terms of [lwlock.Lock.String].
func (p *Pool) String() string {
	const shown = 16
	var busy []string
	for i := range p.partitions {
		if l := &p.partitions[i].lock; l.Check() != nil {
			busy = append(busy, fmt.Sprintf("mapping partition %d: %v", i, l))
		}
	}
	for i := range p.buffers {
		if b := &p.buffers[i]; b.State()&(pinMask|Locked) != 0 || !b.contentAtRest() {
			busy = append(busy, b.String())
		}
	}
	if len(busy) > shown {
		busy = append(busy[:shown], fmt.Sprintf("and %d more", len(busy)-shown))
	}
	return cmp.Or(strings.Join(busy, "\n"), "no partition or buffer is in use")
}

// bucket scales a Fibonacci hash to the table, which needs no division.
func (p *Pool) bucket(page Page) int {
	return int(uint64(page) * 0x9E3779B97F4A7C15 >> 32 * uint64(len(p.table)) >> 32)
}

func (p *Pool) partition(page Page) int { return p.bucket(page) % partitionCount }

func (p *Pool) lookup(page Page) *Buffer {
	for link := p.table[p.bucket(page)].head; link != 0; link = p.table[link-1].next {
		if p.table[link-1].page == page {
			return &p.buffers[link-1]
		}
	}
	return nil
}

func (p *Pool) insert(b *Buffer) {
	head, entry := &p.table[p.bucket(b.page)].head, &p.table[b.index]
	entry.page, entry.next, *head = b.page, *head, b.index+1
}

func (p *Pool) remove(b *Buffer, page Page) {
	link := &p.table[p.bucket(page)].head
	for *link != b.index+1 {
		link = &p.table[*link-1].next
	}
	*link = p.table[b.index].next
}
