package machine

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/atomstress/atomstress/internal/sys"
)

// maxCPUs is the largest machine that can be read.
const maxCPUs = 8192

// Read describes this machine, within the calling thread's affinity mask and
// the cgroup's cpuset. If sysroot is not empty it describes instead the machine
// whose sys and proc directories are saved there, within its saved cpuset.
//
// Missing files are no error: with none at all, the answer is one flat socket
// and a warning.
func Read(sysroot string) (*Machine, error) {
	r := &reader{Root: sys.Root(sysroot)}
	var affinity []int
	if r.Live() {
		affinity, _ = Affinity() // Without a mask, every online CPU is usable.
	} else if info, err := os.Stat(sysroot); err != nil {
		return nil, fmt.Errorf("cannot read the saved machine: %w; name a directory made by topo --capture", err)
	} else if !info.IsDir() {
		return nil, fmt.Errorf("the saved machine %s is not a directory; unpack it, and name the directory that holds sys", sysroot)
	}
	return r.machine(affinity)
}

// reader gathers one machine.
type reader struct {
	sys.Root
	online   []int
	warnings []string
	damaged  []string
}

func (r *reader) warnf(format string, args ...any) {
	r.warnings = append(r.warnings, fmt.Sprintf(format, args...))
}

func (r *reader) machine(affinity []int) (*Machine, error) {
	cpuinfo := r.Text("proc/cpuinfo")
	// The kernel keeps a live affinity mask within the cpuset.
	allowed := affinity
	if allowed == nil {
		allowed = r.allowed("Cpus_allowed_list", "cpus")
	}
	hidden := r.findOnline(cpuinfo, allowed)
	if len(r.online) > maxCPUs {
		return nil, fmt.Errorf("the machine has %d CPUs online, past the limit of %d", len(r.online), maxCPUs)
	}
	m := &Machine{Arch: r.arch(cpuinfo), Model: r.model(cpuinfo), OnlineCPUs: len(r.online) + hidden, Isolated: r.isolated()}
	m.Design = design(cpuinfo)
	var nodes map[int]int
	m.Nodes, nodes = r.nodes()
	cores, caches := r.cores(), r.caches()
	kinds := r.kinds(cores)
	sockets := r.sockets(m.Arch, cores, nodes)
	for _, id := range r.online {
		m.CPUs = append(m.CPUs, CPU{ID: id, Socket: sockets[id], Core: cores[id], Node: nodes[id], Cache: caches[id], Kind: kinds[id]})
	}
	r.joinClusters(m, len(r.armModels(cpuinfo)))
	m.OnlineSockets = len(m.Sockets())

	if allowed != nil {
		m.CPUs = slices.DeleteFunc(m.CPUs, func(c CPU) bool { return !has(allowed, c.ID) })
	}
	if len(m.CPUs) == 0 {
		return nil, errors.New("the cpuset allows none of the online CPUs, " + sys.FormatList(r.online))
	}
	if len(r.damaged) > 0 {
		r.warnf("the topology may be wrong: ignored %d damaged file(s), first %s", len(r.damaged), r.damaged[0])
	}
	m.Warnings = r.warnings
	return m, nil
}

// allowed returns the CPUs or the nodes to which the process is confined, or
// nil if it is not.
func (r *reader) allowed(statusKey, resource string) []int {
	if ids, _ := sys.ParseList(sys.ReadValue(r.Text("proc/self/status"), statusKey)); len(ids) > 0 {
		return ids
	}
	for _, dir := range r.Cgroups("cpuset") {
		for _, name := range []string{"cpuset.%s.effective", "cpuset.effective_%s", "cpuset.%s", "effective_%s", "%s"} {
			if ids, _ := r.list(dir + "/" + fmt.Sprintf(name, resource)); len(ids) > 0 {
				return ids
			}
		}
	}
	return nil
}

func (r *reader) list(name string) ([]int, bool) { return r.parse(name, sys.ParseList) }

// set reads a set of CPUs that the kernel gives both as a mask and as a list.
// Where they differ the mask is right. But a mask is as long as the machine is
// large, so on a very large machine, whose kernel is recent, the list comes first.
func (r *reader) set(mask, list string) ([]int, bool) {
	if len(r.online) > 1024 {
		if ids, ok := r.list(list); ok {
			return ids, true
		}
	}
	if ids, ok := r.parse(mask, sys.ParseMask); ok {
		return ids, true
	}
	return r.list(list)
}

func (r *reader) parse(name string, parse func(string) ([]int, error)) ([]int, bool) {
	text, ok := r.Lookup(name)
	if !ok {
		return nil, false
	}
	ids, err := parse(text)
	if err != nil {
		r.damaged = append(r.damaged, r.Path(name))
	}
	return ids, err == nil
}
