package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/preset"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// controlTolerance is how far from 1 a negative control's ratio may lie.
const controlTolerance = 0.02

// answers answers the question of each preset that the result was made from.
func answers(s *Summary) (found []Finding) {
	for _, p := range preset.Of(s.Header.Plan) {
		if p.Question != nil {
			found = append(found, answer(s, p)...)
		}
	}
	return found
}

func answer(s *Summary, p preset.Preset) []Finding {
	q := p.Question
	worker := cmp.Or(q.Worker, "worker")
	explaining := slices.DeleteFunc(Metrics(), func(m Metric) bool { return !slices.Contains(q.Counters, m.Name) })
	var judged []curveAnswer
	var counters []Finding
	controls := make([][]reading, len(q.Controls))
	for _, c := range s.Curves {
		if !p.Sweeps(c.Scenario) || len(c.Variants) == 0 || c.Variants[0] != q.Reference {
			continue
		}
		c = c.withGaps()
		var asked []reading
		for _, r := range c.readings(q.Proposal.Variant) {
			key := c.Key
			key.Workers = r.workers
			if at := q.ControlAt(key); at >= 0 {
				controls[at] = append(controls[at], r)
			} else {
				asked = append(asked, r)
			}
		}
		if !slices.ContainsFunc(asked, func(r reading) bool { return r.Ratio.Known() }) {
			continue
		}
		sentence, telling := proposalSentence(q, c.Name, asked, worker, s.Header.Machine.CPUs)
		wins, losses := winsAndLosses(asked)
		gain, loss := surestChange(wins), surestChange(losses)
		judged = append(judged, curveAnswer{Finding{Text: "Answer: " + sentence + ".", Curve: c.Key, Workers: []int{telling.workers}}, gain, loss})
		if changes := metricChanges(explaining, c.Points[telling.position].Variant(q.Reference), telling.Measurement); changes != "" {
			counters = append(counters, Finding{Curve: c.Key, weight: max(gain, loss), Text: fmt.Sprintf("At %s in %s, %s takes %s.", text.Count(telling.workers, worker), c.Name, q.Proposal.Name, changes)})
		}
	}
	// Of many curves' answers, the best and the worst come before what qualifies them all.
	verdicts, lesser := bestAndWorst(judged)
	if len(verdicts) == 0 {
		verdicts = []Finding{{Text: fmt.Sprintf("Answer: none. It needs the preset's points of %s, under %s and with %s as the reference.", q.Scenario, q.Proposal.Variant, q.Reference)}}
	}
	slices.SortStableFunc(counters, func(a, b Finding) int { return cmp.Compare(b.weight, a.weight) })
	// This stands alone and early, so that a summary which is cut short still has it.
	gained := slices.ContainsFunc(judged, func(a curveAnswer) bool { return a.gain > 0 })
	if caveat := smallerMachine(s.Header.Machine, q.Published, gained); caveat != "" {
		verdicts = append(verdicts, Finding{Text: caveat})
	}
	for i, control := range q.Controls {
		clause, at := controlClause(controls[i], worker), len(verdicts)
		if strings.HasPrefix(clause, "FAILED") {
			at = 0 // Nobody may read the answer and stop short of this.
		}
		verdicts = slices.Insert(verdicts, at, Finding{Text: fmt.Sprintf("Negative control, %s: %s.", control.Name, clause)})
	}
	if claim := q.Published; claim != nil {
		verdicts = append(verdicts, Finding{Text: fmt.Sprintf("Published, not measured here: %s, on %s.", claim.Claim, claim.Machine)})
	}
	first := min(len(counters), 1)
	return slices.Concat(verdicts, counters[:first], lesser, counters[first:])
}

// curveAnswer has a curve's surest gain and loss, as logarithms. It may have both.
type curveAnswer struct {
	Finding
	gain, loss float64
}

func surestChange(changes []reading) float64 {
	if len(changes) == 0 {
		return 0
	}
	return sureLogRatio(surest(changes).Ratio)
}

// bestAndWorst picks the answer with the greatest gain, and of the rest that with the greatest loss.
func bestAndWorst(all []curveAnswer) (chief, lesser []Finding) {
	slices.SortStableFunc(all, func(a, b curveAnswer) int { return cmp.Or(cmp.Compare(b.gain, a.gain), cmp.Compare(a.loss, b.loss)) })
	worst := len(all) - 1
	for i := worst - 1; i > 0; i-- {
		if all[i].loss > all[worst].loss {
			worst = i
		}
	}
	for i, a := range all {
		if i == 0 || i == worst {
			chief = append(chief, a.Finding)
		} else {
			lesser = append(lesser, a.Finding)
		}
	}
	return chief, lesser
}

// fewCPUs is too few for a claim about scaling, whatever machine it was made on.
const fewCPUs = 4

// smallerMachine says so if this machine cannot be expected to repeat the claim.
func smallerMachine(m results.Machine, p *preset.Published, gained bool) string {
	switch cpus := text.Count(m.CPUs, "CPU"); {
	case p == nil:
		return ""
	case m.Sockets == 1 && p.Sockets > 1:
		return "This machine has one socket, so it cannot show what crossing sockets costs."
	case m.CPUs == 0 || m.CPUs >= p.CPUs && m.CPUs > fewCPUs:
		return ""
	case gained:
		return fmt.Sprintf("A gain on this machine's %s does not predict its size on a large server.", cpus)
	default:
		return fmt.Sprintf("This machine's %s may be too few to show the published effect.", cpus)
	}
}

// proposalSentence also returns the reading on which it rests. Some reading of the curve must have a ratio.
func proposalSentence(q *preset.Question, name string, curve []reading, worker string, cpus int) (string, reading) {
	subject := fmt.Sprintf("%s (%s over %s)", q.Proposal.Name, q.Proposal.Variant, q.Reference)
	at := func(r reading) string {
		phrase := " at " + text.Count(r.workers, worker)
		if cpus > 0 {
			phrase += fmt.Sprintf(", %.1f per hardware thread", float64(r.workers)/float64(cpus))
		}
		return phrase
	}
	known, judged := those(curve, func(r reading) bool { return r.Ratio.Known() }), those(curve, reading.judged)
	if len(judged) == 0 {
		if steady := those(known, func(r reading) bool { return !r.ratioChanging }); len(steady) > 0 {
			last := steady[len(steady)-1]
			return fmt.Sprintf("%s has too few runs to judge %s; it measured %s%s", name, subject, change(last.Ratio), at(last)), last
		}
		return fmt.Sprintf("in %s the rates were still changing, so %s cannot be judged", name, subject), known[len(known)-1]
	}
	left := ""
	if len(judged) < len(curve) {
		left = fmt.Sprintf("; %d of the %d points could not be judged", len(curve)-len(judged), len(curve))
	}
	wins, losses := winsAndLosses(judged)
	var clauses []string
	if len(wins) > 0 {
		clauses = append(clauses, "gains "+margin(surest(wins).Ratio)+at(surest(wins)))
	}
	if len(losses) > 0 {
		clauses = append(clauses, "loses "+margin(surest(losses).Ratio)+at(surest(losses)))
	}
	last := judged[len(judged)-1]
	switch {
	case len(clauses) > 0:
		return fmt.Sprintf("in %s %s %s%s", name, subject, strings.Join(clauses, ", but "), left), surest(append(wins, losses...))
	case sureLogRatio(last.Ratio) > 0 && math.Abs(last.Ratio.Value-1) >= leastWin:
		return fmt.Sprintf("in %s %s measured %s%s, which among so many comparisons may be chance; more --time would tell%s", name, subject, change(last.Ratio), at(last), left), last
	}
	return fmt.Sprintf("in %s no gain from %s is proven; it measured %s%s%s", name, subject, change(last.Ratio), at(last), left), last
}

// controlClause says that a control held only if every point was measured, and its
// interval lies within the tolerance. To have seen no difference is not enough.
func controlClause(all []reading, worker string) string {
	control := those(all, func(r reading) bool { return r.Ratio.Known() && !r.ratioChanging })
	switch {
	case len(control) == 0 && slices.ContainsFunc(all, func(r reading) bool { return r.ratioChanging }):
		return "cannot be judged, since the rates were still changing"
	case len(control) == 0:
		return "not measured"
	}
	var logs []float64
	for _, r := range control {
		logs = append(logs, r.logRatios...)
	}
	pooled := ratioEstimate(logs, intervalMiss)
	switch failed := those(control, func(r reading) bool { return r.Differs && math.Abs(r.Ratio.Value-1) > controlTolerance }); {
	case len(failed) > 0:
		worst := surest(failed)
		return fmt.Sprintf("FAILED, being %s at %s, so distrust the answer", change(worst.Ratio), text.Count(worst.workers, worker))
	case pooled.Low > 1+controlTolerance || pooled.High < 1-controlTolerance:
		return fmt.Sprintf("FAILED, being %s on average, so distrust the answer", change(pooled))
	case len(control) < len(all):
		return fmt.Sprintf("%d of its %d points could not be judged; the others were %s", len(all)-len(control), len(all), change(pooled))
	case !slices.ContainsFunc(control, func(r reading) bool { return !r.judged() || !r.Ratio.within(controlTolerance) }):
		return "held within 2%, at " + change(pooled)
	case pooled.Runs >= leastWinRuns && pooled.within(controlTolerance):
		return fmt.Sprintf("averaged within 2%%, at %s, but too noisy to tell point by point", change(pooled))
	}
	return "too noisy to tell, at " + change(pooled)
}
