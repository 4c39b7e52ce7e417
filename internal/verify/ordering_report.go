package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/internal/torture"
)

// orderingReport is what the litmus tests saw.
type orderingReport struct {
	// Threads is how many actors could run at once.
	Threads int            `json:"threads"`
	Results []litmusResult `json:"results"`
	// SawReordering says that the control showed store buffering. Without that,
	// the absence of forbidden outcomes proves nothing.
	SawReordering bool `json:"saw_reordering"`
	// Notes say where this machine makes the tests weaker.
	Notes    []string `json:"notes,omitempty"`
	Unpinned string   `json:"unpinned,omitempty"`
	// Failure describes the violation that ended the checks, if one did.
	Failure string `json:"violation,omitempty"`
}

// litmusResult is one test with one strategy's operations as the barrier.
type litmusResult struct {
	Test string `json:"test"`
	// Barrier is a strategy, or [control].
	Barrier string `json:"barrier"`
	Samples uint64 `json:"trials"`
	// Together counts the samples that several threads began in step.
	Together uint64    `json:"together"`
	Outcomes []outcome `json:"outcomes"`
}

// outcome is one combination of loaded values.
type outcome struct {
	// Loads gives the words and their values, actor by actor.
	Loads string `json:"loads"`
	Count uint64 `json:"count"`
	// Reordered marks the outcome that no interleaving of the actors gives.
	Reordered bool `json:"reordered,omitempty"`
	// Grade is "allowed" or "forbidden".
	Grade string `json:"grade"`
}

const allowed, forbidden = "allowed", "forbidden"

func newOrderingReport(threads int, sets []barrierSet) *orderingReport {
	r := &orderingReport{Threads: threads}
	for _, t := range litmusTests {
		for _, s := range sets {
			result := litmusResult{Test: t.name, Barrier: s.name}
			for loads := range 1 << len(t.loads()) {
				o := outcome{Loads: t.describe(loads), Reordered: loads == t.relaxed, Grade: allowed}
				if o.Reordered && s.name != control {
					o.Grade = forbidden
				}
				result.Outcomes = append(result.Outcomes, o)
			}
			r.Results = append(r.Results, result)
		}
	}
	var unpromised []string
	for _, s := range sets {
		if !s.plain {
			unpromised = append(unpromised, s.name)
		}
	}
	if len(unpromised) > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("Here Go promises to order only atomic accesses, so those stood in for ordinary ones under: %s.", strings.Join(unpromised, ", ")))
	}
	if 1 < threads && threads < mostActors {
		r.Notes = append(r.Notes, fmt.Sprintf("Independent reads has %d actors, which shared %d CPUs, so it is a weaker test here.", mostActors, threads))
	}
	return r
}

// count adds a finished batch to a row, and returns how many of its outcomes are forbidden.
func (r *orderingReport) count(row int, b *batch) (bad int) {
	result := &r.Results[row]
	result.Samples += samplesPerBatch
	if b.threads > 1 {
		result.Together += uint64(slices.Min(b.together[:b.threads]))
	}
	for sample := range samplesPerBatch {
		o := &result.Outcomes[b.outcome(sample)]
		if o.Count++; o.Grade == forbidden {
			bad++
		} else if o.Reordered && result.Test == storeBuffering {
			r.SawReordering = true
		}
	}
	return bad
}

func (r *orderingReport) Verdict() (string, []torture.Gap) {
	const part = "memory ordering"
	var g gaps
	if !r.SawReordering {
		g = gaps{{Cause: part + ": the control with no barrier never showed store buffering, so a missing barrier would not have shown either", Remedy: moreTime}}
	}
	var apart []string
	for _, result := range r.Results {
		if result.Together == 0 && result.Barrier != control {
			apart = append(apart, result.Test+" with "+result.Barrier)
		}
	}
	g.addIfAny(part+": the actors never ran in step in %s", apart)
	g.addUnpinned(part, r.Unpinned)
	return r.Failure, g
}

// String counts the one outcome of each test that takes reordering; the JSON form counts them all.
func (r *orderingReport) String() string {
	table := text.NewTable(text.Left("test"), text.Left("barrier"), text.Right("samples"), text.Right("in step"),
		text.Right("other outcomes"), text.Left("reordered outcome"), text.Left("grade"), text.Right("seen"))
	for i, result := range r.Results {
		name, others := result.Test, 0
		if i > 0 && name == r.Results[i-1].Test {
			name = ""
		}
		var reordered outcome
		for _, o := range result.Outcomes {
			if o.Reordered {
				reordered = o
			} else if o.Count > 0 {
				others++
			}
		}
		table.Add(name, result.Barrier, fmt.Sprint(result.Samples), fmt.Sprint(result.Together),
			fmt.Sprint(others, " of ", len(result.Outcomes)-1), reordered.Loads, reordered.Grade, fmt.Sprint(reordered.Count))
	}
	report := "Memory ordering\n" + table.String()
	if r.SawReordering {
		report += "The control without a barrier showed store buffering, so reordering can be seen here.\n"
	}
	for _, note := range r.Notes {
		report += text.Paragraph("", "", note)
	}
	return report
}
