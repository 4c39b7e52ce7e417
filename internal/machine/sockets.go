package machine

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/sys"
)

// pack is what sysfs calls a package: its id and its set of siblings, each -1 if unknown.
type pack struct{ id, group int }

func (r *reader) sockets(arch string, cores, nodes map[int]int) map[int]int {
	groups := r.partition(func(cpu int) ([]int, bool) { return r.siblings(cpu, "core_siblings", "package_cpus") })
	packs := make(map[int]pack, len(r.online))
	anyID := false
	var homeless []int
	for _, cpu := range r.online {
		p := pack{-1, groups[cpu]}
		if id, ok := r.Int(sys.CPUFile(cpu, "topology/physical_package_id")); ok && id >= 0 {
			p.id, anyID = int(id), true
		}
		packs[cpu] = p
		if p == (pack{-1, -1}) {
			homeless = append(homeless, cpu)
		}
	}
	if len(homeless) > 0 {
		r.warnf("%s does not give the socket of CPUs %s: assuming one flat socket", r.Path(sys.CPUDir), sys.FormatList(homeless))
	}
	if strings.HasPrefix(arch, "ppc") && !anyID && maps.Equal(groups, cores) {
		r.warnf("the firmware does not say which cores share a socket: counting each NUMA node as one")
		for _, cpu := range r.online {
			packs[cpu] = pack{-1, nodes[cpu]}
		}
	}
	if r.idWins(arch, packs) {
		for cpu, p := range packs {
			if p.id >= 0 {
				packs[cpu] = pack{p.id, -1}
			}
		}
	}
	compare := func(a, b pack) int { return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.group, b.group)) }
	order := slices.Compact(slices.SortedFunc(maps.Values(packs), compare))
	numbers := make(map[int]int, len(packs))
	for cpu, p := range packs {
		numbers[cpu], _ = slices.BinarySearchFunc(order, p, compare)
	}
	return numbers
}

// idWins decides whether sets of siblings that have one package id are one
// socket. Some x86 kernels list each die as a package; elsewhere ids may repeat.
func (r *reader) idWins(arch string, packs map[int]pack) bool {
	x86 := arch == "amd64" || arch == "386"
	first := map[int]int{}
	for _, cpu := range r.online {
		p := packs[cpu]
		other, seen := first[p.id]
		if !seen {
			first[p.id] = cpu
		}
		if !seen || p.id < 0 || packs[other] == p {
			continue
		}
		if die := "topology/die_id"; r.Text(sys.CPUFile(cpu, die)) != r.Text(sys.CPUFile(other, die)) {
			return true
		}
		reading := "separate sockets"
		if x86 {
			reading = "dies of one socket"
		}
		r.warnf("CPUs %d and %d have one package id but are not listed as siblings: counting such sets as %s; atomstress c2c measures the real groups", other, cpu, reading)
		break
	}
	return x86
}

// joinClusters mends the sockets of machines described by a device tree, whose
// clusters Linux reported as packages before 6.0. Packages are parts of one chip
// if they share a cache, or if they share a node and differ in their cores.
func (r *reader) joinClusters(m *Machine, designs int) {
	listed := m.Sockets()
	if !slices.Contains([]string{"arm", "arm64", "riscv64"}, m.Arch) || len(listed) < 2 {
		return
	}
	chip := slices.Clone(listed)
	join := func(shared func(CPU) int) {
		first := map[int]int{}
		for _, c := range m.CPUs {
			if other, seen := first[shared(c)]; !seen {
				first[shared(c)] = c.Socket
			} else if a, b := chip[other], chip[c.Socket]; a != b && shared(c) >= 0 {
				for i := range chip {
					if chip[i] == max(a, b) {
						chip[i] = min(a, b)
					}
				}
			}
		}
	}
	join(cacheOf)
	if designs > 1 || m.MixesKinds(m.IDs()) {
		join(nodeOf)
	}
	chips := union(chip, nil)
	for i, c := range m.CPUs {
		m.CPUs[i].Socket, _ = slices.BinarySearch(chips, chip[c.Socket])
	}
	if len(chips) < len(listed) {
		r.warnf("the kernel lists %d packages that share a cache or differ in their cores: counting them as clusters, and the sockets as %d", len(listed), len(chips))
	}
	if _, level := r.lastCache(r.online[0]); level < 3 && len(chips) > len(m.cpuNodes()) {
		r.warnf("the %d sockets may be clusters of one chip: they have neither NUMA nodes nor level 3 caches of their own; atomstress c2c measures the real groups", len(chips))
	}
}
