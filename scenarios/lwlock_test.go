package scenarios

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/bufstate"
	"github.com/atomstress/atomstress/lwlock"
	"github.com/atomstress/atomstress/results"
)

func TestLockCheckCanFail(t *testing.T) {
	for want, damage := range map[string]func(*lockBank[lwlock.Lock]){
		"writers overlapped": func(b *lockBank[lwlock.Lock]) { b.locks[0].second-- },
		"half done": func(b *lockBank[lwlock.Lock]) {
			b.workers[0].read(&ledger{first: 2, second: 1})
		},
		"not at rest": func(b *lockBank[lwlock.Lock]) {
			var leaker lwlock.Worker[atomics.Tuned]
			leaker.Init(lwlock.Config{})
			leaker.Acquire(&b.locks[0].lock, lwlock.Shared)
		},
	} {
		env := testEnv(lwlockScenario(), 1, nil)
		bank := newLockBank[lwlock.Lock](env)
		load := lwlockWorkload(&lockRig{Env: env}, bank, wholeLocks(bank), nil)
		bank.join(&Worker{}).write(&bank.locks[0].ledger)
		if err := load.Check(1); err != nil {
			t.Fatal(err)
		}
		damage(bank)
		if err := load.Check(1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheLedgerIsOffTheLocksLines(t *testing.T) {
	var g guarded[lwlock.Lock]
	if gap := unsafe.Offsetof(g.lock) - unsafe.Offsetof(g.ledger); gap == 0 || gap%128 != 0 {
		t.Errorf("the lock is %d bytes after the ledger", gap)
	}
}

func TestBufferCheckCanFail(t *testing.T) {
	pool := bufstate.NewPool(16, nil)
	if err := checkBuffers(pool, []bufferPage{{changes: 2}}, []*bufferVisitor{{writes: 2}}); err != nil {
		t.Fatal(err)
	}
	if checkBuffers(pool, []bufferPage{{changes: 1}}, []*bufferVisitor{{writes: 2}}) == nil {
		t.Error("a lost change passed")
	}
	if checkBuffers(pool, nil, []*bufferVisitor{{misplaced: 1}}) == nil {
		t.Error("a page that changed under its pin passed")
	}
}

func TestLockOptionsAndPeersUnderTraffic(t *testing.T) {
	s := lwlockScenario()
	for _, set := range []map[string]string{
		{"reads": "0", "hold": "0", "think": "0", "add": "strategy", "dequeue": "three-state"},
		{"reads": "90", "locks": "3", "shared": "fetch-add", "refusal": "load", "spin": "20", "wakeup": "once"},
		{"locks": "2", "sublocks": "4", "list": "futex", "preempt": "2000", "preempt-for": "10us"},
	} {
		for _, v := range append(s.Variants, s.Yardstick) {
			if set["preempt"] != "" && v.Caveat != nil {
				if _, err := v.Caveat(map[string][]string{"preempt": {"0", "5"}}); err == nil {
					t.Errorf("%s would ignore preemption", v.Name)
				}
				continue
			}
			for _, goScheduled := range []bool{false, true} {
				env := testEnv(s, 6, set)
				env.GoScheduled = goScheduled
				if err := exercise(v, env, 5000).Check(6 * 5000); err != nil {
					t.Errorf("%s with %v: %v", v.Name, set, err)
				}
			}
		}
	}
}

func lockCounts(name string, workers, each int, set map[string]string) results.Counts {
	s := builtin[slices.IndexFunc(builtin, func(s Scenario) bool { return s.Name == name })]
	env := testEnv(s, workers, set)
	env.Instrumented = true
	return exercise(s.Variants[0], env, each).Counts()
}

func TestNimbleKeepsWhatElseWasSet(t *testing.T) {
	for set, want := range map[string]int{"0": 8, "100": 100} {
		c := nimble(lockConfig(testEnv(lwlockScenario(), 1, map[string]string{"spin": set, "postgres": "18"})))
		if !c.WakeOnce || !c.SharedByAdd || !c.Postgres18 || c.SpinBeforeQueue != want {
			t.Errorf("spin=%s gave %+v", set, c)
		}
	}
}

// One worker, or readers alone, make one compare-and-swap and one subtraction,
// which is why the patch cannot matter to them.
func TestUncontendedLockNeverTouchesTheWaitList(t *testing.T) {
	for workers, reads := range map[int]string{1: "50", 4: "100"} {
		got := lockCounts("lwlock", workers, 1000, map[string]string{"reads": reads})
		if sites := slices.Sorted(maps.Keys(got.Sites)); !slices.Equal(sites, []string{"attempt", "release"}) {
			t.Errorf("%d workers used the sites %v", workers, sites)
		}
		if want := uint64(workers * 1000); got.Sites["attempt"].Calls != want || got.Sites["release"].Calls != want || got.ListHolds+got.Parks != 0 {
			t.Errorf("%d workers counted %+v", workers, got)
		}
	}
}

func TestDefaultsRunTheStrategy(t *testing.T) {
	if got := lockCounts("waitlist", 1, 1000, nil); got.Sites["list-lock"].Calls != 1000 || got.Sites["list-unlock"].Calls != 1000 {
		t.Errorf("waitlist counted %v", got.Sites)
	}
	if got := lockCounts("bufstate", 1, 1000, nil); got.Sites["lock-header"].Calls <= 1000 || got.Sites["clock-hand"].Calls == 0 || got.Sites["mark-dirty"].Calls == 0 {
		t.Errorf("bufstate counted %v", got.Sites)
	}
}

func TestParamsHaveOneSpelling(t *testing.T) {
	hold := lwlockScenario().Params[1]
	for text, want := range map[string]string{"1000ns": "1us", " 1µs": "1us", "0s": "0", "0": "0"} {
		if got, err := hold.Parse(text); err != nil || got != want {
			t.Errorf("%q became %q, %v", text, got, err)
		}
	}
	for _, text := range []string{"200", "-1ns", "1h", "NaN", ""} {
		if _, err := hold.Parse(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestAReaderTakesOneSublockAndAWriterAll(t *testing.T) {
	for reads, want := range map[string]uint64{"100": 100, "0": 1600} {
		if got := lockCounts("lwlock", 1, 100, map[string]string{"reads": reads, "sublocks": "16"}); got.Sites["attempt"].Calls != want {
			t.Errorf("with reads=%s: %v", reads, got.Sites)
		}
	}
}

func TestPreemptedHoldersSleep(t *testing.T) {
	for _, name := range []string{"lwlock", "waitlist"} {
		start := time.Now()
		lockCounts(name, 1, 100, map[string]string{"preempt": "10", "preempt-for": "2ms"})
		if took := time.Since(start); took < 20*time.Millisecond {
			t.Errorf("%s slept ten times in %v", name, took)
		}
	}
}

func TestABatchSparesTheClockHand(t *testing.T) {
	ticks := func(batch string) uint64 {
		return lockCounts("bufstate", 1, 1000, map[string]string{"misses": "100", "batch": batch}).Sites["clock-hand"].Calls
	}
	// A lone worker visits the same buffers either way.
	if single, batched := ticks("1"), ticks("8"); batched != (single+7)/8 {
		t.Errorf("%d additions became %d", single, batched)
	}
}

func TestTheCombinedWordSavesOneOperationAVisit(t *testing.T) {
	// The map's lock takes two. The rest are pin, lock, unlock and unpin.
	for version, want := range map[string]uint64{"18": 600, "master": 500} {
		var calls uint64
		for _, tries := range lockCounts("bufstate", 1, 100, map[string]string{"postgres": version, "visit": "read", "misses": "0", "writes": "0"}).Sites {
			calls += tries.Calls
		}
		if calls != want {
			t.Errorf("%s made %d atomic operations, want %d", version, calls, want)
		}
	}
}

func TestTheCombinedWordUnderTraffic(t *testing.T) {
	s := builtin[slices.IndexFunc(builtin, func(s Scenario) bool { return s.Name == "bufstate" })]
	for _, v := range s.Variants {
		for _, visit := range []string{"header", "read"} {
			env := testEnv(s, 6, map[string]string{"postgres": "master", "visit": visit, "buffers": "16", "misses": "20", "batch": "4"})
			if err := exercise(v, env, 2000).Check(6 * 2000); err != nil {
				t.Errorf("%s with visit=%s: %v", v.Name, visit, err)
			}
		}
	}
}
