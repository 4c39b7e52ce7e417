package plan

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/atomstress/atomstress/internal/machine"
)

// maxWorkers is the most workers that a point may have.
const maxWorkers = 8192

var (
	countPattern = regexp.MustCompile(`^(?:(\d+)|(\d+(?:\.\d+)?)?(cpus|socket))$`)
	rangePattern = regexp.MustCompile(`^(.+?)\.\.([^+*]+)(?:([+*])(.+))?$`)
)

// units gives the workers that "cpus" and "socket" stand for.
type units map[string]int

// unitsOf counts the usable CPUs, and the cores of the socket that the default placement fills first.
func unitsOf(m *machine.Machine) units {
	order, _ := m.Place(defaultPlace, 1) // One worker always has a place.
	first, _ := m.CPU(order[0])
	cores := map[int]bool{}
	for _, cpu := range m.CPUs {
		if cpu.Socket == first.Socket {
			cores[cpu.Core] = true
		}
	}
	return units{"cpus": len(m.CPUs), "socket": len(cores)}
}

// parseWorkers expands a list such as "1,2,8..64+8,cpus..4cpus*2" into
// ascending counts.
func parseWorkers(list string, sizes units) ([]int, error) {
	counts := map[int]bool{}
	for item := range strings.SplitSeq(list, ",") {
		if err := expand(strings.TrimSpace(item), sizes, counts); err != nil {
			return nil, fmt.Errorf("--workers %q: %w", list, err)
		}
	}
	return slices.Sorted(maps.Keys(counts)), nil
}

func expand(item string, sizes units, counts map[int]bool) error {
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
		if values[i], err = parseCount(text, sizes); err != nil {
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

func parseCount(text string, sizes units) (int, error) {
	parts := countPattern.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return 0, fmt.Errorf("%q is not a worker count: write counts and ranges such as 1,2,8 or 1..16 or 8..64+8 or 1..512*2 or 3cpus or 0.5socket", text)
	}
	count := float64(sizes[parts[3]])
	// The pattern admits only numbers, and overflow gives an infinity.
	if parts[1] != "" {
		count, _ = strconv.ParseFloat(parts[1], 64)
	} else if parts[2] != "" {
		multiple, _ := strconv.ParseFloat(parts[2], 64)
		count *= multiple
	}
	if count == 0 || math.Round(count) > maxWorkers {
		return 0, fmt.Errorf("%s is out of range: the limit is 1 to %d workers", text, maxWorkers)
	}
	return max(1, int(math.Round(count))), nil
}
