// Package time stands in for the parts of the standard library's that read the
// clock or wait for it.
package time

import (
	"time"
	"unsafe"

	"github.com/atomstress/atomstress/internal/explore/sched"
)

func Now() time.Time {
	if g := sched.Current(); g != nil {
		return g.Now()
	}
	return time.Now()
}

func Since(t time.Time) time.Duration { return Now().Sub(t) }
func Until(t time.Time) time.Duration { return t.Sub(Now()) }

func Sleep(d time.Duration) {
	g := sched.Current()
	switch {
	case g == nil:
		time.Sleep(d)
	case d <= 0:
		g.Step(sched.Op{Name: "Sleep", Local: true})
	default:
		awake := false
		g.After(d, 0, func() { awake = true })
		g.Log("sleeps")
		g.Block("Sleep", func() bool { return awake })
	}
}

// alarm is a timer or a ticker on the schedule's clock.
type alarm struct {
	set  *sched.Timer
	ring chan time.Time
	call func()
}

func (a *alarm) start(g *sched.G, wait, period time.Duration) {
	if a.call != nil {
		a.set = g.AfterFunc(wait, a.call)
		return
	}
	a.set = g.After(wait, period, func() {
		if len(a.ring) == 0 {
			a.ring <- a.set.Time()
		}
	})
}

// stop takes back a time that was not received, as Go has since 1.23.
func (a *alarm) stop(name string) (g *sched.G, active bool) {
	if g = sched.Current(); g == nil {
		panic("a timer that was made under explore's scheduler is used outside it")
	}
	g.Step(sched.Op{Name: name, At: unsafe.Pointer(a), Writes: true})
	if len(a.ring) > 0 {
		<-a.ring
		active = true
	}
	return g, g.Stop(a.set) || active
}

type Timer struct {
	C <-chan time.Time

	real *time.Timer
	alarm
}

func NewTimer(d time.Duration) *Timer {
	g := sched.Current()
	if g == nil {
		real := time.NewTimer(d)
		return &Timer{C: real.C, real: real}
	}
	ring := make(chan time.Time, 1)
	t := &Timer{C: ring, alarm: alarm{ring: ring}}
	t.start(g, d, 0)
	return t
}

func AfterFunc(d time.Duration, f func()) *Timer {
	g := sched.Current()
	if g == nil {
		return &Timer{real: time.AfterFunc(d, f)}
	}
	t := &Timer{alarm: alarm{call: f}}
	t.start(g, d, 0)
	return t
}

func After(d time.Duration) <-chan time.Time { return NewTimer(d).C }

func (t *Timer) Stop() bool {
	if t.real != nil {
		return t.real.Stop()
	}
	_, active := t.stop("Timer.Stop")
	return active
}

func (t *Timer) Reset(d time.Duration) bool {
	if t.real != nil {
		return sched.Outside(realTimer, t.real.Reset)(d)
	}
	g, active := t.stop("Timer.Reset")
	t.start(g, d, 0)
	return active
}

const realTimer = "a timer that was made before the test, and runs on the real clock"

type Ticker struct {
	C <-chan time.Time

	real *time.Ticker
	alarm
}

func NewTicker(d time.Duration) *Ticker {
	g := sched.Current()
	if g == nil || d <= 0 { // The real one panics.
		real := time.NewTicker(d)
		return &Ticker{C: real.C, real: real}
	}
	ring := make(chan time.Time, 1)
	t := &Ticker{C: ring, alarm: alarm{ring: ring}}
	t.start(g, d, d)
	return t
}

func Tick(d time.Duration) <-chan time.Time {
	if d <= 0 {
		return nil
	}
	return NewTicker(d).C
}

func (t *Ticker) Stop() {
	if t.real != nil {
		t.real.Stop()
	} else if t.set != nil {
		t.stop("Ticker.Stop")
	}
}

func (t *Ticker) Reset(d time.Duration) {
	if t.real != nil {
		sched.Outside(realTimer, t.real.Reset)(d)
		return
	}
	if d <= 0 {
		panic("non-positive interval for Ticker.Reset")
	}
	g, _ := t.stop("Ticker.Reset")
	t.start(g, d, d)
}
