package c2c

import (
	"fmt"
	"strings"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/internal/text"
)

// checkOrigin refuses a map, read from path, that cannot be of host.
func (m *Matrix) checkOrigin(host *machine.Machine, path string) error {
	was := m.Machine
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	if differ(was.Model, host.Model) || differ(was.Design, host.Design) || len(m.CPUs) > host.OnlineCPUs {
		name := func(cpus int, model, design string) string {
			return text.Plain(strings.TrimSpace(model + " " + design + " " + text.Count(cpus, "CPU")))
		}
		return fmt.Errorf("%s is a map of another machine (%s, not %s): make one of this with atomstress c2c", path,
			name(max(was.TotalCPUs, len(m.CPUs)), was.Model, was.Design), name(host.OnlineCPUs, host.Model, host.Design))
	}
	return nil
}

// Describe replaces what the matrix knows of sysfs by host's view. It was read from path.
func (m *Matrix) Describe(host *machine.Machine, path string) error {
	if err := m.checkOrigin(host, path); err != nil {
		return err
	}
	var described []machine.CPU
	var missing []int
	for _, id := range m.CPUs {
		cpu, ok := host.CPU(id)
		if described = append(described, cpu); !ok {
			missing = append(missing, id)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("%s has CPUs %s, which are not usable on that machine; map the usable ones with atomstress c2c", path, sys.FormatList(missing))
	}
	m.Sysfs = described
	return nil
}

// WithTiers makes m place workers by the groups of the map at path.
func WithTiers(m *machine.Machine, path string, warnf func(format string, args ...any)) (*machine.Machine, error) {
	matrix, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	if err := matrix.checkOrigin(m, path); err != nil {
		return nil, err
	}
	if matrix.Sysfs == nil {
		_ = matrix.Describe(m, path) // It only names the tiers, and the map may have more CPUs than the sweep.
	}
	for _, doubt := range matrix.Doubts {
		warnf("the map in %s may be disturbed: %s", path, text.Plain(doubt))
	}
	var tiers []machine.Tier
	for _, tier := range matrix.Analyze().Tiers {
		tiers = append(tiers, machine.Tier(tier.Tier))
	}
	if m, err = m.WithTiers(tiers); err != nil {
		return nil, fmt.Errorf("cannot place workers by %s: %w; map them all with atomstress c2c, or keep to the others with --cpus", path, err)
	}
	return m, nil
}
