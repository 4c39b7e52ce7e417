package sys

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const watcherVariable = "ATOMSTRESS_TEST_WATCHER"

// TestWatcherProcess is the process that is paused. For each line of input it says
// whether it was since the last.
func TestWatcherProcess(t *testing.T) {
	if os.Getenv(watcherVariable) == "" {
		t.Skip("runs only as the child of another test")
	}
	paused := WatchForPause()
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		was := paused()
		paused = WatchForPause()
		fmt.Println(was)
	}
}

func TestEveryKindOfPauseIsSeen(t *testing.T) {
	for name, pause := range map[string]func(*testing.T, *os.Process){
		"signal": func(t *testing.T, p *os.Process) {
			Freeze(p, true)
			await(t, func() bool { return Stopped(p.Pid) })
			Freeze(p, false)
		},
		"cgroup v1": freezer(":freezer:", "freezer.state", "FROZEN", "THAWED", "freezer.state", "FROZEN"),
		"cgroup v2": freezer("0::", "cgroup.freeze", "1", "0", "cgroup.events", "frozen 1"),
	} {
		t.Run(name, func(t *testing.T) {
			child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestWatcherProcess$")
			child.Env = append(os.Environ(), watcherVariable+"=1")
			in, _ := child.StdinPipe()
			out, _ := child.StdoutPipe()
			if err := child.Start(); err != nil {
				t.Fatal(err)
			}
			defer child.Wait()
			defer in.Close()
			expect := func(when string, want bool) {
				var got bool
				fmt.Fprintln(in)
				if _, err := fmt.Fscanln(out, &got); err != nil || got != want {
					t.Errorf("%s: paused is %v (%v)", when, got, err)
				}
			}
			expect("before", false)
			pause(t, child.Process)
			expect("after a pause", true)
			expect("later", false)
		})
	}
}

// freezer pauses a process in a new cgroup below ours.
func freezer(hierarchy, control, frozen, thawed, state, done string) func(*testing.T, *os.Process) {
	return func(t *testing.T, p *os.Process) {
		_, ours, _ := strings.Cut(Root("").Text("proc/self/cgroup"), hierarchy)
		ours, _, _ = strings.Cut(ours, "\n")
		var group string
		err := os.ErrNotExist
		for _, mount := range []string{"/sys/fs/cgroup", "/sys/fs/cgroup/unified", "/sys/fs/cgroup/freezer"} {
			if _, absent := os.Stat(filepath.Join(mount, "cgroup.controllers")); (absent == nil) == (hierarchy == "0::") {
				if _, absent = os.Stat(filepath.Join(mount, ours, "cgroup.procs")); absent == nil && ours != "" && group == "" {
					group, err = os.MkdirTemp(filepath.Join(mount, ours), "atomstress-test")
				}
			}
		}
		if err == nil {
			t.Cleanup(func() { os.Remove(group) })
			_, err = os.Stat(filepath.Join(group, control))
		}
		write := func(file, text string) error { return os.WriteFile(filepath.Join(group, file), []byte(text), 0) }
		if err != nil || write("cgroup.procs", fmt.Sprint(p.Pid)) != nil || write(control, frozen) != nil {
			t.Skip("needs the right to make a cgroup of this version")
		}
		defer write(control, thawed)
		await(t, func() bool { return strings.Contains(Root("").Text(filepath.Join(group, state)), done) })
	}
}

func await(t *testing.T, happened func() bool) {
	for limit := time.Now().Add(time.Minute); !happened(); time.Sleep(time.Millisecond) {
		if time.Now().After(limit) {
			t.Fatal("the process did not stop")
		}
	}
}
