package plan

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/scenarios"
)

// The worker models.
const (
	SchedKernel = "kernel"
	SchedGo     = "go"
)

// resolveModel never leaves a variant that needs the Go scheduler on pinned threads,
// where each of its sleeps would pay for a hand-off between threads. The whole
// experiment moves, so that its variants are still compared under one model.
func resolveModel(e *results.Experiment, s scenarios.Scenario) error {
	if e.Sched == "" && s.GoScheduled {
		e.Sched = SchedGo
	}
	if e.Sched = cmp.Or(e.Sched, SchedKernel); e.Sched == SchedKernel && len(NeedGo(s, e.Variants)) > 0 {
		e.Sched = SchedGo
	}
	return allKnown("worker model", []string{e.Sched}, []string{SchedKernel, SchedGo})
}

// NeedGo lists those of the variants that need the Go scheduler.
func NeedGo(s scenarios.Scenario, variants []string) (names []string) {
	for _, typed := range variants {
		if v, _ := Variant(s, BaseName(typed)); v.GoScheduled {
			names = append(names, v.Name)
		}
	}
	return distinct(names)
}

// refuseKernel returns an error if o asks for pinned threads and cannot have them.
func (o Overrides) refuseKernel(experiments []results.Experiment, c Catalog) error {
	for _, e := range experiments {
		if s, _ := c.Find(e.Scenario); o.Sched == SchedKernel && e.Sched != SchedKernel {
			return fmt.Errorf("--sched kernel cannot measure %s fairly, since waiting in the Go scheduler would there cost a thread hand-off: use --sched go, or name other --variants",
				strings.Join(NeedGo(s, e.Variants), ", "))
		}
	}
	return nil
}
