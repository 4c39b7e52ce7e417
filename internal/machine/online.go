package machine

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/sys"
)

// findOnline settles which CPUs are online. It returns how many more there are
// whose directories a container hides.
func (r *reader) findOnline(cpuinfo string, allowed []int) (hidden int) {
	listed, _ := r.list(sys.CPUDir + "/online")
	dirs := r.Numbered(sys.CPUDir, "cpu")
	// An offline CPU keeps its directory, and says there that it is offline.
	running := slices.DeleteFunc(slices.Clone(dirs), func(id int) bool { return r.Text(sys.CPUFile(id, "online")) == "0" })
	unlisted := without(running, listed)
	faked := len(listed) > 0 && (r.FakesCPUs() || slices.ContainsFunc(unlisted, func(id int) bool {
		return has(allowed, id) || r.Text(sys.CPUFile(id, "online")) == "1"
	}))
	switch {
	case len(dirs) == 0:
		r.online = listed
	case faked || len(listed) == 0:
		r.online = running
	default:
		r.online = common(running, listed)
	}
	// A live mask holds only online CPUs. A saved one may hold every possible CPU.
	if r.Live() {
		r.online = union(r.online, allowed)
	}
	if faked {
		host := r.hostCPUs(dirs)
		r.online = union(r.online, common(allowed, host))
		hidden = len(without(host, r.online))
		if hidden > 0 || !slices.Equal(r.online, listed) {
			r.warnf("%s/online says %s, but the machine has %d CPUs: a container's view, such as lxcfs gives, is ignored",
				sys.CPUDir, sys.FormatList(listed), len(r.online)+hidden)
		}
	}
	if len(r.online) == 0 {
		r.online, _ = sys.ParseList(strings.Join(sys.ReadValues(cpuinfo, "processor"), ","))
	}
	if len(r.online) == 0 {
		for id := range runtime.NumCPU() {
			r.online = append(r.online, id)
		}
		if !r.Live() {
			r.warnf("%s holds neither %s nor proc/cpuinfo: taking the number of CPUs from this machine", r.Root, sys.CPUDir)
		}
	}
	return hidden
}

// hostCPUs returns the online CPUs that show in files which lxcfs leaves alone.
func (r *reader) hostCPUs(dirs []int) []int {
	present, _ := r.list(sys.CPUDir + "/present")
	host := without(present, dirs)
	for _, node := range r.Numbered(sys.NodeDir, "node") {
		dir := fmt.Sprintf("%s/node%d/", sys.NodeDir, node)
		cpus, _ := r.set(dir+"cpumap", dir+"cpulist")
		host = union(host, cpus)
	}
	offline, _ := r.list(sys.CPUDir + "/offline")
	return without(host, offline)
}

// isolated returns the online CPUs that isolcpus, or a cpuset partition, takes
// out of the scheduler's balancing.
func (r *reader) isolated() []int {
	ids, listed := r.list(sys.CPUDir + "/isolated")
	if !listed {
		ids = bootIsolated(r.Text("proc/cmdline"), r.online[len(r.online)-1])
	}
	if dirs := r.Cgroups("cpuset"); len(dirs) > 0 {
		partitioned, _ := r.list(dirs[len(dirs)-1] + "/cpuset.cpus.isolated")
		ids = union(ids, partitioned)
	}
	return common(ids, r.online)
}

// bootIsolated reads isolcpus=[FLAG,...]LIST. With flags, only "domain" stops
// balancing, and N in the list is the last CPU.
func bootIsolated(cmdline string, last int) (ids []int) {
	for word := range strings.FieldsSeq(cmdline) {
		value, ok := strings.CutPrefix(word, "isolcpus=")
		start := strings.IndexAny(value, "0123456789N")
		if ok && start >= 0 && (start == 0 || strings.Contains(value[:start], "domain")) {
			ids, _ = sys.ParseList(strings.ReplaceAll(value[start:], "N", fmt.Sprint(last)))
		}
	}
	return ids
}

// union returns the members of either list in ascending order.
func union(a, b []int) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// without returns the members of a that are not in b, which is ascending.
func without(a, b []int) (rest []int) {
	for _, id := range a {
		if !has(b, id) {
			rest = append(rest, id)
		}
	}
	return rest
}

// common returns the members of both ascending lists.
func common(a, b []int) []int { return without(a, without(a, b)) }
