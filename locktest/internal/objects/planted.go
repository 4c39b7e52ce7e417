package objects

import (
	"maps"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/atomstress/atomstress/locktest"
)

// Gap switches on an object's planted fault. A wide one yields in the middle of its
// race, so that no load on the machine can hide it.
type Gap struct{ Faulty, Wide bool }

func (g Gap) open() {
	if g.Wide {
		runtime.Gosched()
	}
}

// Planted has objects that are linearizable until their fault is switched on.
var Planted = []struct {
	Name string
	With func(Gap) Check
}{
	{"map-drops-a-write", checkWith(func(g Gap) *copyingMap { return newCopyingMap(g, false) }, mapOps)},
	{"map-looks-then-stores", checkWith(func(g Gap) *copyingMap { return newCopyingMap(g, true) }, mapOps)},
	{"queue-links-by-a-store", checkWith(func(g Gap) *linkedQueue { return newLinkedQueue(g, false) }, queueOps)},
	{"queue-takes-by-a-store", checkWith(func(g Gap) *linkedQueue { return newLinkedQueue(g, true) }, queueOps)},
	{"stack-has-aba", checkWith(func(g Gap) *recyclingStack { return &recyclingStack{Gap: g} }, stackOps)},
}

func checkWith[T any](newObject func(Gap) T, ops locktest.Ops[T]) func(Gap) Check {
	return func(g Gap) Check { return checkOf(func() T { return newObject(g) }, ops) }
}

// copyingMap replaces its table at each write.
type copyingMap struct {
	Gap
	looksFirst bool
	table      atomic.Pointer[map[int]int]
}

var mapOps = locktest.Ops[*copyingMap]{
	"Load":        func(m *copyingMap, c *locktest.Call) { c.Returns(m.Load(c.Key())) },
	"LoadOrStore": func(m *copyingMap, c *locktest.Call) { c.Returns(m.LoadOrStore(c.Key(), c.Value())) },
	"Delete":      func(m *copyingMap, c *locktest.Call) { m.Delete(c.Key()) },
}

func newCopyingMap(g Gap, looksFirst bool) *copyingMap {
	m := &copyingMap{Gap: g, looksFirst: looksFirst}
	m.table.Store(&map[int]int{})
	return m
}

func (m *copyingMap) Load(key int) (int, bool) {
	value, ok := (*m.table.Load())[key]
	return value, ok
}

func (m *copyingMap) update(edit func(map[int]int)) {
	for {
		old := m.table.Load()
		table := maps.Clone(*old)
		edit(table)
		if m.open(); m.table.CompareAndSwap(old, &table) || m.Faulty && !m.looksFirst {
			return
		}
	}
}

func (m *copyingMap) Delete(key int) { m.update(func(table map[int]int) { delete(table, key) }) }

func (m *copyingMap) LoadOrStore(key, value int) (actual int, loaded bool) {
	if actual, loaded = m.Load(key); loaded {
		return actual, true
	}
	m.update(func(table map[int]int) {
		if actual, loaded = table[key]; !loaded || m.Faulty && m.looksFirst {
			table[key], actual, loaded = value, value, false
		}
	})
	return actual, loaded
}

// linkedQueue is Michael and Scott's.
type linkedQueue struct {
	Gap
	atHead     bool
	head, tail atomic.Pointer[link]
}

type link struct {
	value int
	next  atomic.Pointer[link]
}

var queueOps = locktest.Ops[*linkedQueue]{
	"Put":  func(q *linkedQueue, c *locktest.Call) { q.Put(c.Value()) },
	"Take": func(q *linkedQueue, c *locktest.Call) { c.Returns(q.Take()) },
}

func newLinkedQueue(g Gap, atHead bool) *linkedQueue {
	q, first := &linkedQueue{Gap: g, atHead: atHead}, new(link)
	q.head.Store(first)
	q.tail.Store(first)
	return q
}

func (q *linkedQueue) swing(p *atomic.Pointer[link], from, to *link, byStore bool) bool {
	if q.open(); byStore {
		p.Store(to)
		return true
	}
	return p.CompareAndSwap(from, to)
}

func (q *linkedQueue) Put(value int) {
	for n := (&link{value: value}); ; {
		tail := q.tail.Load()
		if next := tail.next.Load(); next != nil {
			q.tail.CompareAndSwap(tail, next)
		} else if q.swing(&tail.next, nil, n, q.Faulty && !q.atHead) {
			q.tail.CompareAndSwap(tail, n)
			return
		}
	}
}

func (q *linkedQueue) Take() (int, bool) {
	for {
		head := q.head.Load()
		if next := head.next.Load(); next == nil {
			return 0, false
		} else if q.swing(&q.head, head, next, q.Faulty && q.atHead) {
			return next.value, true
		}
	}
}

// recyclingStack is Treiber's. Its fault is to use a node again, which a Pop that is
// under way takes for the node that it saw before.
type recyclingStack struct {
	Gap
	top   atomic.Pointer[cell]
	mu    sync.Mutex
	spare []*cell
}

type cell struct {
	value atomic.Int64
	below atomic.Pointer[cell]
}

var stackOps = locktest.Ops[*recyclingStack]{
	"Push": func(s *recyclingStack, c *locktest.Call) { s.Push(c.Value()) },
	"Pop":  func(s *recyclingStack, c *locktest.Call) { c.Returns(s.Pop()) },
}

func (s *recyclingStack) Push(value int) {
	n := new(cell)
	if s.mu.Lock(); len(s.spare) > 0 {
		n, s.spare = s.spare[0], s.spare[1:]
	}
	s.mu.Unlock()
	for n.value.Store(int64(value)); ; {
		top := s.top.Load()
		if n.below.Store(top); s.top.CompareAndSwap(top, n) {
			return
		}
	}
}

func (s *recyclingStack) Pop() (int, bool) {
	for {
		top := s.top.Load()
		if top == nil {
			return 0, false
		}
		below := top.below.Load()
		if s.open(); !s.top.CompareAndSwap(top, below) {
			continue
		}
		value := top.value.Load()
		if s.Faulty {
			s.mu.Lock()
			s.spare = append(s.spare, top)
			s.mu.Unlock()
		}
		return int(value), true
	}
}
