package machine

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/sys"
)

// captured matches the files that are saved as they are.
var captured = []string{
	sys.CPUDir + "/online",
	sys.CPUDir + "/offline",
	sys.CPUDir + "/present",
	sys.CPUDir + "/smt/active",
	sys.CPUDir + "/cpu[0-9]*/online",
	sys.CPUDir + "/cpu[0-9]*/cpu_capacity",
	sys.CPUDir + "/cpu[0-9]*/regs/identification/midr_el1",
	sys.CPUDir + "/cpu[0-9]*/" + governorFile,
	sys.CPUDir + "/cpu[0-9]*/topology/physical_package_id",
	sys.CPUDir + "/cpu[0-9]*/cpufreq/cpuinfo_max_freq",
	sys.CPUDir + "/cpu[0-9]*/topology/die_id",
	sys.CPUDir + "/cpu[0-9]*/topology/core_*",
	sys.CPUDir + "/cpu[0-9]*/topology/package_cpus*",
	sys.CPUDir + "/cpu[0-9]*/topology/thread_siblings*",
	sys.CPUDir + "/cpu[0-9]*/cache/index*/level",
	sys.CPUDir + "/cpu[0-9]*/cache/index*/type",
	sys.CPUDir + "/cpu[0-9]*/cache/index*/shared_cpu_*",
	sys.NodeDir + "/has_memory",
	sys.NodeDir + "/node[0-9]*/cpumap",
	sys.NodeDir + "/node[0-9]*/cpulist",
	sys.NodeDir + "/node[0-9]*/distance",
	sys.NodeDir + "/node[0-9]*/meminfo",
	"sys/devices/cpu_*/cpus",
	clockDir + "*_clocksource",
	noTurboFile, boostFile, vendorFile, productFile, xenFile,
	"proc/sys/kernel/osrelease",
	"proc/sys/kernel/numa_balancing",
}

// Capture saves into dir, which must be new or empty, the files from which
// [topology.Read] and [Describe] would give m again. Cgroup paths, mounts and
// serial numbers can name a host or a user, so only the limits are kept.
func Capture(dir, sysroot string, m *Machine) error {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty; name a new directory", dir)
	}
	root := sys.Root(sysroot)
	files := limitFiles(root, m)
	files["proc/sys/kernel/arch"] = m.Arch
	files[sys.CPUDir+"/isolated"] = sys.FormatList(m.Isolated) // The command line names disks.
	files["proc/cpuinfo"] = anonymous(root.Text("proc/cpuinfo"))
	tree := os.DirFS(root.Path("."))
	for _, pattern := range captured {
		names, err := fs.Glob(tree, pattern)
		if err != nil {
			return err
		}
		for _, name := range names {
			if text, ok := root.Lookup(name); ok {
				files[name] = text
			}
		}
	}
	// A CPU may have none of these files, and yet count.
	for _, cpu := range append(root.Numbered(sys.CPUDir, "cpu"), m.IDs()...) {
		if err := os.MkdirAll(sys.Root(dir).Path(sys.CPUFile(cpu, "")), 0o777); err != nil {
			return err
		}
	}
	for name, text := range files {
		path := sys.Root(dir).Path(name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text+"\n"), 0o666); err != nil {
			return err
		}
	}
	return nil
}

// limitFiles states the process's limits as if it were in the root cgroup.
func limitFiles(root sys.Root, m *Machine) map[string]string {
	var nodes []int
	for _, node := range m.Nodes {
		if node.Allowed {
			nodes = append(nodes, node.ID)
		}
	}
	files := map[string]string{
		"proc/self/status": fmt.Sprintf("Cpus_allowed_list:\t%s\nMems_allowed_list:\t%s", sys.FormatList(m.IDs()), sys.FormatList(nodes)),
	}
	if root.CgroupHidden("cpu") {
		files["proc/self/cgroup"] = "0::/hidden"
	}
	files["proc/mounts"] = "none /sys/fs/cgroup cgroup2 rw 0 0"
	if root.FakesCPUs() {
		files["proc/mounts"] += "\nlxcfs /" + sys.CPUDir + " fuse.lxcfs rw 0 0"
	}
	if cpus := quota(root); cpus > 0 {
		files["sys/fs/cgroup/cpu.max"] = fmt.Sprintf("%.0f 1000000", cpus*1e6)
	}
	if threads := threadLimit(root); threads > 0 {
		files["sys/fs/cgroup/pids.max"] = fmt.Sprint(threads)
	}
	return files
}

// anonymous keeps the lines of cpuinfo that describe the design of a processor.
func anonymous(cpuinfo string) string {
	keys := []string{"processor", "vendor_id", "model name", "Model Name", "cpu model", "cpu", "uarch", "isa",
		"microcode", "flags", "CPU implementer", "CPU architecture", "CPU part",
		"cpu family", "model", "stepping", "CPU variant", "CPU revision", "revision", "marchid", "arch"}
	var kept strings.Builder
	for line := range strings.Lines(cpuinfo) {
		key, _, _ := strings.Cut(line, ":")
		if _, machine, ok := strings.Cut(line, "machine = "); ok {
			kept.WriteString("machine = " + machine)
		} else if slices.Contains(keys, strings.TrimSpace(key)) {
			kept.WriteString(line)
		}
	}
	return strings.TrimSpace(kept.String())
}
