//go:build amd64 || arm64

package harness_test

import (
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/results"
)

func program(t *testing.T, args string) (cmd *exec.Cmd, stdout, stderr *strings.Builder) {
	if harness.Race() {
		t.Skip("race builds refuse to time anything")
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd, stdout, stderr = exec.CommandContext(t.Context(), self, strings.Fields(args)...), new(strings.Builder), new(strings.Builder)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = t.TempDir(), append(os.Environ(), asProgram+"=1", "GOGC=100"), stdout, stderr
	return cmd, stdout, stderr
}

func resultOf(t *testing.T, cmd *exec.Cmd) *results.Result {
	t.Helper()
	r, err := results.ReadFile(filepath.Join(cmd.Dir, "out"))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// sweep returns what a sweep printed and, if it exited with 0, what it measured.
func sweep(t *testing.T, wantCode int, args string) (*analysis.Summary, string) {
	t.Helper()
	cmd, stdout, stderr := program(t, "sweep --no-plots --out out --runs 2 "+args)
	if cmd.Run(); cmd.ProcessState.ExitCode() != wantCode {
		t.Fatalf("sweep %s: %v, want exit %d\n%s", args, cmd.ProcessState, wantCode, stderr)
	}
	if wantCode != 0 {
		return nil, stderr.String()
	}
	return analysis.Summarize(resultOf(t, cmd)), stdout.String()
}

func TestUsersCodeRunsAsInProduction(t *testing.T) {
	t.Setenv("GODEBUG", "panicnil=1")
	s, _ := sweep(t, 0, "own --variants global,global-too,allocates,debugged,sleeps --workers 2 --time 600ms")
	p := s.Curves[0].Points[0]
	if none, one := p.Variant("global").Metrics["allocs"], p.Variant("allocates").Metrics["allocs"]; none > 0.1 || math.Abs(one-1) > 0.1 {
		t.Errorf("%v and %v allocations an operation, want 0 and 1", none, one)
	}
}

func TestASettingReachesOnlyItsVariant(t *testing.T) {
	s, _ := sweep(t, 0, "own --variants global,wants-7:knob=7,floats:place=none --workers 1 --time 300ms --no-profile")
	if m := s.Curves[0].Points[0].Variant("wants-7:knob=7"); m == nil || m.Ratio.Runs != 2 {
		t.Errorf("it was not paired with the reference: %+v", m)
	}
	if _, said := sweep(t, 3, "own --variants wants-7:knob=7,wants-7 --workers 1 --time 2s"); !strings.Contains(said, "variant wants-7: violation: knob is 0") {
		t.Error(said)
	}
}

func TestEachRoleHasItsRateAndWait(t *testing.T) {
	s, said := sweep(t, 0, "pipe --workers 3 --time 1s")
	points := s.Curves[0].Points
	roles := points[0].Variants[0].Roles
	if len(points) != 1 || len(roles) != 2 || !strings.Contains(said, "producer") {
		t.Fatalf("%d points, and the roles %+v:\n%s", len(points), roles, said)
	}
	// Every item that is sent is received.
	for _, role := range roles {
		if share := role.Throughput.Value / points[0].Variants[0].Throughput.Value; math.Abs(share-0.5) > 1e-6 || role.P99 <= 0 {
			t.Errorf("%+v has %v of the operations", role, share)
		}
	}
}

// The lock is held by the clock, so no machine can beat the ceiling.
func TestNoRateIsAboveItsCeiling(t *testing.T) {
	for _, model := range []string{"kernel", "go"} {
		s, _ := sweep(t, 0, harness.CeilingScenario+" --workers 1,24 --time 2s --no-profile --sched "+model)
		for _, p := range s.Curves[0].Points {
			if rate := p.Variants[0].Throughput.Value; rate <= 0 || rate > 1/harness.Hold.Seconds() {
				t.Errorf("%d workers under --sched %s: %v a second", p.Workers, model, rate)
			}
		}
	}
}

func TestRunningOutIsNoViolation(t *testing.T) {
	for _, variant := range []string{"vast-shared", "vast-heap"} {
		if _, said := sweep(t, 4, "own --workers 1 --time 2s --variants "+variant); !strings.Contains(said, "ran out of memory: raise") {
			t.Error(said)
		}
	}
}

func TestAPauseReachesTheChildrenAndIsNoData(t *testing.T) {
	const pause = 1500 * time.Millisecond
	cmd, _, stderr := program(t, "sweep own --variants pauses --workers 1 --runs 3 --slice 100ms --time 1s --hang-after 1s --no-profile --no-plots --out out")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for deadline, child := time.Now().Add(time.Minute), 0; !sys.Stopped(child) || !sys.Stopped(cmd.Process.Pid); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the sweep and its child did not stop\n%s", stderr)
		}
		pid, _ := os.ReadFile(filepath.Join(cmd.Dir, pausedFile))
		child, _ = strconv.Atoi(string(pid))
	}
	time.Sleep(pause)
	if err := errors.Join(syscall.Kill(-cmd.Process.Pid, syscall.SIGCONT), cmd.Wait()); err != nil {
		t.Fatalf("%v\n%s", err, stderr)
	}
	setAside := 0
	for _, s := range resultOf(t, cmd).Series {
		if setAside += s.SetAside; time.Duration(slices.Max(s.NS)) >= pause {
			t.Errorf("run %d kept slices of %v ns", s.Run, s.NS)
		}
	}
	if setAside == 0 {
		t.Error("no round was set aside")
	}
}

func TestSelftestRefusesAHopelessTime(t *testing.T) {
	for args, want := range map[string]string{"selftest --time 0": "out of range", "selftest --time 100ms": "needs at least --time"} {
		cmd, _, stderr := program(t, args)
		if cmd.Run(); cmd.ProcessState.ExitCode() != 2 || !strings.Contains(stderr.String(), want) {
			t.Errorf("%s: %v, want %q in: %s", args, cmd.ProcessState, want, stderr)
		}
	}
}

// Each run checks that the word holds what the loop counted.
func TestThePlainLoopCountsItsOperations(t *testing.T) {
	s, _ := sweep(t, 0, harness.SwapScenario+" --workers 2 --time 600ms --no-profile")
	if m := s.Curves[0].Points[0].Variant(harness.TimedVariant); m == nil || m.Ratio.Runs != 2 {
		t.Errorf("it was not paired with the plain loop: %+v", m)
	}
}
