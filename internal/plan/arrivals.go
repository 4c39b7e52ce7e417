package plan

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/scenarios"
)

const mostArrivals = 1e9

// loadPattern matches a number, with any SI prefix.
var loadPattern = regexp.MustCompile(`^(\d+(?:\.\d+)?(?:[eE]\d+)?)([kKMG]?)$`)

// loadDigits writes a load such as 1.5M out in full.
func loadDigits(text string) (string, error) {
	if parts := loadPattern.FindStringSubmatch(strings.TrimSpace(text)); parts != nil {
		load, _ := strconv.ParseFloat(parts[1], 64)
		load *= map[string]float64{"": 1, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9}[parts[2]]
		if whole := math.Round(load); 1 <= whole && whole <= mostArrivals && math.Abs(load-whole) < 1e-3 {
			return strconv.FormatFloat(whole, 'f', 0, 64), nil
		}
	}
	return "", fmt.Errorf("--arrivals %q is no load: give whole operations a second from 1 to 1G, such as 5000, 200k,1.5M or 100k..1M*2", text)
}

// loads expands lists and ranges of loads, and returns them in digits, ascending.
func loads(items []string) (all []string, err error) {
	items = slices.Clone(items)
	for i, item := range items {
		parts := rangePattern.FindStringSubmatch(strings.ReplaceAll(item, " ", ""))
		if parts == nil {
			if items[i], err = loadDigits(item); err != nil {
				return nil, err
			}
			continue
		}
		if parts[3] == "" {
			return nil, fmt.Errorf("--arrivals %s needs a step: write %[1]s*2, or + and a load", item)
		}
		numbers := []*string{&parts[1], &parts[2]}
		if parts[3] == "+" {
			numbers = append(numbers, &parts[4])
		}
		for _, number := range numbers {
			if *number, err = loadDigits(*number); err != nil {
				return nil, err
			}
		}
		items[i] = parts[1] + ".." + parts[2] + parts[3] + parts[4]
	}
	all, err = Values(scenarios.Int("--arrivals", "", 1, 1, mostArrivals), items)
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	return all, err
}

// resolveLoads also gives an experiment with loads one count of workers, unless it names its own.
func resolveLoads(e *results.Experiment, s scenarios.Scenario, cpuBudget int) (err error) {
	if len(e.Arrivals) == 0 {
		return nil
	}
	if slices.Contains(ParamNames(s), results.Arrivals) {
		return fmt.Errorf("%s has a parameter called %s, which is the name under which --arrivals is stored: rename the parameter", s.Name, results.Arrivals)
	}
	if len(e.Counts) == 0 && e.Workers == "" && s.Workers == "" {
		e.Counts = []int{max(cpuBudget, len(s.Roles))}
	}
	e.Arrivals, err = loads(e.Arrivals)
	return err
}
