package torture

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func repeatEmptyRounds(t *testing.T, c Config) *Report {
	t.Helper()
	c.Patience = time.Minute
	r, err := Supervise(t.Context(), c, func(d *Director) {
		d.Repeat(0, 10, func() { d.Round(2, func(int) {}) })
	})
	if err != nil || r.Fault != "" {
		t.Fatal(err, r)
	}
	return r
}

func TestRoundsGoOnUntilEnoughWereParallel(t *testing.T) {
	if runtime.NumCPU() < 2 {
		t.Skip("needs two CPUs")
	}
	for _, procs := range []int{1, 2} {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(procs))
		if r := repeatEmptyRounds(t, Config{Overtime: 5 * time.Minute}); r.Unchecked != nil || r.Parallel != 10 || runtime.GOMAXPROCS(0) != procs {
			t.Errorf("GOMAXPROCS was %d and is %d; %+v", procs, runtime.GOMAXPROCS(0), r)
		}
	}
}

func TestTooFewParallelRoundsAreAGap(t *testing.T) {
	check := func(c Config, want string) {
		t.Helper()
		if r := repeatEmptyRounds(t, c); r.Unchecked == nil || !strings.Contains(r.Unchecked.Cause, want) || r.Unchecked.Remedy == "" {
			t.Errorf("%+v gives %+v, want a gap about %q", c, r, want)
		}
	}
	check(Config{CPUs: 1, Overtime: time.Hour}, "only one CPU")
	check(Config{CPUs: 2}, "10 are needed")
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	check(Config{CPUs: 2, KeepProcs: true, Overtime: time.Hour}, "only one CPU")
}

func TestADirectorThatDoesNotFinishIsNoPass(t *testing.T) {
	c := Config{Patience: time.Minute}
	if r, err := Supervise(t.Context(), c, func(*Director) { runtime.Goexit() }); err != nil || !strings.Contains(r.Fault, "ended its goroutine") {
		t.Errorf("got %+v, %v", r, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if r, err := Supervise(ctx, c, func(d *Director) { d.Repeat(time.Hour, 1, cancel) }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestOurOwnWorkIsNotAHang(t *testing.T) {
	r, err := Supervise(t.Context(), Config{Patience: time.Millisecond}, func(d *Director) {
		d.Unwatched(func() { time.Sleep(2 * leastStalledTicks * tick) })
	})
	if err != nil || r.Fault != "" {
		t.Errorf("got %+v, %v", r, err)
	}
}

// Each period of the scheduler takes longer here than the patience.
func TestOverloadIsNotAHang(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var over atomic.Bool
	var hogs sync.WaitGroup
	for range 4 {
		hogs.Go(func() {
			for !over.Load() {
			}
		})
	}
	r, err := Supervise(t.Context(), Config{Patience: time.Millisecond}, func(d *Director) {
		d.Round(2, func(int) {
			for range 5 {
				runtime.Gosched()
			}
		})
	})
	over.Store(true)
	if hogs.Wait(); err != nil || r.Fault != "" {
		t.Errorf("got %+v, %v", r, err)
	}
}
