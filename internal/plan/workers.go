package plan

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxWorkers is the most workers that a point may have.
const maxWorkers = 8192

var (
	countPattern = regexp.MustCompile(`^(?:(\d+)|(\d+(?:\.\d+)?)?cpus)$`)
	rangePattern = regexp.MustCompile(`^(.+?)\.\.([^+*]+)(?:([+*])(.+))?$`)
)

// parseWorkers expands a list such as "1,2,8..64+8,cpus..4cpus*2" into
// ascending counts, on a machine with the given number of usable CPUs.
func parseWorkers(list string, cpus int) ([]int, error) {
	counts := map[int]bool{}
	for item := range strings.SplitSeq(list, ",") {
		if err := expand(strings.TrimSpace(item), cpus, counts); err != nil {
			return nil, fmt.Errorf("--workers %q: %w", list, err)
		}
	}
	return slices.Sorted(maps.Keys(counts)), nil
}

func expand(item string, cpus int, counts map[int]bool) error {
	parts := rangePattern.FindStringSubmatch(item)
	if parts == nil {
		parts = []string{item, item, item, "", ""}
	}
	if parts[3] == "" {
		parts[3], parts[4] = "+", "1"
	}
	var values [3]int
	for i, text := range []string{parts[1], parts[2], parts[4]} {
		var err error
		if values[i], err = parseCount(text, cpus); err != nil {
			return err
		}
	}
	first, last, step := values[0], values[1], values[2]
	if first > last {
		return fmt.Errorf("%s runs backwards, from %d to %d: put the smaller count first", item, first, last)
	}
	next := func(n int) int { return n + step }
	if parts[3] == "*" {
		if step < 2 {
			return fmt.Errorf("%s never grows: multiply by 2 or more", item)
		}
		next = func(n int) int { return n * step }
	}
	for n := first; n <= last; n = next(n) {
		counts[n] = true
	}
	return nil
}

func parseCount(text string, cpus int) (int, error) {
	parts := countPattern.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return 0, fmt.Errorf("%q is not a worker count: write counts and ranges such as 1,2,8 or 1..16 or 8..64+8 or 1..512*2 or 3cpus", text)
	}
	count := float64(cpus)
	// The pattern admits only numbers, and overflow gives an infinity.
	if parts[1] != "" {
		count, _ = strconv.ParseFloat(parts[1], 64)
	} else if parts[2] != "" {
		perCPU, _ := strconv.ParseFloat(parts[2], 64)
		count *= perCPU
	}
	if count == 0 || math.Round(count) > maxWorkers {
		return 0, fmt.Errorf("%s is out of range: the limit is 1 to %d workers", text, maxWorkers)
	}
	return max(1, int(math.Round(count))), nil
}
