package report

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"golang.org/x/perf/benchfmt"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// This file reads the output of go test -bench as a result.

const (
	maxBytes   = 64 << 20
	maxWorkers = 8192

	// plainScenario holds the functions that have no variants of their own.
	plainScenario = "benchmarks"

	caveat = "these Go benchmarks were not interleaved, and the repeats of each shared a process: " +
		"a drift of the machine can pass for a difference, and the intervals are too narrow"
)

// ErrNoBenchmarks is the error for text that holds no benchmark's result.
var ErrNoBenchmarks = errors.New("no Go benchmark results")

// ReadBench makes a run of each line. A function is a scenario whose sub-benchmarks are
// its variants, or without any is itself a variant. The count that -cpu set is the workers.
func ReadBench(in io.Reader, name string) (*results.Result, error) {
	limited := &io.LimitedReader{R: in, N: maxBytes + 1}
	reader := benchfmt.NewReader(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)), name)
	r := &results.Result{Complete: true, Warnings: []results.Warning{{Text: caveat}}}
	r.Header = results.Header{Format: results.Format, Label: name, Plan: results.Plan{Sequential: true}}
	type cell struct {
		results.Key
		variant string
	}
	runs := map[cell]int{}
	var unread []int
	for reader.Scan() {
		_, number := reader.Result().Pos()
		switch line := reader.Result().(type) {
		case *benchfmt.SyntaxError:
			unread = append(unread, number)
		case *benchfmt.Result:
			s, timed := seriesOf(line)
			if !timed {
				unread = append(unread, number)
				continue
			}
			machine := machineOf(line)
			if len(r.Series) > 0 && machine.Class != r.Header.Machine.Class {
				return nil, fmt.Errorf("%s: line %d: the machine changes from %q to %q; keep each machine's benchmarks in a file of their own", name, number, r.Header.Machine.Class, machine.Class)
			}
			at := cell{s.Key(), s.Variant}
			s.Run, runs[at] = runs[at], runs[at]+1
			r.Header.Machine, r.Series = machine, append(r.Series, s)
			if usage := usageOf(line); usage != nil {
				r.Profiles = append(r.Profiles, results.Profile{Point: s.Point, Variant: s.Variant, Usage: usage})
			}
		}
	}
	switch {
	case len(r.Series) == 0:
		return nil, ErrNoBenchmarks
	case limited.N == 0:
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB for Go benchmark text", name, maxBytes>>20)
	case reader.Err() != nil:
		return nil, reader.Err()
	case len(unread) > 0:
		r.Warnings = append(r.Warnings, results.Warning{Text: fmt.Sprintf("%s gave no usable ns/op and had to be left out; the first is line %d", text.Count(len(unread), "benchmark line"), unread[0])})
	}
	return r, nil
}

func machineOf(line *benchfmt.Result) results.Machine {
	m := results.Machine{OS: line.GetConfig("goos"), Arch: line.GetConfig("goarch"), Model: line.GetConfig("cpu")}
	m.Class = strings.Join(strings.Fields(m.Arch+" "+m.Model), " ")
	return m
}

// usageOf is nil unless the benchmark reported its allocations.
func usageOf(line *benchfmt.Result) *results.Usage {
	allocs, counted := line.Value("allocs/op")
	bytes, _ := line.Value("B/op")
	if !counted || !(min(allocs, bytes) >= 0 && max(allocs, bytes) < math.MaxInt64) {
		return nil
	}
	return &results.Usage{Ops: 1, Allocs: new(uint64(allocs)), AllocBytes: new(uint64(bytes))}
}

func seriesOf(line *benchfmt.Result) (s results.Series, timed bool) {
	seconds, timed := line.Value("sec/op")
	// A time is printed to a fraction of a nanosecond, which few operations would round away.
	ops := max(float64(line.Iters), math.Ceil(1e-3/seconds))
	ns := math.Round(ops * seconds * 1e9)
	if !timed || line.Iters < 1 || !(seconds > 0 && ns < math.MaxInt64 && ops < math.MaxInt64) {
		return s, false
	}
	s.Point, s.Variant = pointOf(line.Name)
	if pkg := line.GetConfig("pkg"); pkg != "" {
		s.Params["pkg"] = strings.Join(strings.Fields(pkg), "_")
	}
	s.Ops, s.NS = []uint64{uint64(ops)}, []int64{int64(ns)}
	return s, true
}

// pointOf reads a name such as Lock/ticket/reads=90-4. It looks at no other name,
// so that the points of two files meet. Parts of the form name=value, and bare
// numbers, are parameters; variant= and impl= name the variant, and workers= the workers.
func pointOf(name benchfmt.Name) (p results.Point, variant string) {
	base, parts := name.Parts()
	p = results.Point{Scenario: cmp.Or(string(base), "Benchmark"), Params: map[string]string{}}
	procs := 0
	if last := len(parts) - 1; last >= 0 && parts[last][0] == '-' {
		if procs = workersIn(string(parts[last][1:])); procs == 0 && last == 0 {
			p.Scenario += string(parts[last])
		} else if procs == 0 {
			parts[last-1] = []byte(string(parts[last-1]) + string(parts[last]))
		}
		parts = parts[:last]
	}
	var words []string
	for i, part := range parts {
		word := string(part[1:])
		key, value, named := strings.Cut(word, "=")
		_, taken := p.Params[key]
		switch _, err := strconv.Atoi(word); {
		case err == nil:
			p.Params[fmt.Sprint("part", i+1)] = word
		case key == "variant" || key == "impl":
			words = append(words, cmp.Or(value, word))
		case key == "workers" && p.Workers == 0 && workersIn(value) > 0:
			p.Workers = workersIn(value)
		case named && key != "" && key != "pkg" && key != "GOMAXPROCS" && !taken:
			p.Params[key] = value
		default:
			words = append(words, word)
		}
	}
	if p.Workers > 0 && procs > 0 {
		p.Params["GOMAXPROCS"] = strconv.Itoa(procs)
	}
	p.Workers = cmp.Or(p.Workers, procs, 1)
	if variant = strings.Join(words, "/"); variant == "" {
		p.Scenario, variant = plainScenario, p.Scenario
	}
	return p, variant
}

// workersIn returns zero for what cannot be a count of workers.
func workersIn(number string) int {
	if n, err := strconv.Atoi(number); err == nil && 0 < n && n <= maxWorkers {
		return n
	}
	return 0
}
