package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/results"
)

// SetupDifferences lists the facts about machine, build and method on which
// two headers disagree. It leaves out which commit was built.
func SetupDifferences(old, new results.Header) []Difference {
	var found []Difference
	add := func(name, old, new string) {
		if old != new {
			found = append(found, Difference{name, cmp.Or(old, "unknown"), cmp.Or(new, "unknown")})
		}
	}
	quota := func(m results.Machine) string {
		if m.QuotaUnknown {
			return "unknown"
		}
		if m.Quota == 0 {
			return "none"
		}
		return fmt.Sprintf("%g CPUs", m.Quota)
	}
	unavailable := func(t results.Tool) string { return cmp.Or(strings.Join(t.Unavailable, ", "), "nothing") }
	was, is := old.Machine, new.Machine
	if !was.SameClass(is) {
		add("machine class", was.Class, is.Class)
	}
	add("operating system", was.OS, is.OS)
	add("kernel", was.Kernel, is.Kernel)
	add("microcode", was.Microcode, is.Microcode)
	add("governor", was.Governor, is.Governor)
	add("boost", was.Boost, is.Boost)
	add("SMT", was.SMT, is.SMT)
	add("CPU quota", quota(was), quota(is))
	add("NUMA balancing", was.NUMABalancing, is.NUMABalancing)
	add("virtualization", was.Virtualization, is.Virtualization)
	add("clock source", was.ClockSource, is.ClockSource)
	add("isolated CPUs", cmp.Or(was.Isolated, "none"), cmp.Or(is.Isolated, "none"))
	add("placed by measured groups", fmt.Sprint(len(was.Tiers) > 0), fmt.Sprint(len(is.Tiers) > 0))
	add("rate pattern", ratePattern(old.Plan), ratePattern(new.Plan))
	add("Go version", old.Tool.Go, new.Tool.Go)
	add("instruction set level", old.Tool.Level, new.Tool.Level)
	add("harness version", fmt.Sprint(old.Tool.Harness), fmt.Sprint(new.Tool.Harness))
	add("unavailable", unavailable(old.Tool), unavailable(new.Tool))
	if calibrationsDiffer(old, new) {
		add("calibration", fmt.Sprintf("%.4g", old.Plan.Calibration), fmt.Sprintf("%.4g", new.Plan.Calibration))
	}
	references := referenceDifferences(old, new)
	for _, scenario := range slices.Sorted(maps.Keys(references)) {
		found = append(found, references[scenario])
	}
	for _, operation := range slices.Sorted(maps.Keys(old.Tool.Shapes)) {
		if shape, known := new.Tool.Shapes[operation]; known {
			add("shape of "+operation, old.Tool.Shapes[operation], shape)
		}
	}
	return found
}

// ratePattern says how the rate of a real program was read.
func ratePattern(p results.Plan) string {
	switch {
	case p.Programs == nil:
		return "none"
	case p.Programs.Duration != "":
		return "the time " + p.Programs.Duration
	}
	return cmp.Or(p.Programs.Rate, "none")
}

// sustainedHarness is the first harness to time sustained work, and to calibrate
// finely. Earlier ones timed bursts from rest, and calibrated in steps of 19%.
const sustainedHarness = 2

// calibrationsDiffer passes over what two calibrations of one machine differ by.
func calibrationsDiffer(old, new results.Header) bool {
	const eachWithin = 0.03
	was, is := old.Plan.Calibration, new.Plan.Calibration
	return max(was, is)*(1-eachWithin) > min(was, is)*(1+eachWithin)
}

// referenceDifferences is keyed by scenario.
func referenceDifferences(old, new results.Header) map[string]Difference {
	names := map[string]string{}
	for _, e := range old.Plan.Experiments {
		names[e.Scenario] = e.Yardstick
	}
	found := map[string]Difference{}
	for _, e := range new.Plan.Experiments {
		if was, planned := names[e.Scenario]; planned && was != e.Yardstick {
			found[e.Scenario] = Difference{"reference workload of " + e.Scenario, cmp.Or(was, "unknown"), cmp.Or(e.Yardstick, "unknown")}
		}
	}
	return found
}
