package sched

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/atomstress/atomstress/internal/explore/findings"
)

// Plain accesses are no scheduling points. If their order mattered, two of them
// would be unordered by happens-before, and that is reported in any schedule
// that has the same order of steps.

// accessKind is zero for a plain read.
type accessKind uint8

const (
	writing accessKind = 1 << iota
	atomically
	// These are not in the program's text, but go test -race counts them as accesses.
	onChannel
	onWaitGroup
	onMap
)

func (k accessKind) String() string {
	names := map[accessKind]string{
		0: "reads", writing: "writes", atomically: "reads atomically", atomically | writing: "writes atomically",
		onChannel: "sends on the channel", onChannel | writing: "closes the channel",
		onWaitGroup: "adds to the idle WaitGroup", onWaitGroup | writing: "waits for the WaitGroup",
		onMap: "reads the map", onMap | writing: "changes the map",
	}
	return names[k]
}

// longRun is the number of plain accesses after which a goroutine takes a step,
// so that a loop with no other can be preempted and held to the time.
const longRun = 50_000

// accessed takes every plain access of rewritten code. The compiler gives the
// first byte alone for a value that has no parts.
func accessed(at unsafe.Pointer, size uintptr, kind accessKind) {
	g := scheduled()
	if g == nil {
		return
	}
	if counting != nil {
		counting.accessed(g, at, size, kind)
		return
	}
	if g.unbroken++; g.unbroken > longRun {
		Lap() // It may be honest work, however like a spin it looks.
		g.await(op{local: true}, nil)
	}
	g.access(at, size, kind)
}

// findObject returns a base of zero for memory outside the heap, and a span if that is a stack.
//
//go:linkname findObject runtime.findObject
func findObject(p, refBase, refOff uintptr) (base uintptr, span unsafe.Pointer, index uintptr)

// watch starts the checking, once there is somebody to race with.
func (w *world) watch() { w.shadow.watching = !w.over && !w.unchecked && !w.asGoTest }

func (g *goroutine) access(at unsafe.Pointer, size uintptr, kind accessKind) {
	w := g.w
	s := &w.shadow
	if !s.watching || w.over || size == 0 {
		return
	}
	address := uintptr(at)
	base, span, _ := findObject(address, 0, 0)
	switch {
	case base != 0:
		s.pin(at, base)
	case span != nil:
		return // No goroutine can reach another's stack.
	case kind&writing != 0:
		w.wroteGlobal = true
	}
	now := record{moment: g.seen[g.id], by: uint16(g.id), kind: kind}
	if w.accesses++; w.tracing {
		now.where = w.traceAccess()
	}
	for end := address + size; address < end; address = address&^7 + 8 {
		now.bytes = uint8(1<<min(end-address, 8)-1) << (address & 7)
		if earlier, races := s.add(address>>3, now, g.seen); races {
			g.raced(earlier, now)
			return
		}
	}
}

func (g *goroutine) raced(earlier, now record) {
	w := g.w
	if n := strayOperations.Load(); n != w.relayed {
		// A stray may have ordered the two.
		w.relayed = n
		w.shadow.forget()
		return
	}
	stack := here()
	if library := stack.lockingLibrary(); library != "" {
		w.uncontrolled["data races in code that package "+library+" calls, which has locks of its own"] = true
		w.shadow.forget()
		return
	}
	other := w.all[earlier.by-1]
	var stacks []findings.Stack
	if g.stopHiding(); w.tracing {
		first := w.accessesAt[earlier.where]
		stacks = slices.Concat(other.stacks(earlier.kind.String(), first.place), g.stacks(now.kind.String(), stack))
		w.insert(first, other, earlier.kind.String()+" (race)")
		g.log(now.kind.String() + " (race)")
	}
	w.fail(findings.Race, fmt.Sprintf("g%d %v and g%d %v, and nothing orders the two", other.id, earlier.kind, g.id, now.kind), stacks...)
}

// lockless holds the trees of the standard library that take no lock around a call back into the program.
var lockless = []string{
	"bufio", "bytes", "cmp", "compress", "container", "context", "encoding", "errors", "fmt", "hash", "internal", "io", "iter",
	"maps", "math", "path", "reflect", "regexp", "runtime", "slices", "sort", "strconv", "strings", "sync", "testing", "text", "time", "unicode",
}

// lockingLibrary names a package of the standard library on the stack that may
// have ordered an access by means that the scheduler cannot see.
func (p place) lockingLibrary() string {
	frames := runtime.CallersFrames(p)
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		path, standard := strings.CutPrefix(frame.File, standardSource)
		// io.Discard lends out buffers from a pool.
		if tree, _, _ := strings.Cut(path, "/"); standard && (!slices.Contains(lockless, tree) || strings.HasPrefix(frame.Function, "io.discard.")) {
			return tree
		}
	}
	return ""
}

// record is an access to some bytes of a word.
type record struct {
	// next links the records of one word, and where indexes the trace's accesses.
	next, where int32
	moment      uint32
	by          uint16
	bytes       uint8
	kind        accessKind
}

// shadow holds, for each word of memory, the accesses that a later one could race with.
type shadow struct {
	watching bool
	// cells is a hash table, in which only those of the present generation count.
	cells      []cell
	used       int
	generation uint32
	// records[0] is not used, so that zero can end a list. unused heads the list of free ones.
	records []record
	unused  int32
	// pinned keeps the collector from giving an address that has records to another object.
	pinned []unsafe.Pointer
	recent [64]uintptr
}

type cell struct {
	word       uintptr
	generation uint32
	first      int32
}

// mostWords bounds the shadow. Beyond it, old accesses are forgotten.
const mostWords = 1 << 21

func (s *shadow) reset() {
	s.watching = false
	s.forget()
}

// forget has every access so far happen before every later one.
func (s *shadow) forget() {
	if s.cells == nil {
		s.cells = make([]cell, 1<<8)
	}
	clear(s.pinned)
	s.generation++
	s.used, s.unused, s.records, s.pinned, s.recent = 0, 0, append(s.records[:0], record{}), s.pinned[:0], [64]uintptr{}
}

func (s *shadow) pin(at unsafe.Pointer, base uintptr) {
	if s.used > mostWords || len(s.pinned) > 4*mostWords {
		s.forget()
		running.w.uncontrolled["data races between accesses that are millions of others apart"] = true
	}
	if slot := &s.recent[mix(uint64(base), 0)%64]; *slot != base {
		*slot, s.pinned = base, append(s.pinned, at)
	}
}

func (s *shadow) find(word uintptr) *cell {
	for i := uint64(word) * 0x9E3779B97F4A7C15 >> 32; ; i++ {
		if c := &s.cells[i&uint64(len(s.cells)-1)]; c.generation != s.generation || c.word == word {
			return c
		}
	}
}

func (s *shadow) grow() {
	old := s.cells
	s.cells = make([]cell, 4*len(old))
	for _, c := range old {
		if c.generation == s.generation {
			*s.find(c.word) = c
		}
	}
}

// add records an access by a goroutine that has seen so much, unless it races with an earlier one.
func (s *shadow) add(word uintptr, now record, seen vector) (earlier record, races bool) {
	if 2*s.used > len(s.cells) {
		s.grow()
	}
	c := s.find(word)
	if c.generation != s.generation {
		*c = cell{word: word, generation: s.generation}
		s.used++
	}
	for link := &c.first; *link != 0; {
		r := &s.records[*link]
		ordered := int(r.by) < len(seen) && r.moment <= seen[r.by]
		switch {
		case !ordered && r.bytes&now.bytes != 0 && (r.kind|now.kind)&writing != 0 && r.kind&now.kind&atomically == 0:
			return *r, true
		case ordered && r.bytes&^now.bytes == 0 && r.kind&^now.kind&writing == 0 && now.kind&^r.kind&atomically == 0:
			// Whatever would race with that races with this.
			*link, r.next, s.unused = r.next, s.unused, *link
		default:
			link = &r.next
		}
	}
	i := s.unused
	if i == 0 {
		i, s.records = int32(len(s.records)), append(s.records, record{})
	}
	s.unused, now.next = s.records[i].next, c.first
	s.records[i], c.first = now, i
	return record{}, false
}
