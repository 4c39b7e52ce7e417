package command

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// descendants stands for all of this process's. It is told when a child ends.
type descendants chan os.Signal

// adoptOrphans has orphans, such as daemons, become this process's children and not init's.
func adoptOrphans() (descendants, error) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return nil, fmt.Errorf("cannot keep track of the processes that a command starts: %w", err)
	}
	d := make(descendants, 1)
	signal.Notify(d, unix.SIGCHLD)
	return d, nil
}

// await waits for one child or, if pid is zero, until there is none. It reaps the
// others as they end, since a script may be waiting for one to vanish.
func (d descendants) await(ctx context.Context, pid int, usage *unix.Rusage) (status unix.WaitStatus, ended bool) {
	for {
		switch reaped, err := unix.Wait4(-1, &status, unix.WNOHANG|unix.WALL, usage); {
		case err == unix.ECHILD, reaped > 0 && reaped == pid:
			return status, true
		case reaped == 0:
			select {
			case <-d:
			case <-ctx.Done():
				return status, false
			}
		}
	}
}

// end asks the descendants to stop, and then kills them. It signals only children,
// whose numbers cannot pass to another process before they are reaped, and so
// works down a generation at a time.
func (d descendants) end() error {
	const poll, grace, giveUp = 10 * time.Millisecond, time.Second, 30 * time.Second
	asked := map[int]bool{}
	for began, wait := time.Now(), time.Duration(0); ; wait = poll {
		ctx, cancel := context.WithTimeout(context.Background(), wait)
		_, none := d.await(ctx, 0, nil)
		if cancel(); none {
			return nil
		}
		if time.Since(began) > giveUp {
			return fmt.Errorf("processes %v could not be ended; if they are another user's, stop them in --teardown", children())
		}
		for _, pid := range children() {
			if time.Since(began) > grace {
				unix.Kill(pid, unix.SIGKILL)
			} else if !asked[pid] {
				asked[pid] = unix.Kill(pid, unix.SIGTERM) == nil
			}
		}
	}
}

// children reads every process's parent, since not all kernels list a process's children.
func children() (pids []int) {
	self := strconv.Itoa(os.Getpid())
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat") // It may have ended.
		if afterName := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(afterName) > 1 && afterName[1] == self {
			pids = append(pids, pid)
		}
	}
	return pids
}
