package sync

import (
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/atomstress/atomstress/internal/explore/sched"
)

// Map ranges in the order in which keys came, where the real one's order differs from map to map.
type Map struct {
	real sync.Map
	mu   sync.Mutex
	// arrivals numbers each key that was ever stored.
	arrivals map[any]int
	writes   atomic.Uint64
}

func (m *Map) read(name string) *sync.Map {
	sched.Point(sched.Op{Name: name, At: unsafe.Pointer(m), Detail: m.writes.Load()})
	return &m.real
}

func (m *Map) write(name string, key any) *sync.Map {
	sched.Point(sched.Op{Name: name, At: unsafe.Pointer(m), Writes: true, Detail: uint64(m.arrival(key))})
	m.writes.Add(1)
	return &m.real
}

func (m *Map) arrival(key any) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.arrivals == nil {
		m.arrivals = map[any]int{}
	}
	if m.arrivals[key] == 0 {
		m.arrivals[key] = len(m.arrivals) + 1
	}
	return m.arrivals[key]
}

func (m *Map) Load(key any) (any, bool)        { return m.read("Map.Load").Load(key) }
func (m *Map) Store(key, value any)            { m.write("Map.Store", key).Store(key, value) }
func (m *Map) Delete(key any)                  { m.write("Map.Delete", key).Delete(key) }
func (m *Map) Clear()                          { m.write("Map.Clear", nil).Clear() }
func (m *Map) Swap(key, value any) (any, bool) { return m.write("Map.Swap", key).Swap(key, value) }

func (m *Map) LoadOrStore(key, value any) (any, bool) {
	return m.write("Map.LoadOrStore", key).LoadOrStore(key, value)
}

func (m *Map) LoadAndDelete(key any) (any, bool) {
	return m.write("Map.LoadAndDelete", key).LoadAndDelete(key)
}

func (m *Map) CompareAndSwap(key, old, new any) bool {
	return m.write("Map.CompareAndSwap", key).CompareAndSwap(key, old, new)
}

func (m *Map) CompareAndDelete(key, old any) bool {
	return m.write("Map.CompareAndDelete", key).CompareAndDelete(key, old)
}

func (m *Map) Range(f func(key, value any) bool) {
	var keys []any
	for key := range m.read("Map.Range").Range {
		keys = append(keys, key)
	}
	slices.SortFunc(keys, func(a, b any) int { return m.arrival(a) - m.arrival(b) })
	for _, key := range keys {
		if value, ok := m.read("Map.Range").Load(key); ok && !f(key, value) {
			return
		}
	}
}

// Pool starts each schedule empty, and then reuses the last thing put at once,
// which is what shows a use after Put.
type Pool struct {
	New func() any

	real sync.Pool
}

type poolState struct{ spare []any }

func (*poolState) Abandon() {}

func (p *Pool) step(g *sched.G, name string) *poolState {
	g.Step(sched.Op{Name: name, At: unsafe.Pointer(p), Writes: true})
	return sched.State[poolState](g, unsafe.Pointer(p))
}

func (p *Pool) Put(x any) {
	if g := sched.Current(); g == nil {
		p.real.Put(x)
	} else if s := p.step(g, "Pool.Put"); x != nil {
		s.spare = append(s.spare, x)
	}
}

func (p *Pool) Get() (x any) {
	if g := sched.Current(); g == nil {
		x = p.real.Get()
	} else if s := p.step(g, "Pool.Get"); len(s.spare) > 0 {
		x, s.spare = s.spare[len(s.spare)-1], s.spare[:len(s.spare)-1]
	}
	if x == nil && p.New != nil {
		return p.New()
	}
	return x
}
