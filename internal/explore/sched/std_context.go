package sched

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"
	"unsafe"
)

// cancelable is a context that ends as Go's do: first itself, and then each child
// in a step of its own, in no set order, while later callers of cancel wait.
type cancelable struct {
	context.Context
	deadline time.Time
	done     chan struct{}
	end      atomic.Pointer[contextEnd]

	mu       Mutex
	children []*cancelable
	// ended is called once, with the lock held.
	ended func()
	// settled says that it and all below it have ended, so that its parent may forget it.
	settled atomic.Bool
}

type contextEnd struct{ err, cause error }

// ownKey is the key for which a cancelable gives itself.
type ownKey struct{}

func (c *cancelable) Done() <-chan struct{} { return c.done }
func (c *cancelable) String() string        { return fmt.Sprint(c.Context, ".WithCancel") }

func (c *cancelable) doneAt() unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&c.done)) }

func (c *cancelable) Deadline() (time.Time, bool) {
	if c.deadline.IsZero() {
		return c.Context.Deadline()
	}
	return c.deadline, true
}

func (c *cancelable) Value(key any) any {
	if key == (ownKey{}) {
		return c
	}
	return c.Context.Value(key)
}

func (c *cancelable) Err() error {
	if g := synchronizing(); g != nil {
		g.acquire(g.operate(op{name: "Err", at: c.doneAt()}, nil).released)
	}
	if end := c.end.Load(); end != nil {
		<-c.done
		return end.err
	}
	return nil
}

// AfterFunc lets a context of the standard library's follow this one with no goroutine.
func (c *cancelable) AfterFunc(f func()) (stop func() bool) { return ContextAfterFunc(c, f) }

func (c *cancelable) cancel(name string, end contextEnd) {
	g := synchronizing()
	c.mu.lock(g, name)
	if c.end.Load() == nil {
		if end.cause == nil {
			end.cause = end.err
		}
		c.end.Store(&end)
		if close(c.done); g != nil {
			g.closed(c.doneAt())
		}
		if c.ended != nil {
			c.ended()
		}
		if c.children = slices.DeleteFunc(c.children, (*cancelable).isSettled); g != nil {
			shuffle(g, c.children)
		}
		for _, child := range c.children {
			child.cancel("cancels a child context", end)
		}
		c.children = nil
		c.settled.Store(true)
	}
	c.mu.unlock(g)
}

// awaited reports whether a goroutine is blocked on it, or on one below it.
func (c *cancelable) awaited(w *world) bool {
	return len(stateOf[channel](w.objects.of(c.doneAt())).waiting) > 0 ||
		slices.ContainsFunc(c.children, func(child *cancelable) bool { return child.awaited(w) })
}

func (c *cancelable) isSettled() bool { return c.settled.Load() }

// derive makes a child of parent. setUp runs before anybody can cancel it.
func derive(parent context.Context, setUp func(*cancelable)) *cancelable {
	if parent == nil {
		panic("cannot create context from nil parent")
	}
	c := &cancelable{Context: parent, done: make(chan struct{})}
	if setUp != nil {
		setUp(c)
	}
	done := parent.Done()
	if done == nil {
		return c
	}
	if p, ok := parent.Value(ownKey{}).(*cancelable); ok && p.done == done {
		p.adopt(c)
		return c
	}
	follow := func() { c.cancel("cancels a child context", contextEnd{parent.Err(), ContextCause(parent)}) }
	if Select(true, Receiving(done)) == 0 {
		follow()
		return c
	}
	Go(func() {
		if g := scheduled(); g != nil {
			g.library = true
		}
		if Select(false, Receiving(done), Receiving(c.done)) == 0 {
			follow()
		}
	})
	return c
}

func (c *cancelable) adopt(child *cancelable) {
	g := synchronizing()
	c.mu.lock(g, "")
	end := c.end.Load()
	if end == nil {
		if len(c.children) == cap(c.children) {
			c.children = slices.DeleteFunc(c.children, (*cancelable).isSettled)
		}
		c.children = append(c.children, child)
	}
	if c.mu.unlock(g); end != nil {
		child.cancel("", *end)
	}
}

func (c *cancelable) cancelWith(cause error) {
	c.cancel("cancels", contextEnd{context.Canceled, cause})
}

func ContextWithCancel(parent context.Context) (context.Context, context.CancelFunc) {
	c := derive(parent, nil)
	return c, func() { c.cancelWith(nil) }
}

func ContextWithCancelCause(parent context.Context) (context.Context, context.CancelCauseFunc) {
	c := derive(parent, nil)
	return c, c.cancelWith
}

func ContextCause(ctx context.Context) error {
	if ctx.Err() == nil {
		return nil
	}
	if c, ok := ctx.Value(ownKey{}).(*cancelable); ok && c.end.Load() != nil {
		return c.end.Load().cause
	}
	return context.Cause(ctx)
}

func ContextWithTimeout(parent context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return ContextWithTimeoutCause(parent, d, nil)
}

func ContextWithDeadline(parent context.Context, at time.Time) (context.Context, context.CancelFunc) {
	return ContextWithDeadlineCause(parent, at, nil)
}

func ContextWithTimeoutCause(parent context.Context, d time.Duration, cause error) (context.Context, context.CancelFunc) {
	return expiring(parent, TimeNow().Add(d), d, cause)
}

func ContextWithDeadlineCause(parent context.Context, at time.Time, cause error) (context.Context, context.CancelFunc) {
	return expiring(parent, at, TimeUntil(at), cause)
}

func expiring(parent context.Context, at time.Time, wait time.Duration, cause error) (context.Context, context.CancelFunc) {
	if sooner, ok := parent.Deadline(); ok && sooner.Before(at) {
		return ContextWithCancel(parent)
	}
	var c *cancelable
	expire := func() { c.cancel("the deadline passes", contextEnd{context.DeadlineExceeded, cause}) }
	derive(parent, func(made *cancelable) {
		c, made.deadline = made, at
		switch g := scheduled(); {
		case wait <= 0:
		case g == nil:
			time.AfterFunc(wait, expire)
		default:
			t := g.afterFunc(wait, expire)
			t.ordinary, t.ofContext = t.ordinary || wait < 2*watchdogWait, true
			t.awaited = func() bool { return c.awaited(g.w) }
			c.ended = func() {
				if g := scheduled(); g != nil {
					g.stop(t)
				}
			}
		}
	})
	if wait <= 0 {
		expire()
	}
	return c, func() { c.cancelWith(nil) }
}

func ContextAfterFunc(ctx context.Context, f func()) (stop func() bool) {
	var decided atomic.Bool
	c := derive(ctx, func(c *cancelable) {
		c.ended = func() {
			if g := scheduled(); decided.Swap(true) {
			} else if g != nil {
				g.start(f)
			} else {
				Go(f)
			}
		}
	})
	return func() bool {
		g := synchronizing()
		c.mu.lock(g, "stops an AfterFunc")
		stopped := !decided.Swap(true)
		c.mu.unlock(g)
		c.cancel("", contextEnd{err: context.Canceled})
		return stopped
	}
}
