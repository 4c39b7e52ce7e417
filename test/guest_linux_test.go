package test

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

// guest is an emulated server that has run testdata/guest.sh. Each socket is a
// node with two cores of two threads, and CPUs are numbered in that order.
// No timing taken in it means anything.
type guest struct {
	out     string
	sockets int
	// places gives the CPUs of four workers under each placement.
	places map[string][]int
}

const cpusPerSocket = 4

func boot(t *testing.T, sockets int, spread []int, steps string) guest {
	script := testutil.Shared(t, "bin/numa-guest")
	need(t, "qemu-system-x86_64", "busybox", "cpio")
	g := guest{t.ArtifactDir(), sockets, map[string][]int{"compact": {0, 1, 2, 3}, "cores": {0, 2, 4, 6}, "spread": spread}}
	progress := run(t, ".", script, "--sockets", fmt.Sprint(sockets), "--cores", "2", "--threads", "2",
		"--timeout", "900", "--out", g.out, testutil.Build(t, "./cmd/atomstress", "GOARCH=amd64"), "testdata/guest.sh",
		"--", fmt.Sprintf("sh guest.sh 'placements %d' %s", sockets-1, steps))
	t.Log(progress)
	return g
}

func (g guest) path(name string) string { return filepath.Join(g.out, name) }

func TestTwoSockets(t *testing.T) {
	g := boot(t, 2, []int{0, 4, 2, 6}, "limits")
	g.checkPlacements(t)
	t.Run("c2c", g.checkC2C)
	t.Run("taskset", g.checkTaskset)
	t.Run("cpuset", g.checkCpuset)
	t.Run("quota", g.checkQuota)
	t.Run("offline", g.checkOffline)
}

func TestFourSockets(t *testing.T) {
	boot(t, 4, []int{0, 4, 8, 12}, "").checkPlacements(t)
}

func (g guest) checkPlacements(t *testing.T) {
	t.Run("topo", func(t *testing.T) {
		same(t, "CPUs, cores, sockets and nodes", g.topo(t, "topo.json"), []int{cpusPerSocket * g.sockets, 2 * g.sockets, g.sockets, g.sockets})
	})
	t.Run("pinned", func(t *testing.T) {
		for _, p := range g.placements(t, "places-kernel", 4) {
			if cpus, pinned := g.places[p.Place]; pinned {
				same(t, p.Place+" CPUs", p.CPUs, cpus)
				same(t, p.Place+" private nodes", p.PrivateNodes, nodesOf(cpus))
				same(t, p.Place+" shared nodes", p.SharedNodes, []int{0})
			}
		}
	})
	t.Run("goroutines", func(t *testing.T) {
		for _, p := range g.placements(t, "places-go", 4) {
			if cpus, confined := g.places[p.Place]; confined && slices.ContainsFunc(p.CPUs, func(cpu int) bool { return !slices.Contains(cpus, cpu) }) {
				t.Errorf("%s ran on CPUs %v, outside %v", p.Place, p.CPUs, cpus)
			}
		}
	})
	t.Run("memory", func(t *testing.T) {
		for _, p := range g.placements(t, "memory", g.sockets+1) {
			same(t, "--mem "+p.Mem, p.SharedNodes, g.memory(p.Mem))
			same(t, "private nodes", p.PrivateNodes, []int{0, 1})
		}
		p, first := g.placements(t, "socket", 1)[0], cpusPerSocket*(g.sockets-1)
		same(t, "CPUs of the last socket", p.CPUs, []int{first, first + 2})
		same(t, "local memory of the last socket", p.SharedNodes, []int{g.sockets - 1})
	})
	for place, mem := range map[string]string{"spread": fmt.Sprint(g.sockets - 1), "cores": "interleave", "compact": "0"} {
		t.Run("seen in proc/"+place, func(t *testing.T) { g.checkFromOutside(t, place, mem) })
	}
}

// checkFromOutside trusts nothing that the program said.
func (g guest) checkFromOutside(t *testing.T, place, mem string) {
	cpus := slices.Sorted(slices.Values(g.places[place]))
	floating := g.observed(t, "watch-go-"+place)
	same(t, "masks of the goroutines' threads", slices.Compact(floating.child), []string{sys.FormatList(cpus)})
	same(t, "nodes with bound pages", slices.Sorted(maps.Keys(floating.pages)), g.memory(mem))

	pinned := g.observed(t, "watch-kernel-"+place)
	var alone []int
	for _, mask := range pinned.child {
		if cpu, err := strconv.Atoi(mask); err == nil {
			alone = append(alone, cpu)
		}
	}
	same(t, "pinned threads", slices.Sorted(slices.Values(alone)), cpus)
	// Floating workers bind only the shared state. What pinned ones bind beyond
	// that is private, and each node must hold its own workers' share of it.
	private, total := make([]int, g.sockets), 0
	for node := range private {
		private[node] = pinned.pages[node] - floating.pages[node]
		total += private[node]
	}
	want := make([]int, g.sockets)
	for _, node := range nodesOf(cpus) {
		want[node] += max(1, total/len(cpus))
	}
	same(t, "private pages on each node", private, want)
}

func (g guest) checkC2C(t *testing.T) {
	ended(t, g.path("c2c"), "0")
	contains(t, readText(t, g.path("c2c/c2c.json")), `"sibling","pairs":1,`, `"cache group","pairs":2,`, `"remote","pairs":3,`)
}

func (g guest) checkTaskset(t *testing.T) {
	for _, p := range g.placements(t, "taskset", 2) {
		same(t, p.Place, p.CPUs, []int{1, 1, 1})
	}
	ended(t, g.path("taskset"), "0", "using 1 of 8 CPUs, 1 of 2 sockets")
	for _, name := range []string{"watch-taskset-kernel", "watch-taskset-go"} {
		seen := g.observed(t, name)
		same(t, name, slices.Compact(append(seen.parent, seen.child...)), []string{"1"})
	}
	ended(t, g.path("forbidden"), "2", "CPU 0", "not allowed")
}

// The cpuset is CPUs 2, 4 and 5, with the memory of node 1 alone.
func (g guest) checkCpuset(t *testing.T) {
	p := g.placements(t, "cpuset", 1)[0]
	same(t, "CPUs", p.CPUs, []int{2, 4, 5, 2})
	same(t, "private nodes", p.PrivateNodes, []int{1, 1, 1, 1})
	same(t, "shared nodes", p.SharedNodes, []int{1})
	ended(t, g.path("cpuset-memory"), "2", "--mem")
	ended(t, g.path("cpuset-whole"), "2", "3 of 8 CPUs")
}

func (g guest) checkQuota(t *testing.T) {
	const warning = "CPU quota is 1 of 8 CPUs"
	ended(t, g.path("quota"), "0", warning)
	before, _, _ := strings.Cut(readText(t, g.path("quota/result.jsonl")), `"kind":"series"`)
	contains(t, before, warning, `"quota":1`)
	if series := readResult(t, g.path("quota")).Series[0]; !slices.Contains(series.Doubts, "throttled") {
		t.Errorf("doubts %q lack the throttling", series.Doubts)
	}
	ended(t, g.path("quota-whole"), "2", "quota is 1 of its 8 CPUs")
}

func (g guest) checkOffline(t *testing.T) {
	for name, hadSeries := range map[string]bool{"offline-kernel": false, "offline-go": true} {
		ended(t, g.path(name), "4", "offline")
		if r := readResult(t, g.path(name)); r.Complete || (len(r.Series) > 0) != hadSeries {
			t.Errorf("%s has %d series; complete: %v", name, len(r.Series), r.Complete)
		}
	}
	same(t, "CPUs, cores, sockets and nodes", g.topo(t, "offline.json"), []int{7, 4, 2, 2})
}

// placements returns the records of a sweep that must have finished with count points.
func (g guest) placements(t *testing.T, name string, count int) []results.Placement {
	t.Helper()
	ended(t, g.path(name), "0")
	r := readResult(t, g.path(name))
	if len(r.Placements) != count || !r.Complete {
		t.Fatalf("%s has %d placements, want %d; complete: %v", name, len(r.Placements), count, r.Complete)
	}
	for _, p := range r.Placements {
		if len(p.CPUs) != p.Workers {
			t.Fatalf("%v has CPUs %v", p.Key(), p.CPUs)
		}
	}
	return r.Placements
}

// observation is what /proc showed of a running sweep.
type observation struct {
	// parent and child hold each thread's list of allowed CPUs.
	parent, child []string
	// pages counts the child's bound pages on each node.
	pages map[int]int
}

func (g guest) observed(t *testing.T, name string) observation {
	t.Helper()
	ended(t, g.path(name), "143")
	seen := observation{pages: map[int]int{}}
	for line := range strings.Lines(readText(t, g.path(name+".proc"))) {
		switch fields := strings.Fields(line); fields[0] {
		case "parent":
			seen.parent = append(seen.parent, fields[1])
		case "child":
			seen.child = append(seen.child, fields[1])
		case "memory":
			for _, field := range fields {
				var node, pages int
				if _, err := fmt.Sscanf(field, "N%d=%d", &node, &pages); err == nil {
					seen.pages[node] += pages
				}
			}
		}
	}
	return seen
}

func (g guest) topo(t *testing.T, name string) []int {
	t.Helper()
	var topo struct {
		CPUs                  []struct{ ID, Socket, Node int }
		Cores, Sockets, Nodes int
	}
	if err := json.Unmarshal([]byte(readText(t, g.path(name))), &topo); err != nil {
		t.Fatal(err)
	}
	for _, cpu := range topo.CPUs {
		same(t, fmt.Sprint("socket and node of CPU ", cpu.ID), []int{cpu.Socket, cpu.Node}, nodesOf([]int{cpu.ID, cpu.ID}))
	}
	return []int{len(topo.CPUs), topo.Cores, topo.Sockets, topo.Nodes}
}

// memory returns the nodes that a node's number or "interleave" stands for.
func (g guest) memory(mem string) []int {
	if node, err := strconv.Atoi(mem); err == nil {
		return []int{node}
	}
	return []int{0, 1, 2, 3}[:g.sockets]
}

func nodesOf(cpus []int) []int {
	var nodes []int
	for _, cpu := range cpus {
		nodes = append(nodes, cpu/cpusPerSocket)
	}
	return nodes
}

func same[T comparable](t *testing.T, what string, got, want []T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
