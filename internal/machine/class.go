package machine

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/results"
)

var (
	modelNoise = regexp.MustCompile(`\((r|tm)\)|\b(cpu|processor|\d+-cores?)\b`)
	notInName  = regexp.MustCompile(`[^a-z0-9.]+`)
)

// class names a machine, as in "amd64-intel-xeon-silver-4108-f6m85skx-2s-2n-32cpu".
// A short hash stands for how the CPUs fall on the nodes, if they fall unevenly.
func class(m results.Machine) string {
	model := modelNoise.ReplaceAllString(strings.ToLower(m.Model), " ")
	// The frequency adds nothing to a model number, but some clouds give only that.
	if name, _, _ := strings.Cut(model, "@"); strings.ContainsAny(name, "0123456789") {
		model = name
	}
	name := strings.Trim(notInName.ReplaceAllString(fmt.Sprintf("%.12s %.80s %.20s", m.Arch, model, m.Design), "-"), "-.")
	if name == "" {
		name = "unknown"
	}
	name += fmt.Sprintf("-%ds-%dn-%dcpu", m.Sockets, m.Nodes, m.CPUs)
	if m.SlowCPUs > 0 {
		name += fmt.Sprintf("-%dslow", m.SlowCPUs)
	}
	if slices.ContainsFunc(m.NodeCPUs, func(n int) bool { return n*m.Nodes != m.CPUs }) {
		sum := sha256.Sum256(fmt.Append(nil, m.NodeCPUs))
		name += fmt.Sprintf("-%x", sum[:3])
	}
	return name
}

// formerClass names a machine as the builds did that knew no design and no slow
// CPUs, and that took each cluster of an Arm or RISC-V chip for a socket.
func formerClass(root sys.Root, m *Machine, d results.Machine) string {
	d.Design, d.SlowCPUs = "", 0
	if slices.Contains([]string{"arm", "arm64", "riscv64"}, m.Arch) {
		packages := map[string]bool{}
		for _, id := range m.IDs() {
			dir := sys.CPUFile(id, "topology/")
			packages[root.Text(dir+"physical_package_id")+" "+root.Text(dir+"core_siblings_list")] = true
		}
		d.Sockets = max(d.Sockets, len(packages))
	}
	return class(d)
}
