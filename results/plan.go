package results

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Plan is what a sweep set out to do. It is enough to do it again.
type Plan struct {
	// Preset names the presets that the plan was made from, parted by commas.
	Preset      string       `json:"preset,omitempty"`
	Experiments []Experiment `json:"experiments,omitempty"`
	// Programs is nil unless some variants are shell commands.
	Programs *Programs `json:"programs,omitempty"`
	// Benchmarks is nil unless the variants are a module's Go benchmarks.
	Benchmarks *Benchmarks `json:"benchmarks,omitempty"`
	// CPUs and Sockets are the lists to which the user confined the sweep.
	CPUs    string        `json:"cpus,omitempty"`
	Sockets string        `json:"sockets,omitempty"`
	Time    time.Duration `json:"time_ns,omitempty"`
	// Runs is the number of fresh starts for each point. Zero leaves it to
	// the harness.
	Runs int    `json:"runs,omitempty"`
	Seed uint64 `json:"seed,omitempty"`
	// Slice is the length of every slice, if the user chose one.
	Slice time.Duration `json:"slice_ns,omitempty"`
	// Precision, as a fraction, ends the sweep once every ratio is that tight.
	Precision float64 `json:"precision,omitempty"`
	// MaxP99 is the response time under which the highest load is to be found.
	MaxP99 time.Duration `json:"max_p99_ns,omitempty"`
	// NoProfile leaves out the instrumented slices.
	NoProfile bool `json:"no_profile,omitempty"`
	// Sequential says that each variant ran by itself, as go test runs benchmarks,
	// and was not interleaved with the others.
	Sequential bool `json:"sequential,omitempty"`
	// Calibration is the units of private work that stand for a microsecond.
	Calibration float64 `json:"calibration,omitempty"`
	// Boundaries names the worker counts at which each placement fills a part
	// of the machine.
	Boundaries []Boundary `json:"boundaries,omitempty"`
}

// Benchmarks is how atomstress bench chose them. Each function is a scenario, whose
// variants are its sub-benchmarks, or else the function itself.
type Benchmarks struct {
	// Pattern, Skip and Tags are go test's -bench, -skip and -tags.
	Pattern string `json:"pattern"`
	Skip    string `json:"skip,omitempty"`
	Tags    string `json:"tags,omitempty"`
}

// PackageParam is the parameter that holds a Go benchmark's import path.
const PackageParam = "pkg"

// The units under which [Series.Metrics] holds a Go benchmark's use of the heap.
const (
	AllocsUnit = "allocs/op"
	BytesUnit  = "B/op"
)

// Experiment is one scenario over every combination of its axes.
type Experiment struct {
	Scenario string `json:"scenario"`
	// Variants starts with the reference for ratios, and omits the reference workload. A name
	// may carry settings that replace the point's, as "tuned:spin=100" does.
	Variants []string            `json:"variants"`
	Params   map[string][]string `json:"params,omitempty"`
	Places   []string            `json:"places"`
	Mems     []string            `json:"mems,omitempty"`
	Sched    string              `json:"sched"`
	// Arrivals lists the loads to offer, as a point holds them. Without any, the
	// workers run flat out.
	Arrivals []string `json:"arrivals,omitempty"`
	// Workers is the list as it was written, such as "1,cpus,3cpus". Empty
	// means the machine's default.
	Workers string `json:"workers,omitempty"`
	// Counts is what Workers came to on this machine.
	Counts []int `json:"counts"`
	// Yardstick names the frozen workload and its version.
	Yardstick string `json:"yardstick,omitempty"`
	// Unit is the plural name of one operation, such as "transactions".
	Unit string `json:"unit,omitempty"`
}

// Boundary is a worker count at which a placement fills a part of the machine.
type Boundary struct {
	Place   string `json:"place"`
	Workers int    `json:"workers"`
	Name    string `json:"name"`
}

// Point is one setting of everything but the variant.
type Point struct {
	Scenario string            `json:"scenario"`
	Params   map[string]string `json:"params"`
	Place    string            `json:"place"`
	Sched    string            `json:"sched"`
	// Mem is the home of the shared state. Empty means the first worker's node.
	Mem     string `json:"mem,omitempty"`
	Workers int    `json:"workers"`
}

// Key is a comparable form of a [Point].
type Key struct {
	Scenario string
	// Params holds name=value pairs, sorted by name and parted by spaces.
	Params  string
	Place   string
	Sched   string
	Mem     string
	Workers int
}

// Key returns the comparable form of p.
func (p Point) Key() Key {
	pairs := make([]string, 0, len(p.Params))
	for _, name := range slices.Sorted(maps.Keys(p.Params)) {
		pairs = append(pairs, name+"="+p.Params[name])
	}
	return Key{p.Scenario, strings.Join(pairs, " "), p.Place, p.Sched, p.Mem, p.Workers}
}

// String describes the point in a line.
func (k Key) String() string {
	text := strings.TrimSpace(k.Scenario + " " + k.Params)
	if k.Mem != "" {
		text += " mem=" + k.Mem
	}
	return fmt.Sprintf("%s place=%s sched=%s workers=%d", text, k.Place, k.Sched, k.Workers)
}

// Axes returns the values that e's points have in their Params.
func (e Experiment) Axes() map[string][]string {
	axes := maps.Collect(maps.All(e.Params))
	if len(e.Arrivals) > 0 {
		axes[Arrivals] = e.Arrivals
	}
	return axes
}

// Points lists every combination of e's axes, with the worker count varying fastest.
func (e Experiment) Points() []Point {
	sets := []map[string]string{{}}
	axes := e.Axes()
	for _, name := range slices.Sorted(maps.Keys(axes)) {
		var grown []map[string]string
		for _, set := range sets {
			for _, value := range axes[name] {
				next := maps.Clone(set)
				next[name] = value
				grown = append(grown, next)
			}
		}
		sets = grown
	}
	mems := e.Mems
	if len(mems) == 0 {
		mems = []string{""}
	}
	var points []Point
	for _, set := range sets {
		for _, mem := range mems {
			if mem == "local" {
				mem = ""
			}
			for _, place := range e.Places {
				for _, workers := range e.Counts {
					points = append(points, Point{e.Scenario, set, place, e.Sched, mem, workers})
				}
			}
		}
	}
	return points
}
