package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/atomstress/atomstress/internal/c2c"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// pairsAtOnce keeps the spinning threads within a quota. Zero means any number.
func pairsAtOnce(machine results.Machine) int {
	if machine.Quota == 0 {
		return 0
	}
	return max(1, int(machine.Quota/2))
}

// measureMap measures m, and records what disturbed that.
func measureMap(ctx context.Context, m *machine.Machine, host results.Machine, options c2c.Options) (*c2c.Matrix, error) {
	meter := machine.NewLoadMeter(m.IDs())
	meter.Start()
	matrix, err := c2c.Measure(ctx, m, options)
	if err != nil {
		return nil, err
	}
	matrix.Machine, matrix.Doubts = host, meter.Doubts()
	return matrix, nil
}

// checkOrigin refuses a saved map that cannot be of m.
func checkOrigin(matrix *c2c.Matrix, m *machine.Machine, path string) error {
	was := matrix.Machine
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	if differ(was.Model, m.Model) || differ(was.Design, m.Design) || len(matrix.CPUs) > m.OnlineCPUs {
		name := func(cpus int, model, design string) string {
			return text.Plain(strings.TrimSpace(model + " " + design + " " + text.Count(cpus, "CPU")))
		}
		return fmt.Errorf("%s is a map of another machine (%s, not %s): make one of this with atomstress c2c", path,
			name(max(was.TotalCPUs, len(matrix.CPUs)), was.Model, was.Design), name(m.OnlineCPUs, m.Model, m.Design))
	}
	return nil
}

// describeMap gives a saved map m's view of sysfs.
func describeMap(matrix *c2c.Matrix, m *machine.Machine, path string) error {
	if err := checkOrigin(matrix, m, path); err != nil {
		return err
	}
	if err := matrix.Describe(m); err != nil {
		return fmt.Errorf("cannot compare %s with sysfs: %w; map the usable CPUs with atomstress c2c", path, err)
	}
	return nil
}

// withTiers makes m place workers by the groups of the map at path. With no
// path it takes those of a stored result of the same class, so that a sweep that
// is resumed or repeated places as it did.
func (a *app) withTiers(m *machine.Machine, path, sysroot string, stored *results.Result) (*machine.Machine, error) {
	if path == "" {
		return a.withStoredTiers(m, sysroot, stored), nil
	}
	matrix, err := c2c.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if err := checkOrigin(matrix, m, path); err != nil {
		return nil, err
	}
	if matrix.Sysfs == nil {
		_ = matrix.Describe(m) // It only names the tiers, and the map may have more CPUs than the sweep.
	}
	for _, doubt := range matrix.Doubts {
		a.warnf("the map in %s may be disturbed: %s", path, text.Plain(doubt))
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

func (a *app) withStoredTiers(m *machine.Machine, sysroot string, stored *results.Result) *machine.Machine {
	if stored == nil || len(stored.Header.Machine.Tiers) == 0 {
		return m
	}
	var tiers []machine.Tier
	for _, tier := range stored.Header.Machine.Tiers {
		tiers = append(tiers, machine.Tier(tier))
	}
	measured, err := m.WithTiers(tiers)
	if err != nil || !machine.Describe(sysroot, m).SameClass(stored.Header.Machine) {
		a.warnf("the plan's measured groups were for other CPUs, and are left out; give --c2c a map of these")
		return m
	}
	return measured
}
