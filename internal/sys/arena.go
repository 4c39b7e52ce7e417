package sys

import (
	"errors"
	"fmt"
	"unsafe"
)

// LineSize is the distance that keeps two values off each other's cache lines.
// x86 fetches 64-byte lines in pairs, and some Arm and POWER lines are 128 bytes.
const LineSize = 128

// ErrArenaFull is what a failure to get memory wraps.
var ErrArenaFull = errors.New("out of memory")

// Arena hands out memory at addresses, and on nodes, that the harness chooses. It is
// a bump allocator for one goroutine at a time. It has tenants, which
// use the same addresses, one at a time: each finds its blocks as it left them.
type Arena struct {
	// UsesHeap reports that some tenant keeps state on the Go heap instead.
	UsesHeap bool

	place  func([]byte)
	chunks [][]byte
	// skip is how far into the first chunk every tenant starts.
	skip    int
	tenants []*tenant
	*tenant
}

type tenant struct {
	blocks [][]byte
	// away holds the blocks' content while another tenant is in.
	away []byte
	// The next allocation starts at chunks[current][used].
	current, used int
}

// NewArena returns an arena with size bytes in memory. It passes each new mapping
// to place before touching it.
func NewArena(size int, place func([]byte)) (*Arena, error) {
	a := &Arena{place: place}
	a.Admit(0)
	return a, a.grow(size)
}

// Skip has every tenant's blocks start so many lines in. It comes before any Alloc.
func (a *Arena) Skip(lines int) { a.skip, a.used = lines*LineSize, lines*LineSize }

func (a *Arena) grow(size int) error {
	chunk, err := mapping(size)
	if err != nil {
		return fmt.Errorf("%w: cannot map %d bytes: %w", ErrArenaFull, size, err)
	}
	a.place(chunk)
	clear(chunk) // Faults the pages in now, not during a slice.
	a.chunks = append(a.chunks, chunk)
	return nil
}

// Admit hands the memory to a tenant. They are numbered from zero.
func (a *Arena) Admit(number int) {
	for len(a.tenants) <= number {
		a.tenants = append(a.tenants, &tenant{used: a.skip})
	}
	leaving, coming := a.tenant, a.tenants[number]
	if a.tenant = coming; leaving == nil || leaving == coming {
		return
	}
	leaving.away = leaving.away[:0]
	for _, block := range leaving.blocks {
		leaving.away = append(leaving.away, block...)
	}
	saved := coming.away
	for _, block := range coming.blocks {
		saved = saved[copy(block, saved):]
	}
}

// Alloc returns size zero bytes on lines of their own. Like the Go allocator,
// it panics when memory runs out.
func (a *Arena) Alloc(size int) unsafe.Pointer {
	size = (max(size, 1) + LineSize - 1) / LineSize * LineSize
	shift := a.used % (64 * LineSize) // Keeps addresses changing in later chunks too.
	for a.used+size > len(a.chunks[a.current]) {
		if a.current+1 == len(a.chunks) {
			if err := a.grow(max(size+64*LineSize, len(a.chunks[a.current]))); err != nil {
				panic(err)
			}
		}
		a.current, a.used = a.current+1, shift
	}
	block := a.chunks[a.current][a.used : a.used+size]
	a.used += size
	clear(block)
	a.blocks = append(a.blocks, block)
	return unsafe.Pointer(&block[0])
}

// First returns the memory that the arena started with.
func (a *Arena) First() []byte { return a.chunks[0] }
