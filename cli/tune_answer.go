package cli

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/report"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/internal/tune"
)

// tuneAnswer is what tune prints, and its JSON.
type tuneAnswer struct {
	// Best is Winner if that was confirmed, and otherwise Default.
	Best      map[string]string `json:"best"`
	Confirmed bool              `json:"confirmed"`
	Verdict   string            `json:"verdict"`
	// AsGood gives each knob's first and last value that was as fast as the winner.
	AsGood  map[string][2]string `json:"as_good,omitempty"`
	Gain    analysis.Estimate    `json:"gain"`
	Default tunedSetting         `json:"default"`
	Winner  *tunedSetting        `json:"winner,omitempty"`
	// Command is the sweep that shows the gain.
	Command string `json:"command,omitempty"`
}

// tunedSetting is a setting and what the confirmation measured of it.
type tunedSetting struct {
	Values     map[string]string `json:"values"`
	Throughput analysis.Estimate `json:"throughput"`
	P99        float64           `json:"p99_ns,omitempty"`
	Max        float64           `json:"max_ns,omitempty"`
	Fairness   float64           `json:"fairness,omitempty"`
	Idle       int               `json:"idle"`
	Doubts     []string          `json:"doubts,omitempty"`
}

func (s *tunedSetting) fill(m *analysis.Measurement) {
	s.Throughput, s.P99, s.Max, s.Fairness, s.Idle, s.Doubts = m.Throughput, m.Metrics["p99"], m.Metrics["max"], m.Metrics["fairness"], m.Idle, m.Doubts
}

func (s *tunedSetting) String() string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(s.Values)) {
		words = append(words, name+"="+s.Values[name])
	}
	return strings.Join(words, " ")
}

// answer judges the winner by the confirmation alone.
func (t *tuning) answer(found tune.Found, confirmation *analysis.Point) *tuneAnswer {
	a := &tuneAnswer{Default: tunedSetting{Values: map[string]string{}}}
	for _, k := range t.knobs {
		a.Default.Values[k.Name] = k.Default
	}
	if a.Best = a.Default.Values; confirmation == nil {
		a.Verdict = "No setting that was tried keeps within the limits. Keep the default, or loosen them."
		return a
	}
	a.Winner, a.AsGood = &tunedSetting{Values: map[string]string{}}, map[string][2]string{}
	for i, k := range t.knobs {
		a.Winner.Values[k.Name], a.AsGood[k.Name] = k.values[found.Winner[i]], [2]string{k.values[found.Low[i]], k.values[found.High[i]]}
	}
	name := t.variant(found.Winner)
	winner, byDefault := confirmation.Variant(name), confirmation.Variant(t.base)
	a.Winner.fill(winner)
	a.Default.fill(byDefault)
	a.Gain, a.Command = winner.Ratio, t.command(name)
	gain := fmt.Sprintf("%.3f times the default's rate (%.3f to %.3f)", a.Gain.Value, a.Gain.Low, a.Gain.High)
	switch broken := t.broken(winner, byDefault); {
	case confirmation.Unsettled(name) != nil:
		a.Verdict = fmt.Sprintf("Unsettled: %v led, but the rate still depends on how long the work has run. Give more --time.", a.Winner)
	case broken != "":
		a.Verdict = fmt.Sprintf("Keep the default: %v led, but broke %s when measured afresh.", a.Winner, broken)
	case winner.Differs && a.Gain.Value > 1:
		a.Best, a.Confirmed = a.Winner.Values, true
		a.Verdict = fmt.Sprintf("%v is best, at %s when measured afresh.", a.Winner, gain)
	case winner.Differs:
		a.Verdict = fmt.Sprintf("The default is better than any that was tried: the best, %v, has %s.", a.Winner, gain)
	case a.Gain.High > 1.1:
		a.Verdict = fmt.Sprintf("No gain could be confirmed: %v led, and has %s. Give more --time.", a.Winner, gain)
	default:
		a.Verdict = fmt.Sprintf("The default is as good as any: the best, %v, has %s.", a.Winner, gain)
	}
	return a
}

func (t *tuning) command(winner string) string {
	words := []string{"atomstress", "sweep", t.Scenario, "--variants", t.base + "," + winner, "--workers", t.Workers}
	for _, set := range t.fixed {
		words = append(words, "--set", set)
	}
	for _, flag := range [][2]string{{"--place", t.Place}, {"--mem", t.Mem}, {"--sched", t.Sched}, {"--cpus", t.CPUs}, {"--sockets", t.Sockets}} {
		if flag[1] != "" {
			words = append(words, flag[:]...)
		}
	}
	return text.Shell(words...)
}

func (a *tuneAnswer) write(w io.Writer) error {
	lines := wrapped(a.Verdict)
	if a.Winner != nil {
		var ranges []string
		for _, name := range slices.Sorted(maps.Keys(a.AsGood)) {
			ends := a.AsGood[name]
			ranges = append(ranges, name+" "+strings.Join(slices.Compact(ends[:]), " to "))
		}
		const row = "%-8s %10s %10s %10s %9s %5s  %s"
		lines = append(lines, wrapped("As fast as the winner, within noise: "+strings.Join(ranges, "; ")+".")...)
		lines = append(lines, "", fmt.Sprintf(row, "", "rate", "p99 wait", "longest", "fairness", "idle", "setting"))
		for i, s := range []*tunedSetting{&a.Default, a.Winner} {
			measured := func(format func(float64) string, v float64) string {
				if v == 0 {
					return "-"
				}
				return format(v)
			}
			lines = append(lines, fmt.Sprintf(row, []string{"default", "winner"}[i], text.SI(s.Throughput.Value)+"/s",
				measured(text.Nanoseconds, s.P99), measured(text.Nanoseconds, s.Max), measured(text.Number, s.Fairness), fmt.Sprint(s.Idle), text.Plain(s.String())))
		}
		if doubts := slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Default.Doubts, a.Winner.Doubts)))); len(doubts) > 0 {
			lines = append(lines, "doubts: "+strings.Join(doubts, ", "))
		}
		lines = append(lines, "", "to see it: "+a.Command)
	}
	_, err := fmt.Fprintln(w, strings.Join(lines, "\n"))
	return err
}

// wrapped fits a sentence to the terminal.
func wrapped(sentence string) []string { return report.Paragraph(text.Plain(sentence), math.MaxInt) }
