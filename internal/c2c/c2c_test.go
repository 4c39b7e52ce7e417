package c2c

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/sys"
)

// server has cache groups of 8 cores, and siblings numbered far apart.
func server(sockets, cores, threads int) *machine.Machine {
	m := &machine.Machine{}
	for id := range sockets * cores * threads {
		core := id % (sockets * cores)
		m.CPUs = append(m.CPUs, machine.CPU{ID: id, Socket: core / cores, Core: core, Node: core / cores, Cache: core / 8})
	}
	return m
}

// invented fills a matrix with made-up times, within noise of one for each distance.
func invented(m *machine.Machine, noise float64) *Matrix {
	matrix, random := blankMatrix(m), rand.New(rand.NewPCG(1, 2))
	for i, a := range matrix.Sysfs {
		for j, b := range matrix.Sysfs[:i] {
			matrix.set(i, j, []float64{10, 30, 90, 200}[distance(a, b)]*(1+noise*random.Float64()))
		}
	}
	return matrix
}

func TestRoundsCoverEachPairOnceAndShareNoCore(t *testing.T) {
	for _, c := range []struct {
		machine          *machine.Machine
		limit, maxRounds int
	}{
		{server(1, 2, 1), 9, 1},
		{server(1, 1, 2), 9, 1},
		{&machine.Machine{CPUs: server(1, 5, 4).CPUs[:13]}, 2, 78},
		{server(4, 64, 1), 256, 256},
		{server(2, 64, 2), 256, 512},
		{server(4, 8, 8), 256, 2048},
	} {
		m := blankMatrix(c.machine)
		seen, count, n := map[pair]bool{}, 0, len(m.CPUs)
		err := (&Survey{parallel: c.limit}).fill(m, func(round []pair) error {
			count++
			busy := map[int]bool{}
			for _, p := range round {
				a, b, key := m.Sysfs[p.ping].Core, m.Sysfs[p.pong].Core, pair{min(p.ping, p.pong), max(p.ping, p.pong)}
				if busy[a] || busy[b] || seen[key] || p.ping == p.pong || len(round) > c.limit {
					t.Fatalf("%d CPUs: bad pair %v in round %v", n, p, round)
				}
				busy[a], busy[b], seen[key] = true, true, true
			}
			return nil
		})
		if err != nil || len(seen) != n*(n-1)/2 || count > c.maxRounds {
			t.Errorf("%d CPUs: %d pairs in %d rounds", n, len(seen), count)
		}
	}
}

func TestSummaryAndJSON(t *testing.T) {
	data, err := invented(server(2, 16, 2), 0).Analyze().JSON()
	if err != nil {
		t.Fatal(err)
	}
	var got struct {
		Summary []Distance
		Tiers   []Tier
		CPUs    []int
		NS      [][]*float64 `json:"latency_ns"`
	}
	if err := json.Unmarshal(data, &got); err != nil {
		t.Fatal(err)
	}
	want := []Distance{{"sibling", 32, 10, 10, 10}, {"cache group", 448, 30, 30, 30}, {"socket", 512, 90, 90, 90}, {"remote", 1024, 200, 200, 200}}
	if !slices.Equal(got.Summary, want) {
		t.Errorf("summary %v, want %v", got.Summary, want)
	}
	if cache := got.Tiers[1]; len(got.Tiers) != 4 || cache.Name != "cache group" || cache.NS != 30 || sys.FormatList(cache.Groups[3]) != "24-31,56-63" {
		t.Errorf("tiers %v", got.Tiers)
	}
	if !slices.Equal(got.CPUs[:3], []int{0, 32, 1}) || got.NS[0][0] != nil || *got.NS[0][1] != 10 || *got.NS[63][0] != 200 {
		t.Errorf("matrix %.200s", data)
	}
}

func TestMeasure(t *testing.T) {
	m, err := machine.Read("")
	if err != nil {
		t.Fatal(err)
	}
	if len(m.CPUs) < 2 || runtime.GOOS != "linux" {
		t.Skip("needs two CPUs on Linux")
	}
	m.CPUs = m.CPUs[:2]
	matrix, err := (&Survey{machine: m}).Measure(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if ns := matrix.NS; !(ns[0][1] > 0) || ns[0][1] != ns[1][0] {
		t.Errorf("matrix %v", ns)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := (&Survey{machine: m}).Measure(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("interrupted: %v", err)
	}
	m.CPUs[1].ID = 60000
	if _, err := (&Survey{machine: m}).Measure(t.Context()); err == nil || !strings.Contains(err.Error(), "CPU 60000") {
		t.Errorf("absent CPU: %v", err)
	}
}
