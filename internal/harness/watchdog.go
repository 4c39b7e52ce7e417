package harness

import (
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/scenarios"
)

// call is a stretch of a workload's code: building, a slice, or the check.
type call struct {
	name string
	load scenarios.Workload
	// length is that of a slice, and zero otherwise.
	length time.Duration
	// serial is how long the workers would take to do one operation each, one after another.
	serial time.Duration
}

// Pulse is what the watchdog sees of the call under way.
type Pulse struct {
	// Stalled reports a lack of progress that slowness does not explain.
	Stalled bool `json:"stalled,omitempty"`
	// Drain is about how long after the end of a slice the last worker will stop.
	Drain time.Duration `json:"drain,omitempty"`
}

// convoyBatch is how long a batch of quick operations takes once each of them needs
// a wakeup: about 2,000 of 10 µs. In a fair queue, no worker finishes its batch
// before nearly all the others have done theirs.
const convoyBatch = 20 * time.Millisecond

// watch reports a hang when a call is under way and no worker finishes a batch.
// It counts ticks, not time, so a suspended process does not seem to have hung.
func (c *pool) watch(watching chan<- struct{}) {
	c.claimThread()
	close(watching)
	sleep := sys.Sleep
	if c.GoScheduled {
		sleep = time.Sleep
	}
	tick := min(time.Second/2, c.Patience/4)
	var last *call
	var lastProgress uint32
	var age, stalled time.Duration
	for {
		sleep(tick)
		current, progress := c.current.Load(), uint32(0)
		var busy []int
		for id, w := range c.workers {
			if progress += w.progress.Load(); w.busy.Load() {
				busy = append(busy, id)
			}
		}
		if age, stalled = age+tick, stalled+tick; current != last {
			age = 0
		}
		if current != last || progress != lastProgress {
			stalled = 0
		}
		if last, lastProgress = current, progress; current == nil {
			c.observer.Alive(Pulse{})
			continue
		}
		// A sound workload may go that long without finishing a batch.
		slow := 2*current.serial + 3*c.Period
		if stalled >= c.Patience+slow+time.Duration(c.Workers)*convoyBatch {
			c.observer.Fail(current.hang(stalled, busy, c.Workers))
			return
		}
		pulse := Pulse{Stalled: stalled > slow}
		if draining := age - current.length; current.length > 0 && draining > 0 {
			pulse.Drain = current.serial / time.Duration(len(c.Allowed))
			if done := c.Workers - len(busy); done > c.Workers/20 {
				pulse.Drain = min(current.serial, draining*time.Duration(c.Workers)/time.Duration(done))
			}
		}
		c.observer.Alive(pulse)
	}
}

func (c *call) hang(stalled time.Duration, stuck []int, workers int) *fault {
	where := fmt.Sprintf("%d of %d workers are stuck: %v", len(stuck), workers, stuck)
	if len(stuck) == 0 {
		where = "Build or Check has not returned"
	}
	return &fault{c.name, fmt.Sprintf("hang: no progress for %v; %s%s", stalled, where, describe(c.load))}
}

// describe renders a workload's state, which may be broken enough that the
// attempt panics or hangs too.
func describe(load scenarios.Workload) string {
	if load.Describe == nil {
		return ""
	}
	text := make(chan string, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				text <- fmt.Sprintf("(Describe panicked: %v)", cause)
			}
		}()
		text <- load.Describe()
	}()
	select {
	case state := <-text:
		return "\n" + state
	case <-time.After(5 * time.Second):
		return "\n(Describe did not return)"
	}
}

// reportPanic is deferred by every goroutine that runs a workload's code.
func (c *pool) reportPanic() {
	cause := recover()
	if cause == nil {
		return
	}
	err, _ := cause.(error)
	if current := c.current.Load(); current == nil {
		panic(cause)
	} else if !errors.Is(err, sys.ErrArenaFull) {
		err = &fault{current.name, fmt.Sprintf("panic: %v\n%s", cause, debug.Stack())}
	}
	c.observer.Fail(err)
	select {}
}
