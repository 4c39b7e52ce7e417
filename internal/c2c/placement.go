package c2c

import (
	"fmt"
	"strings"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/text"
)

// CheckOrigin refuses a map, read from path, that cannot be of host.
func (m *Matrix) CheckOrigin(host *machine.Machine, path string) error {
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

// WithTiers makes m place workers by the groups of the map at path.
func WithTiers(m *machine.Machine, path string, warnf func(format string, args ...any)) (*machine.Machine, error) {
	matrix, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	if err := matrix.CheckOrigin(m, path); err != nil {
		return nil, err
	}
	if matrix.Sysfs == nil {
		_ = matrix.Describe(m) // It only names the tiers, and the map may have more CPUs than the sweep.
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
