package tune

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/sweep"
)

// Answer is the outcome of tuning, and its JSON.
type Answer struct {
	// Best is Winner if that was confirmed, and otherwise Default.
	Best      Values `json:"best"`
	Confirmed bool   `json:"confirmed"`
	Verdict   string `json:"verdict"`
	// AsGood gives each knob's first and last value that was as fast as the winner.
	AsGood  map[string][2]string `json:"as_good,omitempty"`
	Gain    analysis.Estimate    `json:"gain"`
	Default Measured             `json:"default"`
	Winner  *Measured            `json:"winner,omitempty"`
	// Command is the sweep that shows the gain.
	Command string `json:"command,omitempty"`
}

// Values gives each knob a value.
type Values map[string]string

func (v Values) String() string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(v)) {
		words = append(words, name+"="+v[name])
	}
	return strings.Join(words, " ")
}

// Measured is a setting and what the confirmation measured of it.
type Measured struct {
	Values     Values            `json:"values"`
	Throughput analysis.Estimate `json:"throughput"`
	// Latency says whether P99 and Max are of the wait alone, or of whole operations.
	Latency  analysis.Latency `json:"latency,omitempty"`
	P99      float64          `json:"p99_ns,omitempty"`
	Max      float64          `json:"max_ns,omitempty"`
	Fairness float64          `json:"fairness,omitempty"`
	Idle     int              `json:"idle"`
	Doubts   []string         `json:"doubts,omitempty"`
}

func (s *Measured) fill(m *analysis.Measurement) {
	s.Throughput, s.Latency, s.Idle, s.Doubts = m.Throughput, m.Latency, m.Idle, m.Doubts
	s.P99, s.Max, s.Fairness = m.Metrics["p99"], m.Metrics["max"], m.Metrics["fairness"]
}

// answer judges the winner by the confirmation alone.
func (t *tuning) answer(best found, confirmation *analysis.Point) (*Answer, error) {
	a := &Answer{Default: Measured{Values: Values{}}}
	for _, k := range t.knobs {
		a.Default.Values[k.Name] = k.Default
	}
	unanswered := func(why string) (*Answer, error) { return a, &sweep.Shortfall{Cause: errors.New(why)} }
	if a.Best = a.Default.Values; confirmation == nil {
		a.Verdict = "No setting that was tried keeps within the limits."
		return unanswered("no setting was found: loosen the limits, or try other values")
	}
	a.Winner, a.AsGood = &Measured{Values: Values{}}, map[string][2]string{}
	for i, k := range t.knobs {
		a.Winner.Values[k.Name], a.AsGood[k.Name] = k.values[best.Winner[i]], [2]string{k.values[best.Low[i]], k.values[best.High[i]]}
	}
	name, led := t.variantName(best.Winner), a.Winner.Values
	winner, byDefault := confirmation.Variant(name), confirmation.Variant(t.Variant)
	a.Winner.fill(winner)
	a.Default.fill(byDefault)
	a.Gain, a.Command = winner.Ratio, t.command(name)
	gain := fmt.Sprintf("%.3f times the default's rate (%.3f to %.3f)", a.Gain.Value, a.Gain.Low, a.Gain.High)
	switch broken, defaultBroken := t.broken(winner, byDefault), t.broken(byDefault, byDefault); {
	case confirmation.Changing(name) != nil:
		a.Verdict = fmt.Sprintf("%v led, but the rate was still changing as the work went on.", led)
		return unanswered("the winner could not be confirmed: give more --time")
	case broken != "" && defaultBroken != "":
		a.Verdict = fmt.Sprintf("%v led, but broke %s when measured afresh, and the default breaks %s.", led, broken, defaultBroken)
		return unanswered("no setting was confirmed to keep the limits: loosen them, or try other values")
	case broken != "":
		a.Verdict = fmt.Sprintf("Keep the default: %v led, but broke %s when measured afresh.", led, broken)
	case defaultBroken != "":
		a.Best, a.Confirmed = led, true
		a.Verdict = fmt.Sprintf("%v is best within the limits, at %s. The default breaks %s.", led, gain, defaultBroken)
	case winner.Differs && a.Gain.Value > 1:
		a.Best, a.Confirmed = led, true
		a.Verdict = fmt.Sprintf("%v is best, at %s when measured afresh.", led, gain)
	case winner.Differs:
		a.Verdict = fmt.Sprintf("The default is better than any that was tried: the best, %v, has %s.", led, gain)
	case a.Gain.High > 1.1:
		a.Verdict = fmt.Sprintf("No gain could be confirmed: %v led, and has %s. Give more --time.", led, gain)
	default:
		a.Verdict = fmt.Sprintf("The default is as good as any: the best, %v, has %s.", led, gain)
	}
	return a, nil
}

func (t *tuning) command(winner string) string {
	r := t.Sweep
	words := []string{"atomstress", "sweep", r.Scenarios[0], "--variants", t.Variant + "," + winner, "--workers", r.Workers}
	for _, set := range r.Set {
		words = append(words, "--set", set)
	}
	for _, flag := range [][2]string{
		{"--place", strings.Join(r.Places, ",")}, {"--mem", strings.Join(r.Mems, ",")}, {"--sched", r.Sched}, {"--cpus", r.CPUs}, {"--sockets", r.Sockets},
	} {
		if flag[1] != "" {
			words = append(words, flag[:]...)
		}
	}
	return text.Shell(words...)
}
