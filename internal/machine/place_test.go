package machine

import (
	"fmt"
	"testing"

	"github.com/atomstress/atomstress/internal/sys"
)

// twoSockets has cores 0-3 and 4-7, two cores to a cache, and siblings 8 apart.
func twoSockets(t *testing.T) *Machine {
	return read(t, server{Sockets: 2, Cores: 4, Threads: 2, Nodes: 1, Caches: 2}.Tree().Write(t))
}

func TestPlacements(t *testing.T) {
	m := twoSockets(t)
	for placement, want := range map[string]struct{ order, boundaries string }{
		"compact": {"[0 8 1 9 2 10 3 11 4 12 5 13 6 14 7 15 0 8]", "[{4 cache group} {8 1 socket} {16 all threads}]"},
		"cores":   {"[0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 0 1]", "[{2 cache group} {4 1 socket} {8 all cores} {16 all threads}]"},
		"spread":  {"[0 4 1 5 2 6 3 7 8 12 9 13 10 14 11 15 0 4]", "[{2 1 per socket} {8 all cores} {16 all threads}]"},
		"none":    {"[]", "[{8 all cores} {16 all threads}]"},
	} {
		equal(t, placement, fmt.Sprint(place(t, m, placement, 18)), want.order)
		equal(t, placement, fmt.Sprint(m.Boundaries(placement)), want.boundaries)
	}
	_, err := m.Place("scatter", 1)
	failsWith(t, err, "compact, cores, spread, none")
	for _, workers := range []int{0, -1, 8193} {
		_, err := m.Place("cores", workers)
		failsWith(t, err, "1 to 8192")
	}
}

func TestRestrict(t *testing.T) {
	m := twoSockets(t)
	part, err := m.Restrict("2-5,12,14", "1")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "CPUs", sys.FormatList(part.IDs()), "4-5,12,14")
	equal(t, "a lone second thread counts as a core", fmt.Sprint(place(t, part, "cores", 4)), "[4 5 14 12]")
	equal(t, "online CPUs", part.OnlineCPUs, 16)
	equal(t, "the original", len(m.CPUs), 16)
	for want, lists := range map[string][2]string{
		"CPU 16-17 is absent": {"15-17", ""}, "choose from 0-1": {"", "2"}, "none of CPUs": {"0", "1"}, "reversed": {"3-1", ""}, "bad socket list": {"", "x"},
	} {
		_, err := m.Restrict(lists[0], lists[1])
		failsWith(t, err, want)
	}
}

func TestLargestMachine(t *testing.T) {
	m := &Machine{}
	for id := range maxCPUs {
		core := id % (maxCPUs / 2)
		m.CPUs = append(m.CPUs, CPU{ID: id, Socket: core / 128, Core: core, Node: core / 64, Cache: core / 8})
	}
	checkPlacements(t, m)
}
