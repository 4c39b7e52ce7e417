package gobench

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const maxProcs = 8192

type benchmark struct{ pkg, name string }

func (r Result) benchmark() benchmark { return benchmark{r.Config["pkg"], r.Name} }

// splitSuffixes moves each suffix for GOMAXPROCS from Name to Procs.
//
// go test adds none for 1, so Hash/sha-256 could be either. But it runs every
// benchmark of a package with the same -cpu list, so the other names nearly always tell.
func (p *parser) splitSuffixes() {
	packages := map[string]map[string]bool{}
	for _, r := range p.Results {
		b := r.benchmark()
		if packages[b.pkg] == nil {
			packages[b.pkg] = map[string]bool{}
		}
		packages[b.pkg][b.name] = true
	}
	lists := map[string]cpuList{}
	for _, pkg := range slices.Sorted(maps.Keys(packages)) {
		list, guess := findCPUList(packages[pkg])
		lists[pkg] = list
		if stem, _ := cutSuffix(guess); guess != "" && !p.announced[benchmark{pkg, guess}] && !p.announced[benchmark{pkg, stem}] {
			meaning := "part of its name"
			if len(list.counts) > 0 {
				meaning = "GOMAXPROCS"
			}
			p.Guesses = append(p.Guesses, fmt.Sprintf("the number that ends Benchmark%s is taken for %s; the output of go test -v leaves no doubt", guess, meaning))
		}
	}
	for i, r := range p.Results {
		b := r.benchmark()
		stem, procs := cutSuffix(b.name)
		list := lists[b.pkg]
		if procs > 0 && !p.announced[b] && (isFunction(b.name) || p.announced[benchmark{b.pkg, stem}] || list.counts[procs] && !list.whole[b.name]) {
			p.Results[i].Name, p.Results[i].Procs = stem, procs
		}
	}
}

// cpuList is what a package's names show of -cpu.
type cpuList struct {
	counts map[int]bool
	// whole holds the names that have no suffix, whatever they end in.
	whole map[string]bool
}

// findCPUList also returns a name as an example, if the list is only a guess.
func findCPUList(names map[string]bool) (list cpuList, guess string) {
	list = cpuList{map[int]bool{}, map[string]bool{}}
	stems, stemsOf := map[string]bool{}, map[int][]string{}
	for name := range names {
		stem, n := cutSuffix(name)
		if n == 0 {
			list.whole[name] = true
			continue
		}
		stems[stem], stemsOf[n] = true, append(stemsOf[n], stem)
		if names[stem] {
			list.whole[stem] = true
		}
		if isFunction(name) {
			list.counts[n] = true
		}
	}
	certain := len(list.counts) > 0 || len(list.whole) > 0
	// A count is one that most benchmarks ran with. A few may have skipped it.
	benchmarks := list.whole
	if len(benchmarks) == 0 {
		benchmarks = stems
	}
	for n, have := range stemsOf {
		have = slices.DeleteFunc(have, func(stem string) bool { return !benchmarks[stem] })
		if 2*len(have) > len(benchmarks) || len(have) > 1 && 2*len(have) == len(benchmarks) {
			list.counts[n] = true
		}
	}
	if certain {
		return list, ""
	}
	// Every name is a sub-benchmark's, and ends in a number.
	numbers := slices.Sorted(maps.Keys(stemsOf))
	if len(numbers) == 1 && (len(stems) > 1 || numbers[0] < 128) {
		return list, ""
	}
	if len(list.counts) == 0 || numbers[0] >= 128 || numbers[len(numbers)-1] >= 1000 {
		clear(list.counts)
	} else {
		for _, n := range numbers {
			list.counts[n] = true
		}
	}
	return list, slices.Min(slices.Collect(maps.Keys(names)))
}

// isFunction reports a name in which a dash can only start the suffix.
func isFunction(name string) bool { return !strings.Contains(name, "/") }

// cutSuffix returns zero if the name does not end in what go test could have added.
func cutSuffix(name string) (stem string, procs int) {
	at := strings.LastIndexByte(name, '-')
	digits := name[at+1:]
	n, err := strconv.Atoi(digits)
	if at < 0 || err != nil || strconv.Itoa(n) != digits || n < 1 || n == 1 && !isFunction(name) || n > maxProcs {
		return name, 0
	}
	return name[:at], n
}

// Exactly returns the -bench pattern for one name. go test matches each part by itself.
func Exactly(name string) string {
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^") + "$"
}
