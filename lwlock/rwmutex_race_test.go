//go:build race

package lwlock

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

// Each program has two readers race on a variable, and takes them down a different path.
func TestRWMutexHidesNoRaceBetweenReaders(t *testing.T) {
	for name, around := range map[string]func(m *RWMutex, start func()){
		"alone": func(_ *RWMutex, start func()) { start() },
		"asleep": func(m *RWMutex, start func()) {
			m.Lock()
			defer m.Unlock()
			start()
			rwAwaitSleepers(t, 2)
		},
	} {
		t.Run(name, func(t *testing.T) {
			const child = "RWMUTEX_RACE_CHILD"
			if os.Getenv(child) == "" {
				command := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.count=5")
				command.Env = append(os.Environ(), child+"=1", "GORACE=atexit_sleep_ms=0")
				if out, _ := command.CombinedOutput(); !strings.Contains(string(out), "DATA RACE") || strings.Contains(string(out), "(*RWMutex)") {
					t.Errorf("want a report of the readers' race, and none about the lock:\n%s", out)
				}
				return
			}
			var m RWMutex
			var group sync.WaitGroup
			unguarded := 0
			around(&m, func() {
				group.Go(func() {
					unguarded++
					m.RLock()
					defer m.RUnlock()
				})
				group.Go(func() {
					time.Sleep(5 * time.Millisecond)
					m.RLock()
					defer m.RUnlock()
					unguarded++
				})
			})
			group.Wait()
		})
	}
}
