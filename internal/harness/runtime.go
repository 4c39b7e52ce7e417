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
func (c CrewConfig) processors() int {
	if c.GoScheduled {
		return len(c.Allowed)
	}
	// With one for each worker and for our own threads, only the kernel decides who runs.
	return c.Workers + 4
}

// Environment returns what a child needs in its environment. It keeps the Go
// runtime out of the built-in scenarios, and leaves it as in production for the rest.
func (c CrewConfig) Environment() []string {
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

// restoreTimers takes [MonitorSlack] from every thread but the monitor, so that
// sleeps and timers are on time. New threads then inherit the usual slack.
//
// The runtime uses its idle threads before it starts any. So as many goroutines as
// there are threads, which each keep theirs until all have one, reach them all.
func (c CrewConfig) restoreTimers() {
	if c.TimerSlack == 0 {
		return
	}
	var restored sync.WaitGroup
	release := make(chan struct{})
	for range sys.Threads() {
		restored.Add(1)
		go func() {
			// First, because the first lock starts the thread from which others are copied.
			sys.SetTimerSlack(c.TimerSlack)
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			restored.Done()
			<-release
		}()
	}
	restored.Wait()
	close(release)
	runtime.GOMAXPROCS(c.processors())
}
