package sync

import (
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/atomstress/atomstress/internal/explore/sched"
)

type WaitGroup struct {
	real  sync.WaitGroup
	count atomic.Int32
}

func (wg *WaitGroup) add(name string, delta int) {
	sched.Point(sched.Op{Name: name, At: unsafe.Pointer(&wg.count), Size: 4, Writes: true})
	wg.real.Add(delta)
	wg.count.Add(int32(delta))
}

func (wg *WaitGroup) Add(delta int) { wg.add("WaitGroup.Add", delta) }
func (wg *WaitGroup) Done()         { wg.add("WaitGroup.Done", -1) }

func (wg *WaitGroup) Go(f func()) {
	wg.add("", 1)
	sched.Go(func() {
		defer wg.Done()
		f()
	})
}

func (wg *WaitGroup) Wait() {
	if g := sched.Current(); g != nil {
		g.Await(sched.Op{Name: "WaitGroup.Wait", At: unsafe.Pointer(wg)}, func() bool { return wg.count.Load() == 0 })
	} else {
		wg.real.Wait()
	}
}

type Cond struct {
	L sync.Locker

	mu      sync.Mutex
	waiters []chan struct{}
}

func NewCond(l sync.Locker) *Cond { return &Cond{L: l} }

func (c *Cond) Wait() {
	sched.Point(sched.Op{Name: "Cond.Wait", At: unsafe.Pointer(c), Writes: true})
	signal := make(chan struct{}, 1)
	c.mu.Lock()
	c.waiters = append(c.waiters, signal)
	c.mu.Unlock()
	c.L.Unlock()
	if g := sched.Current(); g != nil {
		defer c.forget(signal) // If the schedule ends first, the next must not signal this.
		g.Block("Cond.Wait", func() bool { return len(signal) > 0 })
	} else {
		<-signal
	}
	c.L.Lock()
}

func (c *Cond) forget(signal chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiters = slices.DeleteFunc(c.waiters, func(other chan struct{}) bool { return other == signal })
}

func (c *Cond) Signal()    { c.wake("Cond.Signal", false) }
func (c *Cond) Broadcast() { c.wake("Cond.Broadcast", true) }

func (c *Cond) wake(name string, all bool) {
	sched.Point(sched.Op{Name: name, At: unsafe.Pointer(c), Writes: true})
	c.mu.Lock()
	defer c.mu.Unlock()
	for more := true; more && len(c.waiters) > 0; more = all {
		c.waiters[0] <- struct{}{}
		c.waiters = c.waiters[1:]
	}
}

type Once struct {
	done  atomic.Bool
	doing Mutex
}

func (o *Once) Do(f func()) {
	g := sched.Current()
	if g != nil {
		g.Await(sched.Op{Name: "Once.Do", At: unsafe.Pointer(o), Writes: !o.done.Load()}, o.doing.free)
	}
	if o.done.Load() {
		return
	}
	o.doing.real.Lock()
	defer o.doing.real.Unlock()
	if !o.done.Load() {
		// A call that was cut short by the end of its schedule has not been made.
		defer func() { o.done.Store(g == nil || !g.Over()) }()
		f()
	}
}

func OnceFunc(f func()) func() {
	once := OnceValue(func() struct{} { f(); return struct{}{} })
	return func() { once() }
}

func OnceValue[T any](f func() T) func() T {
	once := OnceValues(func() (T, struct{}) { return f(), struct{}{} })
	return func() T {
		value, _ := once()
		return value
	}
}

func OnceValues[T, U any](f func() (T, U)) func() (T, U) {
	var once Once
	var result func() (T, U) // The real one keeps the values, or the panic.
	return func() (T, U) {
		once.Do(func() {
			result = sync.OnceValues(f)
			result()
		})
		return result()
	}
}
