package lwlock

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"unsafe"

	"github.com/atomstress/atomstress/internal/testutil"
)

// rwEventually waits for a condition that a correct lock is bound to reach.
func rwEventually(t *testing.T, m *RWMutex, what string, reached func() bool) {
	t.Helper()
	for range 60_000 {
		if reached() {
			return
		}
		time.Sleep(time.Millisecond)
	}
	t.Fatalf("never happened: %s; state %#x", what, m.state.Load())
}

func rwAwaitFlags(t *testing.T, m *RWMutex, flags uint64) {
	t.Helper()
	rwEventually(t, m, fmt.Sprintf("flags %#x", flags), func() bool { return m.state.Load()&flags == flags })
}

// rwReadersAsleep asks the runtime, since the lock counts a reader before it sleeps.
func rwReadersAsleep() (n int) {
	stacks := make([]byte, 1<<20)
	for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
		if strings.Contains(stack, "[sync.RWMutex.RLock") && strings.Contains(stack, ".sleepAsReader") {
			n++
		}
	}
	return n
}

func rwAwaitWaiters(t *testing.T, m *RWMutex, readers, writers int) {
	t.Helper()
	rwEventually(t, m, fmt.Sprint(readers, " readers waiting and ", writers, " writers queued"), func() bool {
		return rwReadersAsleep() == readers && int(m.queue.length.Load()) == writers
	})
}

func rwCheckAtRest(t *testing.T, m *RWMutex) {
	t.Helper()
	if !m.TryLock() {
		t.Fatalf("not free at rest: state %#x", m.state.Load())
	}
	m.Unlock()
	if s := m.state.Load() % rwRelease &^ (rwPhase | rwWritten); s != 0 || m.queue.length.Load() != 0 || m.sleepers.Load() != 0 {
		t.Fatalf("at rest: state %#x, %d queued, %d asleep", s, m.queue.length.Load(), m.sleepers.Load())
	}
}

func rwSpreadNow(m *RWMutex, slots int) {
	m.raceHide()
	m.spreadOver(slots)
	m.raceShow()
}

func TestRWMutexFollowsSyncRWMutex(t *testing.T) {
	var m RWMutex
	var model sync.RWMutex
	random := rand.New(rand.NewPCG(1, 2))
	readers, writing := 0, false
	for step := range 20_000 { // Enough for the count of releases to wrap many times.
		got, want := false, false
		if step%7 == 0 {
			rwSpreadNow(&m, rwFewestSlots)
		}
		switch choice := random.IntN(6); {
		case choice == 0:
			got, want = m.TryLock(), model.TryLock()
			writing = writing || want
		case choice == 1:
			if got, want = m.TryRLock(), model.TryRLock(); want {
				readers++
			}
		case writing:
			m.Unlock()
			model.Unlock()
			writing = false
		case choice == 2:
			m.RLocker().Lock()
			model.RLock()
			readers++
		case readers > 0:
			m.RLocker().Unlock()
			model.RUnlock()
			readers--
		default:
			m.Lock()
			model.Lock()
			writing = true
		}
		if got != want {
			t.Fatalf("step %d: a try gave %v where sync.RWMutex gives %v", step, got, want)
		}
	}
}

func TestRWMutexMisusePanicsAndChangesNothing(t *testing.T) {
	type call = func(*RWMutex)
	nothing := func(*RWMutex) {}
	for _, c := range []struct {
		want                   string
		before, misuse, finish call
	}{
		{": Unlock", nothing, (*RWMutex).Unlock, nothing},
		{": RUnlock", nothing, (*RWMutex).RUnlock, nothing},
		{": Unlock", (*RWMutex).RLock, (*RWMutex).Unlock, (*RWMutex).RUnlock},
		{": RUnlock", (*RWMutex).Lock, (*RWMutex).RUnlock, (*RWMutex).Unlock},
	} {
		var m RWMutex
		c.before(&m)
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, c.want) {
					t.Errorf("panic %q, want one that names %q", got, c.want)
				}
			}()
			c.misuse(&m)
		}()
		c.finish(&m)
		rwCheckAtRest(t, &m)
	}
}

func TestRWMutexDoesNotAllocate(t *testing.T) {
	var m RWMutex
	if n := testing.AllocsPerRun(100, func() {
		m.Lock()
		_ = m.TryRLock()
		m.Unlock()
		m.RLock()
		_ = m.TryLock()
		m.RUnlock()
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestRWMutexFastPathsInline(t *testing.T) {
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		t.Skip("atomic additions may be calls on this architecture")
	}
	output, err := exec.Command(testutil.Program(t, "go"), "build", "-gcflags=-m", ".").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, method := range []string{"Lock", "Unlock", "RLock", "RUnlock"} {
		if !strings.Contains(string(output), "can inline (*RWMutex)."+method+"\n") {
			t.Errorf("%s is no longer inlined", method)
		}
	}
}

func TestRWMutexWaitingWriterKeepsNewReadersOut(t *testing.T) {
	var m RWMutex
	var group sync.WaitGroup
	written := false
	m.RLock()
	group.Go(func() {
		m.Lock()
		written = true
		m.Unlock()
	})
	rwAwaitFlags(t, &m, rwDraining)
	if m.TryRLock() {
		t.Fatal("TryRLock passed a waiting writer")
	}
	group.Go(func() {
		m.RLock()
		if !written {
			t.Error("RLock passed a waiting writer")
		}
		m.RUnlock()
	})
	rwAwaitWaiters(t, &m, 1, 0)
	m.RUnlock()
	group.Wait()
	rwCheckAtRest(t, &m)
}

func TestRWMutexAdmitsAReaderAheadOfQueuedWriters(t *testing.T) {
	const writers = 20
	var m RWMutex
	var group sync.WaitGroup
	writes := 0
	m.Lock()
	for range writers {
		group.Go(func() {
			m.Lock()
			writes++
			m.Unlock()
		})
	}
	group.Go(func() {
		m.RLock()
		defer m.RUnlock()
		if writes != 0 {
			t.Errorf("%d writers went ahead of the reader", writes)
		}
	})
	rwAwaitFlags(t, &m, rwNextWriter)
	rwAwaitWaiters(t, &m, 1, writers-1)
	m.Unlock()
	group.Wait()
	rwCheckAtRest(t, &m)
}

// The clock stands still in a bubble, so this also shows that no hand-off goes by it.
func TestRWMutexCannotBeRelockedPastAWaiter(t *testing.T) {
	for name, side := range map[string]func(*RWMutex) sync.Locker{
		"reader": (*RWMutex).RLocker,
		"writer": func(m *RWMutex) sync.Locker { return m },
	} {
		var m RWMutex
		for range 2 { // The lock outlives a bubble.
			synctest.Test(t, func(t *testing.T) {
				entered := false
				m.Lock()
				go func() {
					side(&m).Lock()
					entered = true
					side(&m).Unlock()
				}()
				for m.state.Load()&rwNextWriter == 0 && rwReadersAsleep() == 0 {
					runtime.Gosched()
				}
				m.Unlock()
				m.Lock()
				defer m.Unlock()
				if !entered {
					t.Errorf("a waiting %s was overtaken", name)
				}
			})
		}
	}
}

// A reader may be descheduled after its refused addition. The last real reader
// then wakes nobody, and the duty falls to that one.
func TestRWMutexRefusedReaderInheritsTheWakeup(t *testing.T) {
	var m RWMutex
	var group sync.WaitGroup
	m.RLock()
	group.Go(func() {
		m.Lock()
		defer m.Unlock()
	})
	rwAwaitFlags(t, &m, rwDraining)
	s := m.state.Add(rwReader)
	m.RUnlock()
	m.raceHide()
	m.rLockSlow(s)
	m.raceAcquired(rwReader)
	m.RUnlock()
	group.Wait()
	rwCheckAtRest(t, &m)
}

func TestRWMutexDoesNotSpinOnOneProcessor(t *testing.T) {
	defer rwCountProcs()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var m RWMutex
	m.spinUntil(rwClaimed, rwClaimed) // One failed spin is how it learns of a change.
	if m.worthSpinning() {
		t.Error("it would spin at GOMAXPROCS=1")
	}
	if runtime.GOMAXPROCS(2); runtime.NumCPU() > 1 && !m.worthSpinning() {
		t.Error("it would not spin at GOMAXPROCS=2")
	}
}

// If a writer waited for every woken reader to be scheduled, each would go back to
// sleep after one read.
func TestRWMutexRareWritesStartNoConvoyOfReaders(t *testing.T) {
	const goroutines, calls, writeOneIn = 64, 100_000, 500
	defer rwCountProcs()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	rwCountProcs()
	var m RWMutex
	var group sync.WaitGroup
	var made, last, switches atomic.Int64
	m.Lock()
	for id := range int64(goroutines) {
		group.Go(func() {
			for n := made.Add(1); n < calls; n = made.Add(1) {
				side := m.RLocker()
				if n%writeOneIn == 0 {
					side = &m
				}
				side.Lock()
				if last.Swap(id) != id {
					switches.Add(1)
				}
				side.Unlock()
			}
		})
	}
	rwAwaitWaiters(t, &m, goroutines, 0)
	m.Unlock()
	for made.Load() < calls { // A writer that only writes.
		m.Lock()
		runtime.Gosched()
		m.Unlock()
	}
	group.Wait()
	if n := switches.Load(); n > calls/4 {
		t.Errorf("%d switches of goroutine in %d calls", n, calls)
	}
}

func TestRWMutexIsSmall(t *testing.T) {
	if size := unsafe.Sizeof(RWMutex{}); !rwRace && size > 48 {
		t.Errorf("%d bytes", size)
	}
}

func TestRWMutexWakesQueuedReadersTogether(t *testing.T) {
	const readers = 5
	var m RWMutex
	var group, inside sync.WaitGroup
	inside.Add(readers)
	m.Lock()
	for range readers {
		group.Go(func() {
			m.RLock()
			defer m.RUnlock()
			inside.Done()
			inside.Wait()
		})
	}
	rwAwaitWaiters(t, &m, readers, 0)
	m.Unlock()
	group.Wait()
	rwCheckAtRest(t, &m)
}

func TestRWMutexStarvesNobody(t *testing.T) {
	for _, hogs := range []string{"readers", "writers"} {
		for _, victim := range []string{"readers", "writers"} {
			var m RWMutex
			sides := map[string]sync.Locker{"readers": m.RLocker(), "writers": &m}
			var group sync.WaitGroup
			var served atomic.Bool
			for range 3 {
				group.Go(func() {
					for !served.Load() {
						sides[hogs].Lock()
						time.Sleep(100 * time.Microsecond)
						sides[hogs].Unlock()
					}
				})
			}
			group.Go(func() {
				for range 5 {
					time.Sleep(time.Millisecond)
					sides[victim].Lock()
					runtime.Gosched()
					sides[victim].Unlock()
				}
				served.Store(true)
			})
			rwEventually(t, &m, victim+" getting past "+hogs, served.Load)
			group.Wait()
			rwCheckAtRest(t, &m)
		}
	}
}

// Rounds are short and end at rest, because later traffic would cure a lost wakeup.
func TestRWMutexUnderStress(t *testing.T) {
	const writerWeight = 1 << 16
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, procs := range []int{1, 2, 8} {
		runtime.GOMAXPROCS(procs)
		for round := range 60 {
			var m RWMutex
			var inside, finished atomic.Int32
			var writes atomic.Int64
			var guarded int64
			workers, reads := 2+round%15, round%4*30
			for id := range workers {
				go func() {
					defer finished.Add(1)
					random := rand.New(rand.NewPCG(uint64(round), uint64(id)))
					for range 200 {
						lock, try, unlock, weight := m.Lock, m.TryLock, m.Unlock, int32(writerWeight)
						if random.IntN(100) < reads {
							lock, try, unlock, weight = m.RLock, m.TryRLock, m.RUnlock, 1
						}
						if random.IntN(8) != 0 || !try() {
							lock()
						}
						if n := inside.Add(weight); n >= writerWeight && n != weight {
							t.Errorf("a writer has company: %#x", n)
						}
						if weight == writerWeight {
							guarded++
							writes.Add(1)
						}
						switch n := random.IntN(1000); {
						case n == 0:
							time.Sleep(time.Millisecond)
						case n < 50:
							runtime.Gosched()
						case n > 900:
							rwSpreadNow(&m, rwFewestSlots<<(n%3))
						case n < 100:
							rwPause(time.Duration(random.IntN(10_000)))
						}
						inside.Add(-weight)
						unlock()
					}
				}()
			}
			rwEventually(t, &m, "the end of a round", func() bool { return int(finished.Load()) == workers })
			if guarded != writes.Load() {
				t.Fatalf("%d of %d writes survived", guarded, writes.Load())
			}
			rwCheckAtRest(t, &m)
		}
	}
}

func ExampleRWMutex() {
	var mu RWMutex
	hits := map[string]int{}

	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			mu.Lock()
			defer mu.Unlock()
			hits["/"]++
		})
	}
	group.Wait()

	mu.RLock()
	defer mu.RUnlock()
	fmt.Println(hits["/"])
	// Output: 8
}
