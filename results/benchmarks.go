package results

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/atomstress/atomstress/internal/gobench"
)

const (
	notInterleaved = "these Go benchmarks were not interleaved, and the repeats of each shared a process: " +
		"a drift of the machine can pass for a difference, and the intervals are too narrow"
)

// fromBenchmarks makes a run of each repeat. If any cannot be used, the result is not complete.
func fromBenchmarks(out *gobench.Output) (*Result, error) {
	r := &Result{Header: Header{Format: Format, Plan: Plan{Sequential: true}, Machine: machineOf(out.Results[0])}}
	warnings, missing := append([]string{notInterleaved}, out.Guesses...), out.Missing
	keys := changingKeys(out.Results)
	for _, key := range keys {
		warnings = append(warnings, fmt.Sprintf("benchmarks were repeated with different values of %q, which are kept apart as a parameter; to pool them, remove those lines", key))
	}
	type cell struct {
		Key
		variant string
	}
	runs, names := map[cell]int{}, map[cell]string{}
	for _, b := range out.Results {
		if is, was := machineOf(b), r.Header.Machine; is.Class != was.Class || is.OS != was.OS {
			return nil, fmt.Errorf("line %d: the machine changes from %q to %q; keep each machine's benchmarks in a file of their own", b.Line, was.OS+" "+was.Class, is.OS+" "+is.Class)
		}
		s, timed := seriesOf(b, keys)
		if !timed {
			missing = append(missing, fmt.Sprintf("Benchmark%s, on line %d, has no usable ns/op", b.Name, b.Line))
			continue
		}
		at := cell{s.Key(), s.Variant}
		// Get/ring and Get/impl=ring are not one benchmark.
		if first, taken := names[at]; taken && first != b.Name {
			s.Variant = "Benchmark" + b.Name
			at.variant = s.Variant
		}
		s.Run, runs[at], names[at] = runs[at], runs[at]+1, b.Name
		r.Series = append(r.Series, s)
		if usage := (Usage{Ops: 1, Allocs: countOf(b, "allocs/op"), AllocBytes: countOf(b, "B/op")}); usage.Allocs != nil || usage.AllocBytes != nil {
			r.Profiles = append(r.Profiles, Profile{Point: s.Point, Variant: s.Variant, Usage: &usage})
		}
	}
	if r.Complete = len(missing) == 0; !r.Complete {
		lost := missing[0]
		if len(missing) > 1 {
			lost += fmt.Sprintf(" (and %d more such)", len(missing)-1)
		}
		if lost += "; run the benchmarks again, or leave that one out with -skip"; len(r.Series) == 0 {
			return nil, fmt.Errorf("nothing can be used: %s", lost)
		}
		warnings = append(warnings, lost)
	}
	for _, warning := range warnings {
		r.Warnings = append(r.Warnings, Warning{warning})
	}
	return r, nil
}

func machineOf(b gobench.Result) Machine {
	m := Machine{OS: b.Config["goos"], Arch: b.Config["goarch"], Model: b.Config["cpu"]}
	m.Class = strings.Join(strings.Fields(m.Arch+" "+m.Model), " ")
	return m
}

// changingKeys lists the configuration keys, such as a branch, that differ between
// the repeats of some benchmark.
func changingKeys(all []gobench.Result) []string {
	changing, first := map[string]bool{}, map[[2]string]map[string]string{}
	for _, b := range all {
		name := [2]string{b.Config["pkg"], b.Name + " " + strconv.Itoa(b.Procs)}
		if first[name] == nil {
			first[name] = b.Config
		}
		for _, config := range []map[string]string{first[name], b.Config} {
			for key := range config {
				if first[name][key] != b.Config[key] {
					changing[key] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(changing))
}

func countOf(b gobench.Result, unit string) *uint64 {
	if count, ok := b.Values[unit]; ok && count >= 0 && count < math.MaxInt64 {
		return new(uint64(math.Ceil(count)))
	}
	return nil
}

func seriesOf(b gobench.Result, keys []string) (s Series, timed bool) {
	each := cmp.Or(b.Values["ns/op"], 1e9*b.Values["sec/op"])
	// A time is printed to a fraction of a nanosecond, which few operations would round away.
	ops := max(float64(b.Iterations), math.Ceil(1e6/each))
	ns := math.Round(ops * each)
	if b.Iterations < 1 || !(each > 0 && ns < math.MaxInt64 && ops < math.MaxInt64) {
		return s, false
	}
	s.Point, s.Variant = pointOf(b.Name, b.Procs)
	for _, key := range append([]string{PackageParam}, keys...) {
		if value := strings.Join(strings.Fields(b.Config[key]), "_"); value != "" {
			if _, taken := s.Params[key]; taken {
				key = "config." + key
			}
			s.Params[key] = value
		}
	}
	s.Ops, s.NS = []uint64{uint64(ops)}, []int64{int64(ns)}
	return s, true
}

// pointOf reads a name such as Lock/ticket/reads=90. A function is a scenario whose
// sub-benchmarks are its variants, or without any is its own one variant. Parts of the
// form name=value, and bare numbers, are parameters; variant= and impl= name the
// variant, and workers= the workers.
func pointOf(name string, procs int) (p Point, variant string) {
	parts := strings.Split(name, "/")
	function := cmp.Or(parts[0], "Benchmark")
	p = Point{Scenario: function, Params: map[string]string{}}
	var words []string
	for i, word := range parts[1:] {
		key, value, named := strings.Cut(word, "=")
		_, taken := p.Params[key]
		workers, _ := strconv.Atoi(value)
		switch _, err := strconv.Atoi(word); {
		case err == nil:
			p.Params[fmt.Sprint("part", i+1)] = word
		case key == "variant" || key == "impl":
			words = append(words, cmp.Or(value, word))
		case key == "workers" && p.Workers == 0 && 0 < workers && workers <= maxWorkers:
			p.Workers = workers
		case named && key != "" && key != "pkg" && key != "GOMAXPROCS" && !taken:
			p.Params[key] = value
		default:
			words = append(words, word)
		}
	}
	if p.Workers > 0 && procs > 1 {
		p.Params["GOMAXPROCS"] = strconv.Itoa(procs)
	}
	p.Workers = cmp.Or(p.Workers, procs)
	if variant = strings.Join(words, "/"); variant == "" {
		variant = function
	}
	// Only in a sweep's own export is that the reference workload.
	if variant == Yardstick && !strings.HasPrefix(name, "Sweep/scenario=") {
		variant = function + "/" + variant
	}
	return p, variant
}

// BenchmarkName returns go test's name for a variant of a plan of [Benchmarks].
func BenchmarkName(scenario, variant string) string {
	if variant == scenario || variant == scenario+"/"+Yardstick {
		return variant
	}
	return scenario + "/" + variant
}
