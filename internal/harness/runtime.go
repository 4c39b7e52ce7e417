package harness

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/atomstress/atomstress/internal/sys"
)

// MonitorSlack is the timer slack with which a child is started if its workers have
// a TimerSlack. It is meant for the Go runtime's monitor thread, which would
// otherwise have every worker yield each 10 ms, through one lock that the scenario
// does not have. A thread's slack can only be inherited or set by that thread.
const MonitorSlack = time.Second

// processors is the child's GOMAXPROCS.
func (c PoolConfig) processors() int {
	if c.GoScheduled {
		return len(c.Allowed)
	}
	// With one for each worker and for our own threads, only the kernel decides who runs.
	return c.Workers + 4
}

// Environment returns what a child needs in its environment. It keeps the Go
// runtime out of the built-in scenarios, and leaves it as in production for the rest.
func (c PoolConfig) Environment() []string {
	processors := c.processors()
	if c.TimerSlack > 0 {
		processors = 1 // With more, the runtime naps while it looks for work, and each nap would take a second.
	}
	settings := []string{"GOTRACEBACK=single", fmt.Sprint("GOMAXPROCS=", processors)}
	if !c.Collected {
		settings = append(settings, "GOGC=off", "GOMEMLIMIT=off")
	}
	if !c.Collected && !c.GoScheduled {
		settings = append(settings, "GODEBUG=asyncpreemptoff=1,"+os.Getenv("GODEBUG"), "ATOMSTRESS_OWN_PROCESSORS=1")
	}
	return settings
}

// restoreTimers takes [MonitorSlack] from every thread that can run a goroutine, so
// that sleeps and timers are on time.
//
// The runtime uses its idle threads before it starts any. So enough goroutines, which
// each keep a thread until all have one, reach them all. A thread that is started later
// may inherit the long slack again, so they also leave more idle than will be needed.
func (c PoolConfig) restoreTimers() {
	if c.TimerSlack == 0 {
		return
	}
	var restored, idle sync.WaitGroup
	release := make(chan struct{})
	for range sys.Threads() + c.processors() + c.Workers/8 + 4 {
		restored.Add(1)
		idle.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			sys.SetTimerSlack(c.TimerSlack)
			restored.Done()
			<-release
		})
	}
	restored.Wait()
	sys.SetTimerSlack(c.TimerSlack) // All the others are taken, so this thread is the last.
	close(release)
	idle.Wait()
	runtime.GOMAXPROCS(c.processors())
}
