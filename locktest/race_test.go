//go:build race

package locktest_test

import (
	"os"
	"os/exec"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/atomstress/atomstress/locktest"
	"github.com/atomstress/atomstress/lwlock"
)

const raceDetector = true

// expectRace runs racy in a copy of the calling test, in a process of its own.
func expectRace(t *testing.T, racy func()) {
	if os.Getenv("LOCKTEST_RACY_CHILD") != "" {
		racy()
		return
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "LOCKTEST_RACY_CHILD=1", "GORACE=halt_on_error=1")
	output, _ := child.CombinedOutput()
	expect(t, string(output), "DATA RACE")
}

// unordered excludes, but as far as the detector knows it orders nothing.
type unordered struct{ mu sync.Mutex }

func (l *unordered) Lock()   { runtime.RaceDisable(); l.mu.Lock(); runtime.RaceEnable() }
func (l *unordered) Unlock() { runtime.RaceDisable(); l.mu.Unlock(); runtime.RaceEnable() }

func TestDetectorSeesALockThatOrdersNothing(t *testing.T) {
	expectRace(t, func() { locktest.Run(t, func() *unordered { return new(unordered) }, locktest.For(time.Minute)) })
}

func TestDetectorSeesAWriteUnderRWMutexsReadLock(t *testing.T) {
	expectRace(t, func() {
		var mu lwlock.RWMutex
		var group sync.WaitGroup
		shared := 0
		for i := range 2 {
			group.Go(func() {
				time.Sleep(time.Duration(i) * 20 * time.Millisecond)
				mu.RLock()
				shared++
				mu.RUnlock()
			})
		}
		group.Wait()
	})
}

// The two calls never overlap, so only the recording could have ordered them.
func TestRecordingAHistoryHidesNoRace(t *testing.T) {
	expectRace(t, func() {
		runtime.GOMAXPROCS(1)
		locktest.Linearizable(t, func() *int { return new(int) }, locktest.Ops[*int]{
			"Add": func(n *int, c *locktest.Call) { *n++; c.Returns(*n) },
		}, brief, locktest.KeepProcs())
	})
}
