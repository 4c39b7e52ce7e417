package machine

import (
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/atomstress/atomstress/internal/sys"
)

// quota returns the tightest CPU limit on the way up the cgroup tree, in CPUs,
// or zero for none.
func quota(root sys.Root) float64 {
	least := 0.0
	for _, dir := range root.Cgroups("cpu") {
		if q := groupQuota(root, dir); q > 0 && (least == 0 || q < least) {
			least = q
		}
	}
	return least
}

func groupQuota(root sys.Root, dir string) float64 {
	fields := strings.Fields(root.Text(dir + "/cpu.max"))
	if len(fields) != 2 {
		fields = []string{root.Text(dir + "/cpu.cfs_quota_us"), root.Text(dir + "/cpu.cfs_period_us")}
	}
	// No limit is "max" in version 2 and -1 in version 1.
	allowance, _ := strconv.ParseInt(fields[0], 10, 64)
	period, _ := strconv.ParseInt(fields[1], 10, 64)
	if allowance <= 0 || period <= 0 {
		return 0
	}
	return float64(allowance) / float64(period)
}

// ThreadsNeeded returns the most threads that one child process may have. Beside
// the workers' own, the Go runtime starts a thread for each of its processors when
// it preempts or collects garbage, and it has a processor for each pinned worker.
func ThreadsNeeded(workers, cpus int, pinned bool) int {
	const runtimeThreads = 16
	if pinned {
		return 2*workers + runtimeThreads
	}
	return cpus + runtimeThreads
}

// threadLimit returns how many more threads could start, at least 1, or zero if unknown.
func threadLimit(root sys.Root) int {
	known, room := false, int64(math.MaxInt32)
	limit := func(most, used int64) { known, room = true, min(room, most-used) }
	_, threads := threadCounts(root)
	if most, ok := root.Int("proc/sys/kernel/threads-max"); ok {
		limit(most, threads)
	}
	status := root.Text("proc/self/status")
	visible, own := visibleThreads(root, realUser(status))
	if most, ok := root.Int("proc/sys/kernel/pid_max"); ok {
		limit(most, visible)
	}
	for _, dir := range root.Cgroups("pids") {
		if most, ok := root.Int(dir + "/pids.max"); ok {
			used, _ := root.Int(dir + "/pids.current")
			limit(most, used)
		}
	}
	if most, ok := numberAfter(root.Text("proc/self/limits"), "Max processes "); ok && !exempt(root, status) {
		limit(most, own)
	}
	if !known {
		return 0
	}
	return int(max(room, 1))
}

// visibleThreads counts the threads of this pid namespace, and those of one user.
// Every one of a user's counts against ulimit -u, whichever process has it.
func visibleThreads(root sys.Root, user string) (all, own int64) {
	entries, _ := os.ReadDir(root.Path("proc"))
	for _, entry := range entries {
		if _, err := strconv.Atoi(entry.Name()); err != nil {
			continue
		}
		status := root.Text("proc/" + entry.Name() + "/status")
		threads, _ := strconv.ParseInt(sys.ReadValue(status, "Threads"), 10, 64)
		if all += threads; realUser(status) == user {
			own += threads
		}
	}
	return all, own
}

func realUser(status string) string {
	user, _, _ := strings.Cut(sys.ReadValue(status, "Uid"), "\t")
	return user
}

// exempt reports whether the kernel ignores ulimit -u for this process. It does
// for the host's root and for two capabilities, but not in a user namespace.
func exempt(root sys.Root, status string) bool {
	const sysAdmin, sysResource = 1 << 21, 1 << 24
	if users, ok := root.Lookup("proc/self/uid_map"); ok && !slices.Equal(strings.Fields(users), []string{"0", "0", "4294967295"}) {
		return false
	}
	capabilities, _ := strconv.ParseUint(sys.ReadValue(status, "CapEff"), 16, 64)
	return realUser(status) == "0" || capabilities&(sysAdmin|sysResource) != 0
}

// numberAfter returns the number that follows label at the start of a line.
func numberAfter(text, label string) (int64, bool) {
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(line, label); ok {
			digits, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
			n, err := strconv.ParseInt(digits, 10, 64)
			return n, err == nil
		}
	}
	return 0, false
}
