package verify

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/anishathalye/porcupine"

	"github.com/atomstress/atomstress/internal/loops"
)

func TestEveryStrategyPasses(t *testing.T) {
	for _, c := range []Config{{}, {Workers: 70, Seed: 2}} {
		report, err := checkAtomics(t.Context(), c, loops.AllOps(), checkAdds, checkExchanges, checkBits, checkHistories)
		if err != nil || report.Failure != "" {
			t.Fatal(err, report.Failure)
		}
		if len(report.Subjects) != len(loops.AllOps()) {
			t.Errorf("got %d subjects, want each strategy at two widths", len(report.Subjects))
		}
		for _, s := range report.Subjects {
			if min(s.Adds, s.Exchanges, s.BitOps, s.Histories) == 0 {
				t.Errorf("a check did not run: %+v", s)
			}
		}
	}
}

type update = func(unsafe.Pointer, uint64) uint64

// torn loads and then stores. The yield makes the race likely on any machine.
func torn(o loops.Ops, next func(old, v uint64) uint64) update {
	return func(p unsafe.Pointer, v uint64) uint64 {
		old := o.Load(p)
		runtime.Gosched()
		o.Store(p, next(old, v))
		return old
	}
}

// stale is a hoisted loop that computes the new value only once.
func stale(o loops.Ops, next func(old, v uint64) uint64) update {
	return func(p unsafe.Pointer, v uint64) uint64 {
		old := o.Load(p)
		target := next(old, v)
		runtime.Gosched()
		for {
			seen := o.CompareExchange(p, old, target)
			if seen == old {
				return old
			}
			old = seen
		}
	}
}

func TestEachCheckCatchesItsFaults(t *testing.T) {
	or := func(old, v uint64) uint64 { return old | v }
	add := func(old, v uint64) uint64 { return old + v }
	replace := func(_, v uint64) uint64 { return v }
	for _, c := range []struct {
		name  string
		check atomicsCheck
		spoil func(*loops.Ops)
		want  string
	}{
		{"torn add", checkAdds, func(o *loops.Ops) { o.FetchAdd = torn(*o, add) }, "A1"},
		{"stale add", checkAdds, func(o *loops.Ops) { o.FetchAdd = stale(*o, add) }, "A1"},
		{"torn exchange", checkExchanges, func(o *loops.Ops) { o.Exchange = torn(*o, replace) }, "A1"},
		{"torn or", checkBits, func(o *loops.Ops) { o.FetchOr = torn(*o, or) }, "A2"},
		{"stale or", checkBits, func(o *loops.Ops) { o.FetchOr = stale(*o, or) }, "A2"},
		{"torn add in a history", checkHistories, func(o *loops.Ops) { o.FetchAdd = torn(*o, add) }, "not linearizable"},
		{"add that returns the new value", checkHistories, func(o *loops.Ops) {
			add, mask := o.FetchAdd, o.Mask()
			o.FetchAdd = func(p unsafe.Pointer, v uint64) uint64 { return (add(p, v) + v) & mask }
		}, "not linearizable"},
	} {
		for _, o := range loops.AllOps()[:2] {
			c.spoil(&o)
			report, err := checkAtomics(t.Context(), Config{Time: time.Minute, Workers: 4}, []loops.Ops{o}, c.check)
			if err != nil || !strings.Contains(report.Failure, c.want) {
				t.Errorf("%s, %d bits: got %q, %v; want %s", c.name, o.Width, report.Failure, err, c.want)
			}
		}
	}
}

func TestAnUndecidedHistoryIsNoPass(t *testing.T) {
	defer func(limit time.Duration) { searchLimit = limit }(searchLimit)
	searchLimit = time.Millisecond
	decided := make(chan struct{})
	defer close(decided)
	slow := operation{model: func(word, _, _ uint64) (uint64, uint64) { <-decided; return word, 0 }}
	if got := judge([]call{{operation: &slow, start: 1, end: 2}}, 1); got != porcupine.Unknown {
		t.Errorf("got %v", got)
	}
	defer func(all []operation) { operations = all }(operations)
	slow.call = operations[0].call
	operations = []operation{slow}
	report, err := checkAtomics(t.Context(), Config{}, loops.AllOps()[:1], checkHistories)
	if err != nil {
		t.Fatal(err)
	}
	if violation, unchecked := report.Verdict(); violation != "" || !strings.Contains(fmt.Sprint(unchecked), "ran out of time") {
		t.Errorf("got %q, %v", violation, unchecked)
	}
}

func TestAnOperationThatNeverReturnsIsAViolation(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	stuck := loops.AllOps()[0]
	stuck.FetchAdd = func(unsafe.Pointer, uint64) uint64 { <-release; return 0 }
	report, err := checkAtomics(t.Context(), Config{}, []loops.Ops{stuck}, func(r *atomicsRound) error {
		r.workers.watchdog.Patience = 10 * time.Millisecond
		return checkAdds(r)
	})
	if err != nil || !strings.Contains(report.Failure, "hang") {
		t.Errorf("got %q, %v", report.Failure, err)
	}
}
