package compare

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// Unjudged returns the verdict that nothing could be compared. The format gives
// the cause and the remedy.
func Unjudged(o Options, reason Reason, format string, args ...any) *Comparison {
	c := &Comparison{Threshold: o.threshold()}
	c.cannotJudge(reason, format, args...)
	return c
}

// Withhold takes back a pass, or a verdict that could be forgiven as one, because
// something that was asked for was not measured.
func (c *Comparison) Withhold(cause error) {
	if c.Verdict != Regression && c.Judged() {
		c.cannotJudge(NotMeasured, "%v.", cause)
	}
}

func (c *Comparison) cannotJudge(reason Reason, format string, args ...any) {
	c.Verdict, c.Reason, c.Explanation = CannotJudge, reason, "Cannot judge: "+fmt.Sprintf(format, args...)
}

// verdict lets a regression stand in results that are partial, but never a pass.
func (j *judge) verdict(old, new *results.Result) {
	lost := slices.ContainsFunc(j.Changes, func(c Change) bool { return c.Status == Slower && !j.didOtherWork(c.Point) })
	was, is, cells := j.Old.Tool, j.New.Tool, len(j.Changes)
	threshold, missing := percent(j.Threshold), j.missing()
	switch {
	case len(old.Series) == 0:
		j.cannotJudge(NoBaseline, "the old result holds no measurements. Measure a baseline again.")
	case j.acrossClasses() && !j.options.OtherMachine:
		j.cannotJudge(OtherClass, "the results come from different machine classes, %s and %s. --other-machine compares them anyway.", j.Old.Machine.Class, j.New.Machine.Class)
	case was.Harness != is.Harness:
		j.cannotJudge(OtherHarness, "%s", HarnessesDiffer(was.Harness, is.Harness))
	case cells == 0:
		j.cannotJudge(NoCommonPoint, "the results have no variant at any point in common. Repeat the old plan with sweep --plan OLD.")
	case ratePattern(j.Old.Plan) != ratePattern(j.New.Plan):
		j.cannotJudge(NoCommonPoint, "the results read their commands' rates by different patterns, so they count different things. Measure both with the same one.")
	case j.scalesDiffer():
		j.cannotJudge(NoCommonPoint, "one result read its commands' rates with their unit's prefix, such as M, and the other without. Measure again with sweep --plan OLD.")
	case j.machineReplaced():
		j.cannotJudge(MachineChanged, "the machine changed. The reference workload moved, and the kernel or microcode is not the same. Measure a new baseline, gate on raw throughput with --absolute, or %s.", howToInterleave(j.New.Plan))
	case lost && levelsDiffer(was, is):
		j.cannotJudge(OtherLevel, "%d of %d comparisons show a loss, but the old build has %s and the new one %s, which compiles atomic operations differently. Build both with %[3]s, or save a baseline at the new level.", j.Count(Slower), cells, was.Level, is.Level)
	case lost:
		j.Verdict, j.Explanation = Regression, fmt.Sprintf("Regression: slower by about %s or more in %d of %d comparisons.", threshold, j.Count(Slower), cells)
	case len(j.heapRises()) > 0:
		j.Verdict, j.Explanation = Regression, fmt.Sprintf("Regression: %s in allocations or bytes, such as %s.", text.Count(len(j.heapRises()), "rise"), j.heapRises()[0])
	case !old.Complete:
		j.cannotJudge(Incomplete, "the old %s", howToFinish(j.Old.Plan))
	case !new.Complete:
		j.cannotJudge(Incomplete, "the new %s", howToFinish(j.New.Plan))
	case len(missing) > 0:
		j.cannotJudge(NotMeasured, "the new result lacks %d of the old one's measurements, such as %v. Measure the whole of the old plan, or a new baseline if they are gone for good.", len(missing), missing[0])
	case slices.ContainsFunc(j.points, func(p *commonPoint) bool { return j.didOtherWork(p.new.Point) }):
		j.cannotJudge(OtherCalibration, "the calibrations differ, so the sweeps did different work for the same hold and think times. Measure again with sweep --plan OLD.")
	case !j.Paired && !j.options.Absolute && slices.ContainsFunc(j.points, func(p *commonPoint) bool { return !p.hasReference }):
		j.cannotJudge(NoReference, "at some points the results have no reference workload in common, so a faster machine could hide a loss of any size. Gate on raw throughput with --absolute, or %s.", howToInterleave(j.New.Plan))
	case j.Count(Unsure) > 0:
		j.cannotJudge(TooNoisy, "a loss of %s is not ruled out in %d of %d comparisons. ", threshold, j.Count(Unsure), cells)
		j.Explanation += j.howToSettle()
	default:
		j.Verdict = Pass
		j.Explanation = fmt.Sprintf("No regression: a loss of more than %s is ruled out in %d of %[2]d comparisons. The smallest loss that could have been seen in all of them is %s.", threshold, cells, percent(j.Visible()))
	}
}

// missing is the old cells that should have been measured again. Another class of
// machine has its own worker counts.
func (j *judge) missing() []Cell {
	old := j.Old
	if j.Rebuilt {
		old = j.options.Baseline.Header
	}
	if old.Machine.SameClass(j.New.Machine) {
		return j.OnlyOld
	}
	type curve struct {
		results.Key
		variant string
	}
	measured := map[curve]bool{}
	for _, c := range j.Changes {
		measured[curve{curveKey(c.Point), c.Variant}] = true
	}
	return slices.DeleteFunc(slices.Clone(j.OnlyOld), func(c Cell) bool { return measured[curve{curveKey(c.Point), c.Variant}] })
}

func (c *Comparison) acrossClasses() bool { return !c.Old.Machine.SameClass(c.New.Machine) }

func howToFinish(p results.Plan) string {
	if p.Sequential {
		return "benchmark text is cut short, or has lines that could not be used. Run the benchmarks again."
	}
	return "result is truncated or its sweep did not finish. Finish it with sweep --resume, or measure it again."
}

// howToInterleave is the advice on how to measure old and new side by side.
func howToInterleave(p results.Plan) string {
	switch {
	case p.Programs != nil:
		return "measure the old and the new program as two commands of one sweep, with --threshold"
	case p.Benchmarks != nil:
		return "interleave the two revisions with bench --against"
	case p.Sequential:
		return "run the benchmarks on a quieter machine"
	}
	return "interleave the two builds with check --rebuild or sweep --against"
}

func percent(fraction float64) string { return fmt.Sprintf("%.3g%%", 100*fraction) }

// HarnessesDiffer gives the cause and the remedy of [OtherHarness].
func HarnessesDiffer(old, new int) string {
	return fmt.Sprintf("the figures come from harness versions %d and %d, which time work differently, so equal code gives unequal figures. "+
		"Measure the old plan again with sweep --plan OLD, and keep that with baseline save --force. sweep --against COMMIT judges the old code itself.", old, new)
}

// levelsDiffer passes over different architectures, whose levels cannot be made alike.
func levelsDiffer(old, new results.Tool) bool {
	oldSetting, _, _ := strings.Cut(old.Level, "=")
	newSetting, _, _ := strings.Cut(new.Level, "=")
	return oldSetting == newSetting && old.Level != new.Level
}

// scalesDiffer reports rates of which only one side heeded a prefix such as k or M.
func (j *judge) scalesDiffer() bool {
	const apart = 30 // Halfway to the smallest prefix, in logarithms.
	was, is := j.Old.Plan.Programs, j.New.Plan.Programs
	return was != nil && is != nil && was.Rate != "" && was.Scaled != is.Scaled &&
		slices.ContainsFunc(j.Changes, func(c Change) bool { return max(c.OldRate, c.NewRate) > apart*min(c.OldRate, c.NewRate) })
}

// machineReplaced reports a machine that changed for good, and not for a day.
func (j *judge) machineReplaced() bool {
	was, is := j.Old.Machine, j.New.Machine
	if j.options.Absolute || j.acrossClasses() || was.Kernel == is.Kernel && was.Microcode == is.Microcode {
		return false
	}
	return slices.ContainsFunc(j.points, func(p *commonPoint) bool {
		return j.referenceMoved(p, intervalTail/float64(len(j.points)))
	})
}

// didOtherWork reports a point with calibrated work that was not the same on
// both sides. Only a calibration in coarse steps does that: a fine one differs
// just as the machine's speed does, so that the work takes the same time.
func (j *judge) didOtherWork(p results.Point) bool {
	if !calibrationsDiffer(j.Old, j.New) || j.New.Tool.Harness >= sustainedHarness || j.acrossClasses() {
		return false
	}
	for _, value := range p.Params {
		if d, err := time.ParseDuration(value); err == nil && d > 0 {
			return true
		}
	}
	return false
}

func (j *judge) howToSettle() string {
	more, changing := 0.0, 0
	for _, change := range j.Changes {
		if more = max(more, change.More); change.StillChanging {
			changing++
		}
	}
	switch why := j.whyNoTails(); {
	case why != "":
		return why
	case changing > 0:
		return fmt.Sprintf("In %d the rate is still changing: it depends on how long the work has run. Give both sides more --time.", changing)
	case math.IsInf(more, 1) && !j.Paired:
		return "Stored numbers cannot tell it from a change in the machine, and more time would not help: give a larger --threshold, or " + howToInterleave(j.New.Plan) + "."
	case math.IsInf(more, 1):
		return "The runs are too noisy, and more time would not help: give a larger --threshold."
	case j.New.Plan.Sequential:
		return fmt.Sprintf("The runs are too noisy: about %.0f times the -count on each side would settle it.", more)
	}
	budget := time.Duration(min(math.Ceil(more*j.measured.Seconds()), 1e9)) * time.Second
	return fmt.Sprintf("The runs are too noisy: about %.0f times as much time on each side (--time %v) would settle it.", more, budget)
}

func (j *judge) notes(old, new *results.Result) (notes []string) {
	note := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	var moves []float64
	for _, p := range j.points {
		if j.referenceMoved(p, intervalTail) {
			moves = append(moves, 100*math.Expm1(p.reference.value))
		}
	}
	if len(moves) > 0 {
		span := slices.Compact([]string{fmt.Sprintf("%+.0f%%", slices.Min(moves)), fmt.Sprintf("%+.0f%%", slices.Max(moves))})
		note("The reference workload moved by %s at %d of %d points: the machine changed.", strings.Join(span, " to "), len(moves), len(j.points))
	}
	if !j.Paired && !j.Old.Plan.Sequential && slices.ContainsFunc(j.points, func(p *commonPoint) bool { return p.old.needsMoreDays() }) {
		note("The old result has fewer than %d days, too few to show how its contended points vary from day to day.", enoughDays)
	}
	if j.acrossClasses() && j.options.OtherMachine {
		note("Another class of machine may favour some code over the reference workload, which can hide a loss or feign one.")
	} else if j.Old.Machine.Class != j.New.Machine.Class && !j.acrossClasses() {
		note("One result does not record the CPU's design, so it may come from another CPU of the same name.")
	}
	if b := j.options.Baseline; b != nil && b.Header.Tool.Go != j.Old.Tool.Go {
		note("The baseline was built by %s and its commit rebuilt by %s, so this does not show what the change of Go did. check --no-rebuild does.", b.Header.Tool.Go, j.Old.Tool.Go)
	}
	if calibrationsDiffer(j.Old, j.New) && !j.acrossClasses() {
		note("The calibration differs (%.4g and %.4g units of work in a microsecond). sweep --plan OLD repeats the old one.", j.Old.Plan.Calibration, j.New.Plan.Calibration)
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
