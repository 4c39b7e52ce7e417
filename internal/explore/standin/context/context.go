// Package context stands in for the parts of the standard library's that cancel,
// use the clock or start a goroutine. The contexts and their channels stay real.
package context

import (
	"context"
	"time"

	"github.com/atomstress/atomstress/internal/explore/sched"
)

var cancelling = sched.Op{Name: "cancels", Writes: true}

func WithCancel(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := WithCancelCause(parent)
	return ctx, func() { cancel(nil) }
}

func WithCancelCause(parent context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	return ctx, func(cause error) {
		sched.Point(cancelling)
		cancel(cause)
	}
}

func Cause(ctx context.Context) error { return context.Cause(sched.Polled(ctx)) }

func WithTimeout(parent context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return WithTimeoutCause(parent, d, nil)
}

func WithDeadline(parent context.Context, at time.Time) (context.Context, context.CancelFunc) {
	return WithDeadlineCause(parent, at, nil)
}

func WithTimeoutCause(parent context.Context, d time.Duration, cause error) (context.Context, context.CancelFunc) {
	if g := sched.Current(); g != nil {
		return expiring(g, parent, g.Now().Add(d), d, cause)
	}
	return context.WithTimeoutCause(parent, d, cause)
}

func WithDeadlineCause(parent context.Context, at time.Time, cause error) (context.Context, context.CancelFunc) {
	if g := sched.Current(); g != nil {
		return expiring(g, parent, at, at.Sub(g.Now()).Round(time.Microsecond), cause)
	}
	return context.WithDeadlineCause(parent, at, cause)
}

// expiry is a parent that ends with the error of its choice. A real context
// below it takes that error on, at once and with no goroutine, through AfterFunc.
type expiry struct {
	context.Context // for the values and the cause
	at              time.Time
	done            chan struct{}
	err             error
	notify          func()
}

func (e *expiry) Deadline() (time.Time, bool) { return e.at, true }
func (e *expiry) Done() <-chan struct{}       { return e.done }
func (e *expiry) Err() error                  { return e.err }

func (e *expiry) AfterFunc(f func()) (stop func() bool) {
	e.notify = f
	return func() bool { return false }
}

func expiring(g *sched.G, parent context.Context, at time.Time, wait time.Duration, cause error) (context.Context, context.CancelFunc) {
	if sooner, ok := parent.Deadline(); ok && sooner.Before(at) || parent.Err() != nil {
		return WithCancel(parent)
	}
	if cause == nil {
		cause = context.DeadlineExceeded
	}
	inner, cancelInner := context.WithCancelCause(parent)
	e := &expiry{Context: inner, at: at, done: make(chan struct{})}
	ctx, release := context.WithCancel(e)
	end := func(err, cause error) {
		if e.err == nil {
			cancelInner(cause)
			e.err = err
			close(e.done)
			e.notify()
			release()
		}
	}
	expire := func() { end(context.DeadlineExceeded, cause) }
	if wait <= 0 {
		expire()
	}
	timer := g.After(wait, 0, expire)
	g.Watch(inner.Done(), func() {
		g.Stop(timer)
		end(inner.Err(), nil)
	})
	return ctx, func() {
		if sched.Current() == nil {
			release()
			return
		}
		sched.Point(cancelling)
		end(context.Canceled, nil)
	}
}

func AfterFunc(ctx context.Context, f func()) (stop func() bool) {
	g := sched.Current()
	if g == nil {
		return context.AfterFunc(ctx, f)
	}
	settled := false
	g.Watch(ctx.Done(), func() {
		if !settled {
			settled = true
			g.Launch(f)
		}
	})
	return func() bool {
		sched.Point(sched.Op{Name: "stops an AfterFunc", Writes: true})
		stopped := !settled
		settled = true
		return stopped
	}
}
