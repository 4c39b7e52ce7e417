package harness

import (
	"os"
	"os/exec"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/atomstress/atomstress/internal/sys"
)

// Any of the runtime's threads may be the one that waits for a workload's timer.
func TestOnlyTheMonitorKeepsTheLongSlack(t *testing.T) {
	const inChild = "ATOMSTRESS_TEST_SLACK"
	config := PoolConfig{Workers: 16, TimerSlack: 61 * time.Microsecond}
	if os.Getenv(inChild) == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(append(os.Environ(), config.Environment()...), inChild+"=1")
		runtime.LockOSThread() // For good, so that the thread and its slack end with the test.
		if sys.SetTimerSlack(MonitorSlack); sys.TimerSlack() != MonitorSlack {
			t.Skip("this kernel does not show a thread's timer slack")
		}
		if output, err := child.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, output)
		}
		return
	}
	if sys.TimerSlack() != MonitorSlack {
		t.Fatalf("the child started with a slack of %v", sys.TimerSlack())
	}
	config.restoreTimers()
	var locked, ended sync.WaitGroup
	locked.Add(config.processors())
	for range config.processors() {
		ended.Go(func() {
			runtime.LockOSThread()
			if slack := sys.TimerSlack(); slack != config.TimerSlack {
				t.Errorf("a thread has a slack of %v", slack)
			}
			locked.Done()
			locked.Wait()
		})
	}
	ended.Wait()
}
