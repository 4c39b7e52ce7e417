package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// machines sets the machine and build of each result side by side. It leaves out
// the facts that none of them recorded.
func machines(summaries ...*analysis.Summary) *text.Table {
	t := text.NewTable(text.Left(""))
	for i, s := range summaries {
		t.Columns = append(t.Columns, text.Left(s.Label))
		for row, fact := range facts(s.Header) {
			if i == 0 {
				t.Add(fact[0])
			}
			t.Rows[row] = append(t.Rows[row], fact[1])
		}
	}
	t.Rows = slices.DeleteFunc(t.Rows, func(row []string) bool { return strings.Join(row[1:], "") == "" })
	return t
}

func facts(h results.Header) [][2]string {
	m, tool := h.Machine, h.Tool
	share := func(part, whole int) string {
		if whole == 0 {
			return unlessZero(part)
		}
		return fmt.Sprintf("%d of %d", part, whole)
	}
	quota := unlessZero(m.Quota)
	if m.QuotaUnknown {
		quota = "unknown"
	}
	var tiers []string
	for _, tier := range m.Tiers {
		tiers = append(tiers, tier.Name+" "+text.Nanoseconds(tier.NS))
	}
	return [][2]string{
		{"class", m.Class}, {"CPU model", m.Model}, {"system", strings.TrimSpace(m.OS + " " + m.Arch)},
		{"CPUs used", share(m.CPUs, m.TotalCPUs)}, {"cores", unlessZero(m.Cores)},
		{"sockets used", share(m.Sockets, m.TotalSockets)}, {"NUMA nodes", unlessZero(m.Nodes)},
		{"kernel", m.Kernel}, {"microcode", m.Microcode}, {"governor", m.Governor}, {"boost", m.Boost}, {"SMT", m.SMT},
		{"NUMA balancing", m.NUMABalancing}, {"virtualisation", m.Virtualization}, {"clock source", m.ClockSource},
		{"CPU quota", quota}, {"isolated CPUs", m.Isolated}, {"latency tiers", strings.Join(tiers, ", ")},
		{"load before the sweep", unlessZero(m.Load)},
		{"started", h.Started}, {"atomstress", tool.Version}, {"commit", tool.Commit},
		{"compiler", strings.TrimSpace(tool.Go + " " + tool.Level)}, {"unavailable", text.List(tool.Unavailable)},
	}
}

func unlessZero[N int | float64](n N) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprint(n)
}

// sweepCommands returns shell commands that measure what a plan did, one for each
// experiment. Unlike --plan, they do not need the result file.
func sweepCommands(plan results.Plan) (commands []string) {
	for _, e := range plan.Experiments {
		words := []string{"atomstress", "sweep"}
		flag := func(name string, values ...string) {
			if list := strings.Join(values, ","); list != "" {
				words = append(words, name, list)
			}
		}
		dashed := strings.HasPrefix(e.Scenario, "-")
		if !dashed {
			words = append(words, e.Scenario)
		}
		flag("--variants", e.Variants...)
		for _, name := range slices.Sorted(maps.Keys(e.Params)) {
			flag("--set", name+"="+strings.Join(e.Params[name], ","))
		}
		counts := make([]string, len(e.Counts))
		for i, n := range e.Counts {
			counts[i] = fmt.Sprint(n)
		}
		flag("--arrivals", e.Arrivals...)
		if plan.MaxP99 > 0 {
			flag("--max-p99", plan.MaxP99.String())
		}
		flag("--workers", counts...)
		flag("--place", e.Places...)
		flag("--mem", e.Mems...)
		flag("--sched", e.Sched)
		flag("--cpus", plan.CPUs)
		flag("--sockets", plan.Sockets)
		flag("--runs", unlessZero(plan.Runs))
		if plan.Time > 0 {
			flag("--time", plan.Time.String())
		}
		if dashed {
			words = append(words, "--", e.Scenario)
		}
		commands = append(commands, text.Plain(text.Shell(words...)))
	}
	return commands
}
