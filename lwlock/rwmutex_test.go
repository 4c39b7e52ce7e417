package lwlock

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/atomstress/atomstress/internal/testutil"
)

// rwStates makes an unlocked lock in each state that this build has.
var rwStates = map[string]func() *RWMutex{"new": func() *RWMutex { return new(RWMutex) }}

func rwInEachState(t *testing.T, test func(*testing.T, *RWMutex)) {
	for name, newLock := range rwStates {
		t.Run(name, func(t *testing.T) {
			m := newLock()
			test(t, m)
			rwCheckAtRest(t, m)
		})
	}
}

// rwEventually waits for a condition that a correct lock is bound to reach.
func rwEventually(t *testing.T, what string, reached func() bool) {
	t.Helper()
	for range 60_000 {
		if reached() {
			return
		}
		time.Sleep(time.Millisecond)
	}
	t.Fatalf("never happened: %s", what)
}

// rwAsleep asks the runtime how many goroutines sleep in an RWMutex.
func rwAsleep() (n int) {
	stacks := make([]byte, 1<<20)
	for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
		if strings.Contains(stack, " [sync.") && strings.Contains(stack, "lwlock.(*RWMutex)") {
			n++
		}
	}
	return n
}

func rwAwaitSleepers(t *testing.T, n int) {
	t.Helper()
	rwEventually(t, fmt.Sprint(n, " asleep"), func() bool { return rwAsleep() == n })
}

func rwCheckAtRest(t *testing.T, m *RWMutex) {
	t.Helper()
	if !m.TryLock() {
		t.Fatal("not free at rest")
	}
	m.Unlock()
}

func rwPanicOf(f func()) (message string) {
	defer func() { message = fmt.Sprint(recover()) }()
	f()
	return ""
}

func TestRWMutexFollowsSyncRWMutex(t *testing.T) {
	for _, newLock := range rwStates {
		for seed := range uint64(200) {
			rwFollow(t, newLock(), rand.New(rand.NewPCG(1, seed)))
		}
	}
}

func rwFollow(t *testing.T, m *RWMutex, random *rand.Rand) {
	var model sync.RWMutex
	readers, writing := 0, false
	for step := range 100 {
		got, want := false, false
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
		if got := rwPanicOf(func() { c.misuse(&m) }); !strings.Contains(got, c.want) {
			t.Errorf("panic %q, want one that names %q", got, c.want)
		}
		c.finish(&m)
		rwCheckAtRest(t, &m)
	}
}

func TestRWMutexIsLikeNewUntilContended(t *testing.T) {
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
	if !reflect.DeepEqual(&m, new(RWMutex)) {
		t.Error("it differs from a new one")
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
	rwInEachState(t, func(t *testing.T, m *RWMutex) {
		var group sync.WaitGroup
		written := false
		m.RLock()
		group.Go(func() {
			m.Lock()
			written = true
			m.Unlock()
		})
		rwAwaitSleepers(t, 1)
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
		rwAwaitSleepers(t, 2)
		m.RUnlock()
		group.Wait()
	})
}

func TestRWMutexAdmitsReadersTogetherAheadOfQueuedWriters(t *testing.T) {
	const readers, writers = 5, 20
	rwInEachState(t, func(t *testing.T, m *RWMutex) {
		var group, inside sync.WaitGroup
		writes := 0
		m.Lock()
		for range writers {
			group.Go(func() {
				m.Lock()
				writes++
				m.Unlock()
			})
		}
		rwAwaitSleepers(t, writers)
		inside.Add(readers)
		for range readers {
			group.Go(func() {
				m.RLock()
				defer m.RUnlock()
				inside.Done()
				if inside.Wait(); writes != 0 {
					t.Errorf("%d writers went ahead of a reader", writes)
				}
			})
		}
		rwAwaitSleepers(t, writers+readers)
		m.Unlock()
		group.Wait()
	})
}

// The clock stands still in a bubble, so this also shows that no hand-off goes by it.
func TestRWMutexCannotBeRelockedPastAReader(t *testing.T) {
	rwInEachState(t, func(t *testing.T, m *RWMutex) {
		for range 2 { // The lock outlives a bubble.
			synctest.Test(t, func(t *testing.T) {
				entered := false
				m.Lock()
				go func() {
					m.RLock()
					entered = true
					m.RUnlock()
				}()
				for rwAsleep() == 0 {
					runtime.Gosched()
				}
				m.Unlock()
				m.Lock()
				defer m.Unlock()
				if !entered {
					t.Error("a waiting reader was overtaken")
				}
			})
		}
	})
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
			rwEventually(t, victim+" getting past "+hogs, served.Load)
			group.Wait()
			rwCheckAtRest(t, &m)
		}
	}
}

// Rounds are short and end at rest, because later traffic would cure a lost wakeup.
func TestRWMutexUnderStress(t *testing.T) {
	const writerWeight = 1 << 16
	states := slices.Sorted(maps.Keys(rwStates))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, procs := range []int{1, 2, 8} {
		runtime.GOMAXPROCS(procs)
		for round := range 60 {
			m := rwStates[states[round%len(states)]]()
			var inside, finished atomic.Int32
			var writes atomic.Int64
			var guarded int64
			workers, reads := 2+round%15, round/4%4*33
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
						}
						inside.Add(-weight)
						unlock()
					}
				}()
			}
			rwEventually(t, "the end of a round", func() bool { return int(finished.Load()) == workers })
			if guarded != writes.Load() {
				t.Fatalf("%d of %d writes survived", guarded, writes.Load())
			}
			rwCheckAtRest(t, m)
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
