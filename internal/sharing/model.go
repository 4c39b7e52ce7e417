package sharing

import (
	"cmp"
	"maps"
	"slices"

	"github.com/atomstress/atomstress/internal/explore/findings"
)

const lineSize = findings.LineSize

// object is an allocation or a package-level variable.
type object struct {
	// address is where the model has it, which is not always where it was.
	address, size, header uint64
	static                bool
	name                  string
}

// cell is an address at which some access starts. Two accesses overlap only if both cover one.
type cell struct {
	address uint64
	object  int32
}

// event is the part of an access that falls on one cell.
type event struct {
	cell, site int32
	worker     uint16
	size       uint8
	how        findings.How
	// continues says that it is of the same access as the event before.
	continues bool
}

func (e event) writes() bool { return e.how&findings.Exclusive != 0 }

// model is a recording, made ready to be replayed under different layouts.
type model struct {
	recording *findings.Recording
	source    *source
	workers   int
	objects   []object
	// cells is in order of address.
	cells  []cell
	sites  []location
	events []event
	// counted is the index of the first event after the warm-up.
	counted int
	// order is room for replay.
	order []int32
}

func newModel(r *findings.Recording, workers int, names *source) *model {
	m := &model{recording: r, source: names, workers: workers}
	siteOf, known := make([]int32, len(r.Stacks)), map[location]int32{}
	for i, frames := range r.Stacks {
		at := names.locate(frames)
		if _, ok := known[at]; !ok {
			known[at], m.sites = int32(len(m.sites)), append(m.sites, at)
		}
		siteOf[i] = known[at]
	}
	cellAt := m.placeCells()
	m.events = make([]event, 0, len(r.Accesses))
	for i, a := range r.Accesses {
		first := cellAt[spot{a.Block, a.Offset}]
		end := m.cells[first].address + uint64(a.Size)
		for c := first; int(c) < len(m.cells) && m.cells[c].address < end; c++ {
			m.events = append(m.events, event{c, siteOf[a.Stack], a.Processor, a.Size, a.How, c != first})
		}
		if i < r.WarmUp {
			m.counted = len(m.events)
		}
	}
	m.dropQuiet()
	m.order = make([]int32, len(m.events))
	return m
}

// dropQuiet drops the events that can miss under no layout: those of each stretch of
// memory, two lines from any other, that nobody writes or that only one worker uses.
func (m *model) dropQuiet() {
	stretchOf := make([]int, len(m.cells))
	for i := 1; i < len(m.cells); i++ {
		if stretchOf[i] = i; m.cells[i].address-m.cells[i-1].address < 2*lineSize {
			stretchOf[i] = stretchOf[i-1]
		}
	}
	users, written := make([]workerSet, len(m.cells)), make([]bool, len(m.cells))
	for _, e := range m.events {
		s := stretchOf[e.cell]
		users[s].add(e.worker)
		written[s] = written[s] || e.writes()
	}
	quiet := func(e event) bool { s := stretchOf[e.cell]; return !written[s] || users[s].low == users[s].high }
	rest := slices.DeleteFunc(m.events[m.counted:], quiet)
	m.events = slices.DeleteFunc(m.events[:m.counted], quiet)
	m.counted, m.events = len(m.events), append(m.events, rest...)
}

// spot is an address as a recording has it.
type spot struct{ block, offset uint32 }

// placeCells leaves the objects of set-up where they were. One that was allocated
// later gets lines of its own, since real processors allocate from separate spans.
// Package-level variables keep their distances, and each group of neighbours
// starts a line, so that no count depends on what else was linked.
func (m *model) placeCells() map[spot]int32 {
	const apart = 4 * lineSize
	r, free := m.recording, uint64(1)<<62
	reserve := func(size uint64) (address uint64) {
		address, free = free, free+(size/apart+2)*apart
		return address
	}
	for _, b := range r.Blocks {
		o := object{address: b.Address, size: b.Size, header: uint64(b.Header), static: b.Static}
		if b.Late {
			o.address = reserve(b.Size)
		}
		m.objects = append(m.objects, o)
	}
	cellAt := map[spot]int32{}
	for _, a := range r.Accesses {
		cellAt[spot{a.Block, a.Offset}] = 0
	}
	address := func(s spot) uint64 { return m.objects[s.block].address + uint64(s.offset) }
	spots := slices.SortedFunc(maps.Keys(cellAt), func(a, b spot) int { return cmp.Compare(address(a), address(b)) })

	type placed struct {
		cell
		spot
	}
	all := make([]placed, len(spots))
	var last symbol
	var moved uint64
	for i, s := range spots {
		all[i] = placed{cell{address(s), int32(s.block)}, s}
		if !r.Blocks[s.block].Static {
			continue
		}
		variable, ok := m.source.symbolAt(address(s), r.Anchor)
		if !ok {
			continue
		}
		if variable != last {
			if last.size == 0 || variable.address-(last.address+last.size) >= lineSize {
				moved = free - variable.address
			}
			free = (variable.address + moved + variable.size + 2*apart) / apart * apart
			m.objects, last = append(m.objects, object{address: variable.address + moved, size: variable.size, static: true, name: variable.name}), variable
		}
		all[i].cell = cell{address(s) + moved, int32(len(m.objects) - 1)}
	}
	slices.SortStableFunc(all, func(a, b placed) int { return cmp.Compare(a.address, b.address) })
	for i, p := range all {
		cellAt[p.spot], m.cells = int32(i), append(m.cells, p.cell)
	}
	return cellAt
}

// layout gives each cell the number of its line, below twice the number of cells, or private.
type layout []int32

// private is the line of a cell of which each worker has a copy.
const private = -1

// lines lays memory out on lines of a size, after moving all of it by shift bytes.
func (m *model) lines(size, shift uint64) layout {
	l := make(layout, len(m.cells))
	for i := 1; i < len(l); i++ {
		before, c := m.cells[i-1], m.cells[i]
		// The allocator never puts two objects of whole lines on one.
		whole := shift != 0 && before.object != c.object && !m.objects[c.object].static && m.objects[c.object].size%size == 0
		if l[i] = int32(i); (before.address+shift)/size == (c.address+shift)/size && !whole {
			l[i] = l[i-1]
		}
	}
	return l
}

// replay runs the events through caches that never evict, and returns the
// transfers after the warm-up. There is one when a worker writes a line that
// another holds, or reads one that it does not hold and that has been written since the warm-up.
// It calls each, unless nil, with the event and with the write to blame, which may be the same.
func (m *model) replay(l layout, writes func(event) bool, each func(at, write int32)) (transfers int) {
	// Lines do not affect each other, so the events are sorted by line.
	ends := make([]int32, 2*len(l)+1)
	for _, e := range m.events {
		if line := l[e.cell]; line != private {
			ends[line+1]++
		}
	}
	for i := 1; i < len(ends); i++ {
		ends[i] += ends[i-1]
	}
	for i, e := range m.events {
		if line := l[e.cell]; line != private {
			m.order[ends[line]] = int32(i)
			ends[line]++
		}
	}
	// A worker holds the line if it has seen the present version.
	seen, version, start := make([]int, m.workers), 0, int32(0)
	for _, end := range ends {
		holders, lastWrite := 0, int32(-1)
		version++
		for _, i := range m.order[start:end] {
			e := m.events[i]
			holds, misses := seen[e.worker] == version, false
			if writes(e) {
				misses = holders > 1 || holders == 1 && !holds
				version, holders, lastWrite = version+1, 1, i
			} else if !holds {
				misses = int(lastWrite) >= m.counted
				holders++
			}
			if seen[e.worker] = version; misses && int(i) >= m.counted {
				if transfers++; each != nil {
					each(i, lastWrite)
				}
			}
		}
		start = end
	}
	return transfers
}

// inherent returns, for each event, the write that would make its access miss
// even if every cell had a line to itself, or -1. Those misses are true sharing.
func (m *model) inherent() []int32 {
	writes := slices.Repeat([]int32{-1}, len(m.events))
	m.replay(m.lines(1, 0), event.writes, func(at, write int32) { writes[at] = write })
	for i := len(writes) - 1; i > 0; i-- {
		if m.events[i].continues && writes[i-1] < 0 {
			writes[i-1] = writes[i]
		}
	}
	return writes
}

// workerSet tells most sets of workers apart, in little room.
type workerSet struct {
	bits      uint64
	low, high uint16
}

func (s *workerSet) add(worker uint16) {
	if s.bits == 0 {
		s.low = worker
	}
	s.bits, s.low, s.high = s.bits|1<<(worker%61), min(s.low, worker), max(s.high, worker)
}

// padded splits some lines of l, so that each element of stride bytes starts its own.
func (m *model) padded(l layout, lines map[int32]int, stride int64) layout {
	element := func(c cell) uint64 {
		o := m.objects[c.object]
		return (c.address - o.address - o.header) / uint64(stride)
	}
	cured := slices.Clone(l)
	for i, c := range m.cells {
		if lines[l[i]] == 0 {
			continue
		}
		cured[i] = int32(len(l) + i)
		if i > 0 && lines[l[i-1]] > 0 && m.cells[i-1].object == c.object && element(m.cells[i-1]) == element(c) && (stride <= lineSize || l[i-1] == l[i]) {
			cured[i] = cured[i-1]
		}
	}
	return cured
}

// separated splits some lines of l, so that cells stay together only if they are
// never written, or the same workers write and use them.
func (m *model) separated(l layout, lines map[int32]int) layout {
	type use struct {
		line           int32
		writers, users workerSet
	}
	split, uses := make([]bool, len(l)), make([]use, len(l))
	for c, line := range l {
		split[c], uses[c].line = lines[line] > 0, line
	}
	for _, e := range m.events[m.counted:] {
		if u := &uses[e.cell]; split[e.cell] {
			if u.users.add(e.worker); e.writes() {
				u.writers.add(e.worker)
			}
		}
	}
	cured, numbers := slices.Clone(l), map[use]int32{}
	for c, u := range uses {
		if !split[c] || u.writers.bits == 0 {
			continue
		}
		if numbers[u] == 0 {
			numbers[u] = int32(len(l) + c)
		}
		cured[c] = numbers[u]
	}
	return cured
}
