package compare

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/atomstress/atomstress/results"
)

func (c *Comparison) cannotJudge(reason Reason, format string, args ...any) {
	c.Verdict, c.Reason, c.Explanation = CannotJudge, reason, "Cannot judge: "+fmt.Sprintf(format, args...)
}

func (h *hearing) verdict(old, new *results.Result) {
	const finish = "the %s result is truncated or its sweep did not finish. Finish it with sweep --resume, or measure it again."
	lost := slices.ContainsFunc(h.Changes, func(c Change) bool { return c.Status == Slower && !h.didOtherWork(c.Point) })
	was, is := h.Old.Tool, h.New.Tool
	switch {
	case len(old.Series) == 0:
		h.cannotJudge(NoBaseline, "the old result holds no measurements. Measure a baseline again.")
	case h.acrossClasses() && !h.options.OtherMachine:
		h.cannotJudge(OtherClass, "the results come from different machine classes, %s and %s. --other-machine compares them anyway.", h.Old.Machine.Class, h.New.Machine.Class)
	case was.Harness != is.Harness:
		h.cannotJudge(OtherHarness, "%s", harnessesDiffer(was.Harness, is.Harness))
	case h.cells == 0:
		h.cannotJudge(NoCommonPoint, "the results have no variant at any point in common. Repeat the old plan with sweep --plan OLD.")
	case ratePattern(h.Old.Plan) != ratePattern(h.New.Plan):
		h.cannotJudge(NoCommonPoint, "the results read their commands' rates by different patterns, so they count different things. Measure both with the same one.")
	case h.machineReplaced():
		h.cannotJudge(MachineChanged, "the machine changed. The yardstick moved, and the kernel or microcode is not the same. Measure a new baseline, gate on raw throughput with --absolute, or %s.", howToInterleave(h.New.Plan))
	case lost && levelsDiffer(was, is):
		h.cannotJudge(OtherLevel, "%d of %d variant-points are slower, but the old build has %s and the new one %s, which compiles atomic operations differently. Build both with %[3]s, or save a baseline at the new level.", h.Count(Slower), h.cells, was.Level, is.Level)
	case !lost && !old.Complete:
		h.cannotJudge(Incomplete, finish, "old")
	case !lost && !new.Complete:
		h.cannotJudge(Incomplete, finish, "new")
	case !lost && slices.ContainsFunc(h.points, func(p *commonPoint) bool { return h.didOtherWork(p.new.Point) }):
		h.cannotJudge(OtherCalibration, "the calibrations differ, so the sweeps did different work for the same hold and think times. Measure again with sweep --plan OLD.")
	default:
		h.conclude()
	}
}

// conclude gives the verdict that follows from the changes.
func (c *Comparison) conclude() {
	c.Verdict, c.Reason = Pass, ""
	threshold, cells, slower, unsure := lossPercent(c.Threshold), len(c.Changes), c.Count(Slower), c.Count(Unsure)
	hidden, blind := 0.0, 0
	for _, change := range c.Changes {
		if change.Hidden > 0 {
			hidden, blind = max(hidden, change.Hidden), blind+1
		}
	}
	seen := fmt.Sprintf("The smallest loss that it could have seen at all of them is %s.", lossPercent(c.Visible()))
	if c.Visible() >= 1 {
		seen = "At some it could have seen no loss of any size."
	}
	interleave := "Interleaving two builds has no such limit: " + howToInterleave(c.New.Plan) + "."
	switch {
	case slower > 0:
		c.Verdict, c.Explanation = Regression, fmt.Sprintf("Regression: slower by about %s or more at %d of %d variant-points.", threshold, slower, cells)
	case unsure > 0:
		c.cannotJudge(TooNoisy, "too noisy to rule out a loss of %s at %d of %d variant-points. %s %s", threshold, unsure, cells, seen, c.howToSettle())
	case blind == 0:
		c.Explanation = fmt.Sprintf("No regression: a loss of more than %s is ruled out at %d of %[2]d variant-points. %s", threshold, cells, seen)
	case hidden < 1:
		c.Explanation = fmt.Sprintf("No regression seen: no variant lost %s against the others. At %d of %d variant-points, the smallest loss shared by all variants that it could have seen is %s. %s",
			threshold, blind, cells, lossPercent(hidden), interleave)
	default:
		c.Explanation = fmt.Sprintf("No regression seen, but at %d of %d variant-points a loss of any size could hide behind a difference between the machines or the days. %s", blind, cells, interleave)
	}
}

// howToInterleave is the advice on how to make two builds of a plan's work take turns.
func howToInterleave(p results.Plan) string {
	if p.Programs != nil {
		return "measure the old and the new program as two commands of one sweep"
	}
	return "use check --rebuild or sweep --against"
}

func lossPercent(loss float64) string { return fmt.Sprintf("%.3g%%", 100*loss) }

func harnessesDiffer(old, new int) string {
	how := "which time work differently"
	if min(old, new) < sustainedHarness && max(old, new) >= sustainedHarness {
		how = "of which the earlier timed short bursts from rest and the later times sustained work"
	}
	return fmt.Sprintf("the results come from harness versions %d and %d, %s, so equal code gives unequal figures. "+
		"Measure the old plan again with sweep --plan OLD, and keep that with baseline save --force. sweep --against COMMIT judges the old code itself.", old, new, how)
}

// levelsDiffer passes over different architectures, whose levels cannot be made alike.
func levelsDiffer(old, new results.Tool) bool {
	oldSetting, _, _ := strings.Cut(old.Level, "=")
	newSetting, _, _ := strings.Cut(new.Level, "=")
	return oldSetting == newSetting && old.Level != new.Level
}

// machineReplaced reports a machine that changed for good, and not for a day.
func (h *hearing) machineReplaced() bool {
	was, is := h.Old.Machine, h.New.Machine
	if h.options.Absolute || h.acrossClasses() || was.Kernel == is.Kernel && was.Microcode == is.Microcode {
		return false
	}
	return slices.ContainsFunc(h.points, func(p *commonPoint) bool {
		return h.yardstickMoved(p, intervalTail/float64(len(h.points)))
	})
}

// didOtherWork reports a point with calibrated work that was not the same on
// both sides. Only a calibration in coarse steps does that: a fine one differs
// just as the machine's speed does, so that the work takes the same time.
func (h *hearing) didOtherWork(p results.Point) bool {
	if !calibrationsDiffer(h.Old, h.New) || h.New.Tool.Harness >= sustainedHarness || h.acrossClasses() {
		return false
	}
	for _, value := range p.Params {
		if d, err := time.ParseDuration(value); err == nil && d > 0 {
			return true
		}
	}
	return false
}

func (c *Comparison) howToSettle() string {
	more, unsettled, stored := 0.0, 0, false
	for _, change := range c.Changes {
		more, stored = max(more, change.More), stored || change.Status == Unsure && !c.Paired && !change.Rebuilt
		if change.Unsettled {
			unsettled++
		}
	}
	switch {
	case unsettled > 0:
		return fmt.Sprintf("At %d the rate is unsettled: it still depends on how long the work has run. Give both sides more --time.", unsettled)
	case math.IsInf(more, 1) && stored:
		return "More time would not settle them all: give a larger --threshold, or " + howToInterleave(c.New.Plan) + "."
	case math.IsInf(more, 1):
		return "More time would not settle them all: use a larger --threshold."
	}
	budget := time.Duration(min(math.Ceil(more*c.measured.Seconds()), 1e9)) * time.Second
	return fmt.Sprintf("About %.0f times as much time on each side (--time %v) would settle it.", more, budget)
}

func (h *hearing) notes(old, new *results.Result) []string {
	var notes []string
	note := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	var moves []float64
	unmeasured, fewDays := 0, 0
	for _, p := range h.points {
		if h.yardstickMoved(p, intervalTail) {
			moves = append(moves, 100*math.Expm1(p.yardstick.value))
		}
		if !p.hasYardstick {
			unmeasured++
		}
		if p.old.needsMoreDays() {
			fewDays++
		}
	}
	if len(moves) > 0 {
		span := slices.Compact([]string{fmt.Sprintf("%+.0f%%", slices.Min(moves)), fmt.Sprintf("%+.0f%%", slices.Max(moves))})
		note("The yardstick moved by %s at %d of %d points: the machine changed.", strings.Join(span, " to "), len(moves), len(h.points))
	}
	if unmeasured > 0 && !h.Paired && !h.options.Absolute {
		note("At %d of %d points the results have no yardstick in common, so a loss in all variants cannot be told from a slow day. --absolute gates on raw throughput.", unmeasured, len(h.points))
	}
	if fewDays > 0 && !h.Paired {
		note("The old result has fewer than %d days, too few to show how its contended points vary from day to day.", enoughDays)
	}
	if h.Old.Machine.Class != h.New.Machine.Class && !h.acrossClasses() {
		note("One result does not record the CPU's design, so it may come from another CPU of the same name.")
	}
	if h.oneProgram() {
		note("The two builds are the same program, byte for byte, so any change between them is noise.")
	}
	if calibrationsDiffer(h.Old, h.New) && !h.acrossClasses() {
		note("The calibration differs (%.4g and %.4g units of work in a microsecond). sweep --plan OLD repeats the old one.", h.Old.Plan.Calibration, h.New.Plan.Calibration)
	}
	for _, side := range []struct {
		name string
		*results.Result
	}{{"old", old}, {"new", new}} {
		doubted := map[string]int{}
		for _, s := range side.Series {
			for _, doubt := range s.Doubts {
				doubted[doubt]++
			}
		}
		var counts []string
		for _, doubt := range slices.Sorted(maps.Keys(doubted)) {
			counts = append(counts, fmt.Sprintf("%s (%d)", doubt, doubted[doubt]))
		}
		if len(counts) > 0 {
			note("Doubts among the %s result's %d series: %s.", side.name, len(side.Series), strings.Join(counts, ", "))
		}
	}
	return notes
}
