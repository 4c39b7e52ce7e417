package machine

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/atomstress/atomstress/internal/sys"
)

// arch names the architecture. A saved machine may only hint at it.
func (r *reader) arch(cpuinfo string) string {
	if r.Live() {
		return runtime.GOARCH
	}
	if name := r.Text("proc/sys/kernel/arch"); name != "" {
		return cmp.Or(map[string]string{"x86_64": "amd64", "i686": "386", "aarch64": "arm64", "loongarch64": "loong64"}[name], name)
	}
	value := func(key string) string { return sys.ReadValue(cpuinfo, key) }
	switch {
	case value("vendor_id") == "IBM/S390":
		return "s390x"
	case value("vendor_id") != "":
		return "amd64"
	case value("arch") == "IA-64":
		return "ia64"
	case strings.HasPrefix(value("CPU architecture"), "7"):
		return "arm"
	case value("CPU implementer") != "":
		return "arm64"
	case strings.HasPrefix(value("cpu"), "POWER"), strings.HasPrefix(value("cpu"), "PPC"):
		return "ppc64"
	case strings.HasPrefix(value("isa"), "rv64"):
		return "riscv64"
	}
	return ""
}

func (r *reader) model(cpuinfo string) string {
	if names := r.armModels(cpuinfo); len(names) > 0 {
		return strings.Join(names, " + ")
	}
	for _, key := range []string{"model name", "Model Name", "cpu model", "uarch", "cpu"} {
		if name := sys.ReadValue(cpuinfo, key); name != "" {
			return strings.Join(strings.Fields(strings.TrimSuffix(name, ", altivec supported")), " ")
		}
	}
	if _, rest, ok := strings.Cut(cpuinfo, "machine = "); ok && rest != "" {
		return "IBM Z " + strings.Fields(rest)[0]
	}
	return ""
}

// design gives the numbers by which a processor identifies itself. It is part
// of a machine's class, so it leaves out what varies between chips of one model.
func design(cpuinfo string) string {
	number := func(key string) (uint64, bool) {
		n, err := strconv.ParseUint(sys.ReadValue(cpuinfo, key), 0, 64)
		return n, err == nil
	}
	if family, ok := number("cpu family"); ok {
		model, _ := number("model")
		design := fmt.Sprintf("f%dm%d", family, model)
		// Skylake, Cascade Lake and Cooper Lake differ only in their steppings.
		if stepping, ok := number("stepping"); ok && design == "f6m85" {
			design += [...]string{"skx", "clx", "cpx"}[min(stepping/5, 2)]
		}
		return design
	}
	if variant, ok := number("CPU variant"); ok {
		revision, _ := number("CPU revision")
		return fmt.Sprintf("r%dp%d", variant, revision)
	}
	// A POWER partition gives the name of the older processor that it imitates.
	if _, version, ok := strings.Cut(sys.ReadValue(cpuinfo, "revision"), "(pvr "); ok {
		return fmt.Sprintf("pvr%.4s", version)
	}
	if id, ok := number("marchid"); ok {
		return fmt.Sprintf("a%x", id)
	}
	return ""
}

// armModels names each design of Arm core from its main id register, which
// cpuinfo shows in parts and sysfs shows whole.
func (r *reader) armModels(cpuinfo string) []string {
	var names []string
	add := func(implementer, part uint64) {
		if name := armModel(implementer, part); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	implementers, parts := sys.ReadValues(cpuinfo, "CPU implementer"), sys.ReadValues(cpuinfo, "CPU part")
	for i := range min(len(implementers), len(parts)) {
		implementer, _ := strconv.ParseUint(implementers[i], 0, 8)
		part, _ := strconv.ParseUint(parts[i], 0, 12)
		add(implementer, part)
	}
	if len(names) > 0 {
		return names
	}
	for _, cpu := range r.online {
		register, err := strconv.ParseUint(r.Text(sys.CPUFile(cpu, "regs/identification/midr_el1")), 0, 64)
		if err != nil {
			break
		}
		add(register>>24&0xff, register>>4&0xfff)
	}
	return names
}

func armModel(implementer, part uint64) string {
	maker := armMakers[implementer]
	return cmp.Or(maker.name, fmt.Sprintf("Arm implementer %#02x", implementer)) + " " +
		cmp.Or(maker.parts[part], fmt.Sprintf("part %#03x", part))
}

// armMakers holds the implementer and part numbers of the main id register.
// A name is part of a machine's class, so changing one orphans its baselines.
var armMakers = map[uint64]struct {
	name  string
	parts map[uint64]string
}{
	0x41: {"Arm", map[uint64]string{
		0xc07: "Cortex-A7", 0xc09: "Cortex-A9", 0xc0f: "Cortex-A15",
		0xd03: "Cortex-A53", 0xd04: "Cortex-A35", 0xd05: "Cortex-A55", 0xd07: "Cortex-A57",
		0xd08: "Cortex-A72", 0xd09: "Cortex-A73", 0xd0a: "Cortex-A75", 0xd0b: "Cortex-A76",
		0xd0c: "Neoverse-N1", 0xd0d: "Cortex-A77", 0xd40: "Neoverse-V1", 0xd41: "Cortex-A78",
		0xd42: "Cortex-A78AE", 0xd44: "Cortex-X1", 0xd46: "Cortex-A510", 0xd47: "Cortex-A710",
		0xd48: "Cortex-X2", 0xd49: "Neoverse-N2", 0xd4a: "Neoverse-E1", 0xd4b: "Cortex-A78C",
		0xd4d: "Cortex-A715", 0xd4e: "Cortex-X3", 0xd4f: "Neoverse-V2", 0xd80: "Cortex-A520",
		0xd81: "Cortex-A720", 0xd82: "Cortex-X4", 0xd84: "Neoverse-V3", 0xd85: "Cortex-X925",
		0xd87: "Cortex-A725", 0xd8e: "Neoverse-N3",
	}},
	0x42: {"Broadcom", map[uint64]string{0x516: "ThunderX2"}},
	0x43: {"Cavium", map[uint64]string{0x0a1: "ThunderX", 0x0af: "ThunderX2"}},
	0x46: {"Fujitsu", map[uint64]string{0x001: "A64FX"}},
	0x48: {"HiSilicon", map[uint64]string{0xd01: "Kunpeng-920"}},
	0x4e: {"NVIDIA", map[uint64]string{0x003: "Denver 2", 0x004: "Carmel"}},
	0x50: {"APM", map[uint64]string{0x000: "X-Gene"}},
	0x51: {"Qualcomm", map[uint64]string{0x001: "Oryon", 0xc00: "Falkor"}},
	0x61: {"Apple", map[uint64]string{0x022: "M1 Icestorm", 0x023: "M1 Firestorm", 0x032: "M2 Blizzard", 0x033: "M2 Avalanche"}},
	0x6d: {"Microsoft", map[uint64]string{0xd49: "Cobalt-100"}},
	0x70: {"Phytium", nil},
	0xc0: {"Ampere", map[uint64]string{0xac3: "AmpereOne", 0xac4: "AmpereOne-A"}},
}
