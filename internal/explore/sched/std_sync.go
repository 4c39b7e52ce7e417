package sched

import (
	"sync"
	"sync/atomic"
	"unsafe"
)

type WaitGroup struct {
	_ [0]atomic.Uint64
	// rounds counts the times that waiters were let go.
	count, waiters, rounds atomic.Int32
	// idle is what go test -race takes a first Add to read and a first Wait to write.
	idle byte
}

func (wg *WaitGroup) add(name string, delta int) {
	g := synchronizing()
	if g != nil {
		o := g.operate(op{name: name, at: unsafe.Pointer(wg), writes: true, detail: uint64(wg.count.Load())}, nil)
		if delta < 0 {
			g.release(&o.released)
		}
	}
	switch count := wg.count.Add(int32(delta)); {
	case count < 0:
		wg.count.Store(0)
		panic("sync: negative WaitGroup counter")
	case count == 0 && wg.waiters.Swap(0) > 0:
		wg.rounds.Add(1)
	case g != nil && delta > 0 && int(count) == delta:
		g.access(unsafe.Pointer(&wg.idle), 1, onWaitGroup)
	}
}

func (wg *WaitGroup) Add(delta int) { wg.add("WaitGroup.Add", delta) }
func (wg *WaitGroup) Done()         { wg.add("WaitGroup.Done", -1) }

func (wg *WaitGroup) Go(f func()) {
	wg.add("", 1)
	Go(func() {
		defer wg.Done()
		if g := scheduled(); g != nil {
			defer g.failOnPanic()
		}
		f()
	})
}

func (wg *WaitGroup) Wait() {
	g := synchronizing()
	if g == nil {
		poll(func() bool { return wg.count.Load() == 0 })
		return
	}
	waits := op{name: "WaitGroup.Wait", at: unsafe.Pointer(wg), writes: true}
	o := g.operate(waits, nil)
	if round := wg.rounds.Load(); wg.count.Load() != 0 {
		if wg.waiters.Add(1) == 1 {
			g.access(unsafe.Pointer(&wg.idle), 1, onWaitGroup|writing)
		}
		stateOf[waitGroupState](o).of = wg
		// A stray's Done can come between the look at the count and the count of waiters.
		g.wait(waits, func() bool { return wg.rounds.Load() != round || wg.count.Load() == 0 })
		if g.touch(o, false); wg.count.Load() != 0 {
			panic("sync: WaitGroup is reused before previous Wait has returned")
		}
	}
	g.acquire(o.released)
}

type waitGroupState struct{ of *WaitGroup }

func (s *waitGroupState) abandon() { s.of.waiters.Store(0) }

// Cond hands out tickets, and wakes in their order, as the real one does.
type Cond struct {
	L sync.Locker

	tickets, woken atomic.Uint32
	_              [unsafe.Sizeof(sync.Cond{}) - unsafe.Sizeof(sync.Locker(nil)) - 8]byte
}

// condState lets the next schedule signal its own waiters, and not those of this one.
type condState struct{ of *Cond }

func (s *condState) abandon() { s.of.woken.Store(s.of.tickets.Load()) }

func SyncNewCond(l sync.Locker) *Cond { return &Cond{L: l} }

func (c *Cond) Wait() {
	waits := op{name: "Cond.Wait", at: unsafe.Pointer(c), writes: true, idlesIn: idlesInTwoLoops}
	g := synchronizing()
	var o *object
	if g != nil {
		o = g.operate(waits, nil)
		stateOf[condState](o).of = c
	}
	ticket := c.tickets.Add(1)
	signalled := func() bool { return int32(c.woken.Load()-ticket) >= 0 }
	if c.L.Unlock(); g == nil {
		poll(signalled)
	} else {
		g.block(waits, signalled)
		g.touch(o, false)
		g.acquire(o.released)
	}
	c.L.Lock()
}

func (c *Cond) Signal()    { c.wake("Cond.Signal", false) }
func (c *Cond) Broadcast() { c.wake("Cond.Broadcast", true) }

func (c *Cond) wake(name string, all bool) {
	if g := synchronizing(); g != nil {
		if o := g.operate(op{name: name, at: unsafe.Pointer(c), writes: true}, nil); c.woken.Load() != c.tickets.Load() {
			g.release(&o.released)
		} else {
			g.amend(": nobody waits")
		}
	}
	for woken := c.woken.Load(); woken != c.tickets.Load(); woken = c.woken.Load() {
		if c.woken.CompareAndSwap(woken, woken+1) && !all {
			return
		}
	}
}

type Once struct {
	done  atomic.Bool
	doing Mutex
}

func (o *Once) Do(f func()) {
	g := synchronizing()
	var state *object
	if g != nil {
		g.await(op{name: "Once.Do", at: unsafe.Pointer(o), writes: !o.done.Load(), locks: true}, o.doing.free)
		state = g.w.objects.of(unsafe.Pointer(o))
		g.touch(state, !o.done.Load())
		g.acquire(state.released)
		g.access(unsafe.Pointer(o), 1, atomically)
	}
	if o.done.Load() {
		return
	}
	o.doing.real.Lock()
	defer o.doing.real.Unlock()
	if o.done.Load() {
		return
	}
	defer func() {
		// A call that was cut short by the end of its schedule has not been made.
		if o.done.Store(g == nil || !g.w.over); g != nil {
			g.touch(state, true)
			g.release(&state.released)
		}
	}()
	f()
}

func SyncOnceFunc(f func()) func() {
	once := SyncOnceValue(func() struct{} { f(); return struct{}{} })
	return func() { once() }
}

func SyncOnceValue[T any](f func() T) func() T {
	once := SyncOnceValues(func() (T, struct{}) { return f(), struct{}{} })
	return func() T {
		value, _ := once()
		return value
	}
}

func SyncOnceValues[T, U any](f func() (T, U)) func() (T, U) {
	return (&onceValues[T, U]{f: f}).get
}

type onceValues[T, U any] struct {
	once Once
	// result is the real function, which keeps the values or the panic.
	f, result func() (T, U)
}

func (o *onceValues[T, U]) set() {
	o.result = sync.OnceValues(o.f)
	o.result()
}

func (o *onceValues[T, U]) get() (T, U) {
	o.once.Do(o.set)
	return o.result()
}

// Map ranges in an order that the schedule's seed gives. Each read comes after every earlier write.
type Map struct{ real sync.Map }

func (m *Map) step(name string, writes bool, key any) *sync.Map {
	if g := synchronizing(); g != nil {
		next := op{name: name, at: unsafe.Pointer(m), writes: writes}
		s := stateOf[mapState](g.w.objects.of(next.at))
		if next.detail = s.writes; name != "Map.Range" {
			next.detail = uint64(g.w.arrive(key))
		}
		if !writes {
			next.detail += s.writes << 32
		}
		o := g.operate(next, nil)
		if g.acquire(o.released); writes {
			s.writes++
			g.release(&o.released)
		}
	}
	return &m.real
}

type mapState struct{ writes uint64 }

func (*mapState) abandon() {}

func (m *Map) Load(key any) (any, bool)        { return m.step("Map.Load", false, key).Load(key) }
func (m *Map) Store(key, value any)            { m.step("Map.Store", true, key).Store(key, value) }
func (m *Map) Delete(key any)                  { m.step("Map.Delete", true, key).Delete(key) }
func (m *Map) Clear()                          { m.step("Map.Clear", true, nil).Clear() }
func (m *Map) Swap(key, value any) (any, bool) { return m.step("Map.Swap", true, key).Swap(key, value) }

func (m *Map) LoadOrStore(key, value any) (any, bool) {
	return m.step("Map.LoadOrStore", true, key).LoadOrStore(key, value)
}

func (m *Map) LoadAndDelete(key any) (any, bool) {
	return m.step("Map.LoadAndDelete", true, key).LoadAndDelete(key)
}

func (m *Map) CompareAndSwap(key, old, new any) bool {
	return m.step("Map.CompareAndSwap", true, key).CompareAndSwap(key, old, new)
}

func (m *Map) CompareAndDelete(key, old any) bool {
	return m.step("Map.CompareAndDelete", true, key).CompareAndDelete(key, old)
}

func (m *Map) Range(f func(key, value any) bool) {
	var keys []any
	for key := range m.step("Map.Range", false, nil).Range {
		keys = append(keys, key)
	}
	arrange(keys)
	for _, key := range keys {
		if value, ok := m.Load(key); ok && !f(key, value) {
			return
		}
	}
}

// Pool starts each schedule empty, and then reuses the last thing put at once,
// which is what shows a use after Put. It keeps nothing for strays.
type Pool struct {
	_   [unsafe.Sizeof(sync.Pool{})/unsafe.Sizeof(uintptr(0)) - 1]uintptr
	New func() any
}

type poolState struct{ spare []pooled }

type pooled struct {
	value any
	seen  vector
}

func (*poolState) abandon() {}

func (p *Pool) step(g *goroutine, name string) *poolState {
	return stateOf[poolState](g.operate(op{name: name, at: unsafe.Pointer(p), writes: true}, nil))
}

func (p *Pool) Put(x any) {
	if g := scheduled(); g != nil && x != nil && counting != nil {
		counting.put(g, p, x)
	} else if g != nil && x != nil {
		s := p.step(g, "Pool.Put")
		s.spare = append(s.spare, pooled{x, g.snapshot()})
	}
}

func (p *Pool) Get() any {
	if g := scheduled(); g != nil && counting != nil {
		return counting.get(g, p)
	} else if g != nil {
		if s := p.step(g, "Pool.Get"); len(s.spare) > 0 {
			last := s.spare[len(s.spare)-1]
			s.spare = s.spare[:len(s.spare)-1]
			g.acquire(last.seen)
			return last.value
		}
	}
	if p.New == nil {
		return nil
	}
	return p.New()
}
