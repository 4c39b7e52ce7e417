// Package preset holds the named plans. Each is a JSON file here, so adding one
// takes no code.
package preset

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/atomstress/atomstress/results"
)

// Default names the plan of a sweep that names neither scenarios nor a preset.
const Default = "default"

// Preset is a named plan, and the question that it answers.
type Preset struct {
	// Name is that of the file.
	Name        string       `json:"-"`
	Purpose     string       `json:"purpose"`
	Experiments []Experiment `json:"experiments"`
	NoProfile   bool         `json:"no_profile"`
	// Seconds, with SecondsPer8CPUs, is the time budget. Zero leaves it to the harness.
	Seconds         int `json:"seconds"`
	SecondsPer8CPUs int `json:"seconds_per_8_cpus"`
	// Question is nil for a plan that only measures.
	Question *Question `json:"question"`
}

// Experiment is a part of a plan, with what fits it to a machine and a program.
type Experiment struct {
	results.Experiment
	// LeastNodes leaves the experiment out where the CPUs have fewer memory nodes.
	LeastNodes int `json:"least_nodes"`
	// WithAdded also runs the variants that the program added to the scenario.
	WithAdded bool `json:"with_added"`
	// CountsOn2CPUs thins the default worker counts of a small machine. Each
	// further CPU allows one more.
	CountsOn2CPUs int `json:"counts_on_2_cpus"`
	// MinSliceMS is for state so large that a shorter slice would run on cold caches.
	MinSliceMS int `json:"min_slice_ms"`
}

//go:embed *.json
var files embed.FS

// Parsed on first use, so that the processes that measure do not pay for it at start.
var parsed = sync.OnceValue(func() (all []Preset) {
	entries, _ := files.ReadDir(".")
	for _, entry := range entries {
		data, _ := files.ReadFile(entry.Name())
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.DisallowUnknownFields()
		p := Preset{Name: strings.TrimSuffix(entry.Name(), ".json")}
		if err := decoder.Decode(&p); err != nil {
			panic(fmt.Sprintf("built-in preset %s: %v", p.Name, err))
		}
		all = append(all, p)
	}
	return all
})

// All lists the presets by name. The caller must not change them.
func All() []Preset { return parsed() }

// MinSlice returns the shortest slice that a plan's presets allow a scenario, or zero.
func MinSlice(plan results.Plan, scenario string) (least time.Duration) {
	for _, p := range Of(plan) {
		for _, e := range p.Experiments {
			if e.Scenario == scenario {
				least = max(least, time.Duration(e.MinSliceMS)*time.Millisecond)
			}
		}
	}
	return least
}

// Sweeps reports whether p has an experiment on a scenario.
func (p Preset) Sweeps(scenario string) bool {
	return slices.ContainsFunc(p.Experiments, func(e Experiment) bool { return e.Scenario == scenario })
}

// Of returns the presets that a plan was made from, as far as this build has them.
func Of(plan results.Plan) []Preset {
	names := strings.Split(plan.Preset, ",")
	return slices.DeleteFunc(slices.Clone(All()), func(p Preset) bool { return !slices.Contains(names, p.Name) })
}
