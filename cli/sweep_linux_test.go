package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for ", what)
		}
	}
}

// childrenOf lists the live children of a process.
func childrenOf(parent int) (pids []int) {
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range stats {
		if state, ppid := processState(path); ppid == parent && state != "Z" {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			pids = append(pids, pid)
		}
	}
	return pids
}

func processState(statPath string) (state string, parent int) {
	stat, _ := os.ReadFile(statPath)
	fmt.Sscan(string(stat[strings.LastIndexByte(string(stat), ')')+1:]), &state, &parent)
	return state, parent
}

// startLongSweep returns once a sweep that has far to go has finished a child.
func startLongSweep(t *testing.T, cmd *exec.Cmd, dir string) {
	t.Helper()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the first series", func() bool {
		r, err := results.ReadFile(dir)
		return err == nil && len(r.Series) > 0
	})
}

func longSweep(dir string) []string {
	return []string{"sweep", "fetch-add", "--variants", "tuned", "--workers", "1,2", "--runs", "8", "--time", "3s", "--no-profile", "--out", dir}
}

func TestInterruptedSweepKeepsItsSeriesAndResumes(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		signal  syscall.Signal
		toChild bool
		code    int
	}{
		"interrupt":     {syscall.SIGINT, false, exitInterrupted},
		"terminate":     {syscall.SIGTERM, false, exitTerminated},
		"killed parent": {syscall.SIGKILL, false, -1},
		"killed child":  {syscall.SIGKILL, true, exitCannotJudge},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "terminate" || name == "killed child" {
				testutil.Long(t)
			}
			dir := t.TempDir()
			cmd, output := programCommand(t, longSweep(dir)...)
			startLongSweep(t, cmd, dir)
			// A stopped child cannot finish, so the signal is sure to find it there.
			var child int
			eventually(t, "a child", func() bool {
				children := childrenOf(cmd.Process.Pid)
				if len(children) == 0 || syscall.Kill(children[0], syscall.SIGSTOP) != nil {
					return false
				}
				child = children[0]
				time.Sleep(50 * time.Millisecond)
				state, _ := processState(fmt.Sprintf("/proc/%d/stat", child))
				command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", child))
				if state == "T" && strings.Contains(string(command), "sweep-child") {
					return true
				}
				syscall.Kill(child, syscall.SIGCONT)
				return false
			})
			target := cmd.Process.Pid
			if c.toChild {
				target = child
			}
			if err := syscall.Kill(target, c.signal); err != nil {
				t.Fatal(err)
			}
			if cmd.Wait(); cmd.ProcessState.ExitCode() != c.code {
				t.Fatalf("%v, want exit %d\n%s", cmd.ProcessState, c.code, output)
			}
			eventually(t, "the child's end", func() bool {
				state, _ := processState(fmt.Sprintf("/proc/%d/stat", child))
				return state == "" || state == "Z"
			})

			before := readSweep(t, dir)
			runProgram(t, exitOK, "sweep", "--resume", dir, "--time", "200ms", "--no-plots")
			after := readSweep(t, dir)
			if before.Complete || !after.Complete || len(after.Series) != 2*8*2 || !slices.Equal(after.Series[0].Ops, before.Series[0].Ops) {
				t.Errorf("%d series became %d; complete: %v, then %v", len(before.Series), len(after.Series), before.Complete, after.Complete)
			}
		})
	}
}

func TestSweepOutlivesItsBinary(t *testing.T) {
	dir, binary := t.TempDir(), filepath.Join(t.TempDir(), "atomstress")
	cmd, output := programCommand(t, "sweep", "fetch-add", "--workers", "1", "--runs", "20", "--time", "1s", "--no-profile", "--no-plots", "--out", dir)
	if copied, err := exec.Command(testutil.Program(t, "cp"), cmd.Path, binary).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, copied)
	}
	cmd.Path = binary
	startLongSweep(t, cmd, dir)
	if err := os.Remove(binary); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(binary, []byte("#!/bin/sh\nexit 9\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); err != nil || !readSweep(t, dir).Complete {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestWorkersStayInsideTheInheritedMask(t *testing.T) {
	allowed, err := machine.Affinity()
	if err != nil {
		t.Fatal(err)
	}
	last := allowed[len(allowed)-1]
	for _, sched := range []string{"kernel", "go"} {
		dir := t.TempDir()
		cmd, output := programCommand(t, "sweep", "fetch-add", "--variants", "tuned", "--sched", sched, "--place", "cores,none", "--workers", "3",
			"--runs", "1", "--time", "1s", "--no-profile", "--no-plots", "--out", dir)
		cmd.Path, cmd.Args = testutil.Program(t, "taskset"), append([]string{"taskset", "-c", strconv.Itoa(last)}, cmd.Args...)
		if err := cmd.Run(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		placements := readSweep(t, dir).Placements
		if len(placements) != 2 || slices.ContainsFunc(placements, func(p results.Placement) bool { return !slices.Equal(p.CPUs, []int{last, last, last}) }) {
			t.Errorf("--sched %s under taskset -c %d: %+v", sched, last, placements)
		}
	}
}
