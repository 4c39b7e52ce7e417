//go:build amd64 || arm64

// Package harness_test runs real sweeps of workloads that report what the harness
// does to them. No test here depends on how fast anything is.
package harness_test

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
	"weak"

	"github.com/atomstress/atomstress/cli"
	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/scenarios"
)

// asProgram makes the test binary act as atomstress with these scenarios.
const asProgram = "ATOMSTRESS_TEST_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		cli.Main(append(harness.Scenarios(), own, pipe)...)
	}
	m.Run()
}

func each(op func(), check func(ops uint64) error) scenarios.Workload {
	return scenarios.Workload{Check: check, Start: func(*scenarios.Worker) scenarios.Batch {
		return func(n int) {
			for range n {
				op()
			}
		}
	}}
}

func sound(uint64) error { return nil }

func expect(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}

var (
	global  atomic.Uint64
	garbage atomic.Pointer[[64]byte]
)

// countGlobally is sound only if it has the process to itself.
func countGlobally(*scenarios.Env) scenarios.Workload {
	global.Store(0)
	return each(func() { global.Add(1) }, func(ops uint64) error {
		return expect(global.Swap(0) == ops, "the count is not %d", ops)
	})
}

// pausedFile holds the id of the child that paused the sweep.
const pausedFile = "paused"

// pauseOnce does what Ctrl-Z does, in the middle of the first slice that follows a finished run.
func pauseOnce(*scenarios.Env) scenarios.Workload {
	r, err := results.ReadFile("out")
	_, absent := os.Stat(pausedFile)
	due, done := err == nil && len(r.Series) > 0 && absent != nil, 0
	return each(func() {
		time.Sleep(time.Millisecond)
		if done++; due && done == 10 && os.WriteFile(pausedFile, fmt.Append(nil, os.Getpid()), 0o600) == nil {
			syscall.Kill(0, syscall.SIGTSTP)
			time.Sleep(10 * time.Millisecond)
		}
	}, sound)
}

var own = scenarios.Scenario{Name: "own", Params: []scenarios.Param{scenarios.Int("knob", "a setting", 0, 0, 9)}, Variants: []scenarios.Variant{
	{Name: "global", Build: countGlobally},
	{Name: "global-too", Build: countGlobally},
	{Name: "allocates", Build: func(e *scenarios.Env) scenarios.Workload {
		kept := scenarios.Shared[*[64]byte](e)
		*kept = new([64]byte)
		alive := weak.Make(*kept)
		return each(func() { garbage.Store(new([64]byte)) }, func(uint64) error {
			defer runtime.KeepAlive(kept)
			runtime.GC()
			return errors.Join(expect(alive.Value() != nil, "shared memory lost its pointer"), expect(os.Getenv("GOGC") != "off", "the collector is off"))
		})
	}},
	{Name: "wants-7", Build: func(e *scenarios.Env) scenarios.Workload {
		return each(func() {}, func(uint64) error { return expect(e.Int("knob") == 7, "knob is %d", e.Int("knob")) })
	}},
	{Name: "floats", Build: func(*scenarios.Env) scenarios.Workload {
		var pinned atomic.Bool
		return each(func() {
			if cpus, _ := machine.Affinity(); len(cpus) < runtime.NumCPU() {
				pinned.Store(true)
			}
		}, func(uint64) error { return expect(!pinned.Load(), "it was pinned") })
	}},
	{Name: "debugged", Build: func(*scenarios.Env) scenarios.Workload {
		return each(func() {}, func(uint64) error {
			return expect(strings.Contains(os.Getenv("GODEBUG"), "panicnil=1"), "GODEBUG is %q", os.Getenv("GODEBUG"))
		})
	}},
	{Name: "vast-shared", Build: func(e *scenarios.Env) scenarios.Workload {
		scenarios.SharedSlice[[1 << 20]byte](e, 1<<27)
		return each(func() {}, sound)
	}},
	{Name: "vast-heap", Build: func(*scenarios.Env) scenarios.Workload {
		vast := make([][1 << 20]byte, 1<<27)
		return each(func() { vast[0][0]++ }, sound)
	}},
	{Name: "pauses", Build: pauseOnce},
	{Name: "sleeps", Build: func(*scenarios.Env) scenarios.Workload {
		return each(func() { time.Sleep(time.Microsecond) }, func(uint64) error {
			slack := make(chan time.Duration)
			go func() { slack <- sys.TimerSlack() }()
			return expect(<-slack < harness.MonitorSlack, "its timers are late")
		})
	}},
}}

var pipe = scenarios.Scenario{
	Name: "pipe", GoScheduled: true, Roles: []scenarios.Role{{Name: "producer"}, {Name: "consumer", Share: 2}},
	Variants: []scenarios.Variant{{Name: "channel", Build: func(e *scenarios.Env) scenarios.Workload {
		items := make(chan int)
		return scenarios.Workload{
			Check: func(uint64) error {
				return expect(e.Roles["consumer"] == 2*e.Roles["producer"], "the roles are %v", e.Roles)
			},
			Start: func(w *scenarios.Worker) scenarios.Batch {
				var in, out chan int
				if in = items; w.Role == "producer" {
					in, out = nil, items
				}
				return func(n int) {
					for ; n > 0; n-- {
						select {
						case out <- n:
						case <-in:
						case <-w.Rest:
							w.Undone = n
							return
						}
					}
				}
			},
		}
	}}},
}
