package command

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/scenarios"
)

const (
	// Scenario is the name under which commands are measured by themselves.
	Scenario = "command"
	// YardstickScenario lends it a reference workload.
	YardstickScenario = "fetch-add"

	// The placeholders that every command has.
	workersName, cpusName = "workers", "cpus"
)

// alone returns the scenario for commands that join no other.
func alone(p *results.Programs, unit string) scenarios.Scenario {
	s := scenarios.Scenario{Name: Scenario, Unit: unit, Workers: "cpus"}
	if !printsFigure(p) && unit == "" {
		s.Unit = "runs"
	}
	if uses(p, workersName) {
		s.Workers = "1,cpus"
	}
	return s
}

// extend gives s the commands as variants, and those of the parameters that it
// lacks, which take the listed values and no others.
func extend(s scenarios.Scenario, p *results.Programs, params map[string][]string) (scenarios.Scenario, error) {
	s.Variants, s.Defaults, s.Params = slices.Clone(s.Variants), slices.Clone(s.Defaults), slices.Clone(s.Params)
	for _, c := range p.Commands {
		// A sweep runs the command, and never builds this.
		s.Variants = append(s.Variants, scenarios.Variant{Name: c.Name, Build: func(*scenarios.Env) scenarios.Workload { return scenarios.Workload{} }})
		s.Defaults = append(s.Defaults, c.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		switch values := params[name]; {
		case slices.Contains(plan.ParamNames(s), name):
		case name == workersName || name == cpusName:
			return s, fmt.Errorf("{%s} is not a parameter: choose it with --%[1]s", name)
		case !uses(p, name):
			return s, fmt.Errorf("no command has {%s}, so the parameter %[1]q would change nothing: use it, or leave it out", name)
		case len(values) == 0:
			return s, errors.New("the parameter " + name + " has no value: give one with --set")
		default:
			s.Params = append(s.Params, scenarios.Choice(name, "", values[0], values[1:]...))
		}
	}
	checked, err := plan.NewCatalog(s)
	if err != nil {
		return s, err
	}
	return checked.Find(s.Name)
}

func uses(p *results.Programs, name string) bool {
	return slices.ContainsFunc(p.Commands, func(c results.Command) bool {
		return mentions(c.SetUp, name) || mentions(c.Run, name) || mentions(c.TearDown, name)
	})
}

func printsFigure(p *results.Programs) bool { return p.Rate+p.Duration != "" }
