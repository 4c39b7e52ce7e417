package sched

import (
	"time"
	"unsafe"
)

// bufferedTimers says that the main module asks for timers as they were before
// Go 1.23, whose channels show their buffer and keep a time through Stop.
var bufferedTimers = func() bool {
	t := time.NewTimer(time.Hour)
	defer t.Stop()
	return cap(t.C) == 1
}()

func TimeNow() time.Time {
	if g := scheduled(); g != nil {
		return g.now()
	}
	return time.Now()
}

func TimeSince(t time.Time) time.Duration { return TimeNow().Sub(t) }
func TimeUntil(t time.Time) time.Duration { return t.Sub(TimeNow()) }

func TimeSleep(d time.Duration) {
	g := scheduled()
	switch {
	case g == nil:
		time.Sleep(d)
	case d <= 0:
		g.await(op{name: "Sleep", local: true}, nil)
	default:
		awake := false
		g.after(d, 0, func(ringer *goroutine) {
			awake = true
			g.note(ringer.history)
		})
		g.log("sleeps")
		g.block(op{name: "Sleep"}, func() bool { return awake })
	}
}

// alarm is a timer or a ticker, on a schedule's clock or, if a stray made it, on the real one.
type alarm struct {
	set  *timer
	ring chan time.Time
	call func()

	timer  *time.Timer
	ticker *time.Ticker
}

func newAlarm(g *goroutine, wait, period time.Duration, call func()) *alarm {
	a := &alarm{call: call}
	if call == nil {
		a.ring = make(chan time.Time, 1)
	}
	a.start(g, wait, period)
	return a
}

func (a *alarm) start(g *goroutine, wait, period time.Duration) {
	if a.call != nil {
		a.set = g.afterFunc(wait, a.call)
		return
	}
	send := Sending(a.ring)
	_, ch := g.w.channelOf(send)
	ch.ofTimer = true
	a.set = g.after(wait, period, func(ringer *goroutine) {
		if send.Of(a.set.clock.epoch.Add(a.set.due)).try() {
			ch.slots = nil // The receiver of one tick is not ordered before that of the next.
			ringer.transferred(send)
			ch.serveWaiting()
		}
	})
	a.set.awaited = func() bool { return len(ch.waiting) > 0 }
	// Another program takes time that this clock does not see, so a short timeout may well beat it.
	a.set.ordinary = a.set.ordinary || g.w.runsPrograms && wait < watchdogWait
}

// stop takes back a time that was not received, as Go has since 1.23.
func (a *alarm) stop(name string) (g *goroutine, active bool) {
	if g = scheduled(); g == nil {
		panic("a timer that was made under explore's scheduler is used outside it")
	}
	g.operate(op{name: name, at: unsafe.Pointer(a), writes: true}, nil)
	if a.ring != nil {
		o, ch := g.w.channelOf(Sending(a.ring))
		if g.touch(o, true); len(a.ring) > 0 && !bufferedTimers {
			<-a.ring
			ch.items, active = nil, true
		}
	}
	return g, g.stop(a.set) || active
}

const realTimer = "a timer that was made before the test, and runs on the real clock"

type Timer struct {
	C     <-chan time.Time
	alarm *alarm
}

func TimeNewTimer(d time.Duration) *Timer {
	g := scheduled()
	if g == nil {
		real := time.NewTimer(d)
		return &Timer{real.C, &alarm{timer: real}}
	}
	a := newAlarm(g, d, 0, nil)
	return &Timer{a.ring, a}
}

func TimeAfterFunc(d time.Duration, f func()) *Timer {
	if g := scheduled(); g != nil {
		return &Timer{alarm: newAlarm(g, d, 0, f)}
	}
	return &Timer{alarm: &alarm{timer: time.AfterFunc(d, f)}}
}

func TimeAfter(d time.Duration) <-chan time.Time { return TimeNewTimer(d).C }

func (t *Timer) Stop() bool {
	switch {
	case t.alarm == nil:
		panic("time: Stop called on uninitialized Timer")
	case t.alarm.timer != nil:
		return t.alarm.timer.Stop()
	}
	_, active := t.alarm.stop("Timer.Stop")
	return active
}

func (t *Timer) Reset(d time.Duration) bool {
	switch {
	case t.alarm == nil:
		panic("time: Reset called on uninitialized Timer")
	case t.alarm.timer != nil:
		return Outside(realTimer, t.alarm.timer.Reset)(d)
	}
	g, active := t.alarm.stop("Timer.Reset")
	t.alarm.start(g, d, 0)
	return active
}

type Ticker struct {
	C     <-chan time.Time
	alarm *alarm
}

func TimeNewTicker(d time.Duration) *Ticker {
	g := scheduled()
	if g == nil || d <= 0 { // The real one panics.
		real := time.NewTicker(d)
		return &Ticker{real.C, &alarm{ticker: real}}
	}
	a := newAlarm(g, d, d, nil)
	return &Ticker{a.ring, a}
}

func TimeTick(d time.Duration) <-chan time.Time {
	if d <= 0 {
		return nil
	}
	return TimeNewTicker(d).C
}

func (t *Ticker) Stop() {
	switch {
	case t.alarm == nil:
	case t.alarm.ticker != nil:
		t.alarm.ticker.Stop()
	default:
		t.alarm.stop("Ticker.Stop")
	}
}

func (t *Ticker) Reset(d time.Duration) {
	switch {
	case d <= 0:
		panic("non-positive interval for Ticker.Reset")
	case t.alarm == nil:
		panic("time: Reset called on uninitialized Ticker")
	case t.alarm.ticker != nil:
		Outside(realTimer, t.alarm.ticker.Reset)(d)
	default:
		g, _ := t.alarm.stop("Ticker.Reset")
		t.alarm.start(g, d, d)
	}
}
