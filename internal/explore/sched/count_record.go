package sched

import (
	"maps"
	"runtime"
	"slices"
	"unsafe"
	"weak"

	"github.com/atomstress/atomstress/internal/explore/findings"
)

const (
	// mostAccesses bounds a recording.
	mostAccesses = 2_500_000
	// mostSetUps bounds the collections that tell set-up's objects from the workers'.
	mostSetUps = 32
	// mostCarried bounds the workers' objects that are remembered from one run to the next.
	mostCarried = 1 << 15
	// nearby is the furthest that two addresses on one line of any size can be apart.
	nearby = 2 * findings.LineSize
)

type stack [20]uintptr

// recorder keeps the accesses of one run.
type recorder struct {
	accesses []findings.Access
	blocks   []findings.Block
	blockAt  map[uintptr]uint32
	// pinned keeps a block's address from being given to another object.
	pinned  []unsafe.Pointer
	stacks  []stack
	stackAt map[stack]uint32
	// written is a Bloom filter of the memory near a write. Other reads cannot miss, so need no stack, which is slow to take.
	written [1 << 16]uint64
	// carried holds objects that workers allocated in earlier runs, as for a pool. They are no part of set-up.
	carried map[uintptr]weak.Pointer[byte]

	// begun says that set-up is over, and stopped that the benchmark's timer is not running.
	begun, stopped, endsWhenFull bool
	// allocated says that there has been set-up since the last of so many setUps,
	// at which the process had allocated bytes in all.
	allocated bool
	setUps    int
	bytes     uint64

	// last is the latest access, with its goroutine's turn still going on if by is set.
	last struct {
		by *goroutine
		at unsafe.Pointer
	}
	// stored is memory that the latest access is about to write, and before what it held.
	stored []byte
	before [24]byte
}

// beginRun is called before a benchmark's or test's function.
func (c *counter) beginRun() {
	c.forget()
	c.stopped, c.setUps, c.head, c.turns, c.polls = false, 0, headStart, 0, 0
	clear(c.w.uncontrolled)
	runtime.GC()
	startSpans()
}

// forget makes set-up of everything so far.
func (c *counter) forget() {
	if c.accesses == nil {
		c.accesses, c.stacks = make([]findings.Access, 0, mostAccesses), []stack{{}}
		c.stackAt, c.blockAt, c.carried = map[stack]uint32{}, map[uintptr]uint32{}, map[uintptr]weak.Pointer[byte]{}
	}
	if len(c.blocks) > 0 {
		maps.DeleteFunc(c.carried, func(_ uintptr, p weak.Pointer[byte]) bool { return p.Value() == nil })
		for i, b := range c.blocks {
			if b.Late && len(c.carried) < mostCarried {
				c.carried[uintptr(b.Address)] = weak.Make((*byte)(c.pinned[i]))
			}
		}
		c.blocks, c.blockAt, c.pinned = nil, map[uintptr]uint32{}, nil
		clear(c.written[:])
	}
	c.accesses, c.stored, c.last.by, c.begun, c.allocated = c.accesses[:0], nil, nil, false, true
}

func (c *counter) full() bool { return len(c.accesses) == mostAccesses }

// noteSetUp runs the collector, after which a span's bits tell which objects were there by then.
func (c *counter) noteSetUp() {
	if c.allocated && c.setUps < mostSetUps {
		runtime.GC()
		c.allocated, c.setUps, c.bytes = false, c.setUps+1, allocatedBytes()
	}
}

func allocatedBytes() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.TotalAlloc
}

func (c *counter) records(g *goroutine) bool {
	if !c.begun || c.stopped || c.full() || c.w.over || int(g.id) > len(c.workers) || g.isTest && c.head > 0 {
		return false
	}
	me := &c.workers[g.id-1]
	return me.started && !me.outside
}

func (c *counter) record(g *goroutine, at unsafe.Pointer, size uintptr, how findings.How) {
	if c.last.by = nil; at == nil || !c.records(g) {
		return
	}
	var where uint32
	if c.nearWrite(uintptr(at), size, how&findings.Exclusive != 0) {
		where = c.stackNumber([2]uintptr{})
	}
	for done := uintptr(0); done < size && !c.full(); {
		address := uintptr(at) + done
		part := min(size-done, findings.LineSize-address%findings.LineSize)
		block, ok := c.blockOf(unsafe.Add(at, done))
		if !ok {
			return
		}
		c.accesses = append(c.accesses, findings.Access{
			Block: block, Offset: uint32(uint64(address) - c.blocks[block].Address), Stack: where,
			Processor: uint16(c.workers[g.id-1].processor), Size: uint8(part), How: how,
		})
		if done += part; part == size {
			c.last.by, c.last.at = g, at
		}
	}
}

// stackNumber returns the index of the caller's stack. On amd64 it recognises one by
// following frame pointers, which is ten times as fast as runtime.Callers. An array
// is passed in memory, just above the return address and the caller's frame pointer.
//
//go:noinline
func (c *counter) stackNumber(argument [2]uintptr) uint32 {
	type frame struct {
		caller   *frame
		returnTo uintptr
	}
	const ours = 4
	var key stack
	if runtime.GOARCH == "amd64" {
		f := (*frame)(unsafe.Add(unsafe.Pointer(&argument), -int(unsafe.Sizeof(frame{}))))
		for i := 0; f != nil && i < len(key); f, i = f.caller, i+1 {
			key[i] = f.returnTo
		}
	} else {
		runtime.Callers(ours, key[:])
	}
	if c.stackAt[key] == 0 {
		var pcs stack
		runtime.Callers(ours, pcs[:])
		c.stackAt[key], c.stacks = uint32(len(c.stacks)), append(c.stacks, pcs)
	}
	return c.stackAt[key]
}

// nearWrite notes an access, and reports whether it or an earlier one may have written near it.
func (c *counter) nearWrite(address, size uintptr, writes bool) (near bool) {
	for region := address/nearby - 1; region <= (address+size)/nearby+1; region++ {
		word, bit := &c.written[region/64%uintptr(len(c.written))], uint64(1)<<(region%64)
		if writes && region >= address/nearby && region*nearby < address+size {
			*word |= bit
		}
		near = near || *word&bit != 0
	}
	return near
}

func (c *counter) blockOf(at unsafe.Pointer) (index uint32, shareable bool) {
	block, shareable := blockAt(uintptr(at))
	if !shareable {
		return 0, false
	}
	if block.Size == tinySize && c.carried[uintptr(at)].Value() != nil {
		block.Address = uint64(uintptr(at))
	}
	index, known := c.blockAt[uintptr(block.Address)]
	if !known {
		index, block.Late = uint32(len(c.blocks)), block.Late || c.carried[uintptr(block.Address)].Value() != nil
		c.blocks, c.pinned, c.blockAt[uintptr(block.Address)] = append(c.blocks, block), append(c.pinned, at), index
	}
	return index, true
}

// takeBackRead drops the read of x++, which the processor makes as part of the write.
func (c *counter) takeBackRead(g *goroutine, at unsafe.Pointer) bool {
	last := len(c.accesses) - 1
	if c.last.by != g || c.last.at != at || c.accesses[last].How != 0 {
		return false
	}
	c.accesses = c.accesses[:last]
	return true
}

// watchStore comes between the record of a store and the store. Its size may be
// unknown, but nothing else runs before checkStore, so enough for a slice is compared.
func (c *counter) watchStore(g *goroutine, at unsafe.Pointer, size uintptr) {
	if c.last.by == g && size <= uintptr(len(c.before)) {
		c.stored = unsafe.Slice((*byte)(at), min(uintptr(len(c.before)), pageSize-uintptr(at)%pageSize))
		copy(c.before[:], c.stored)
	}
}

func (c *counter) checkStore() {
	if c.stored != nil && string(c.stored) == string(c.before[:len(c.stored)]) {
		c.accesses[len(c.accesses)-1].How |= findings.Needless
	}
	c.stored = nil
}

// The offsets of the words in a sync.RWMutex, which starts with the writers' Mutex, and in a sync.Cond.
const readerCount, readerWait, condTickets = 16, 20, 2 * unsafe.Sizeof(uintptr(0))

// operation records the words that the real form of g's operation touches. One that must wait first tries and fails.
func (c *counter) operation(g *goroutine, succeeds bool) {
	const takes = findings.Inside | findings.Exclusive
	o := &g.op
	switch o.name {
	case "Load":
		c.record(g, o.at, max(1, uintptr(o.size)), findings.Atomic)
	case "CompareAndSwap":
		c.record(g, o.at, max(1, uintptr(o.size)), findings.Atomic|findings.Exclusive)
	case "Store", "Swap", "Add", "And", "Or":
		c.record(g, o.at, max(1, uintptr(o.size)), findings.Atomic|findings.Exclusive)
		c.watchStore(g, o.at, uintptr(o.size))
	case "Lock", "TryLock", "Unlock":
		if o.name == "TryLock" && peek(o.at, 4)&1 != 0 {
			c.record(g, o.at, 4, findings.Inside)
			break
		}
		c.record(g, o.at, 4, takes)
		if _, shared := g.w.objects.of(o.at).state.(*rwState); shared && succeeds {
			c.record(g, unsafe.Add(o.at, readerCount), 4, takes)
		}
	case "RLock", "TryRLock", "RUnlock":
		c.record(g, unsafe.Add(o.at, readerCount), 4, takes)
		if o.name == "RUnlock" && stateOf[rwState](g.w.objects.of(o.at)).claimed {
			c.record(g, unsafe.Add(o.at, readerWait), 4, takes)
		}
	case "WaitGroup.Add", "WaitGroup.Done", "WaitGroup.Wait", "closes":
		c.record(g, o.at, 8, takes)
	case "Cond.Wait", "Cond.Signal", "Cond.Broadcast":
		how := takes
		if cond := (*Cond)(o.at); o.name != "Cond.Wait" && cond.woken.Load() == cond.tickets.Load() {
			how = findings.Inside
		}
		c.record(g, unsafe.Add(o.at, condTickets), 8, how)
	case "Once.Do":
		how := findings.Inside
		if !(*Once)(o.at).done.Load() {
			how = takes
		}
		c.record(g, o.at, 4, how)
	case "Pool", "len":
		c.record(g, o.at, 8, findings.Inside)
	default:
		if len(o.name) > 4 && o.name[:4] == "Map." {
			c.record(g, o.at, 8, findings.Inside)
			g.w.uncontrolled["the entries of a sync.Map"] = true
		}
	}
}

// communication records a look at each channel. Only a lone case that is not ready and need not wait takes no lock.
func (c *counter) communication(g *goroutine, hasDefault bool, cases []Case) {
	for _, one := range cases {
		how := findings.Inside | findings.Exclusive
		if length, capacity := one.buffered(); hasDefault && len(cases) == 1 && (one.sends() && length == capacity || !one.sends() && length == 0) {
			how = findings.Inside
		}
		c.record(g, one.channel(), 8, how)
	}
}

func (c *counter) recording(warmUp, operations int) *findings.Recording {
	c.checkStore()
	if strays.Load() > 0 {
		c.w.uncontrolled[strayNote] = true
	}
	r := &findings.Recording{
		Name: c.subject, Accesses: c.accesses, Blocks: c.blocks, WarmUp: warmUp, Operations: operations,
		Unseen: slices.Sorted(maps.Keys(c.w.uncontrolled)), Anchor: uint64(uintptr(unsafe.Pointer(&counting))),
	}
	for _, pcs := range c.stacks {
		r.Stacks = append(r.Stacks, place(slices.DeleteFunc(pcs[:], func(pc uintptr) bool { return pc == 0 })).frames())
	}
	return r
}
