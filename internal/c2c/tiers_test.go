package c2c

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/internal/testutil"
)

// shape is an imaginary machine. Its tiers are aligned runs of positions.
type shape struct {
	cpus int
	// sizes holds the size of a group in each tier but the whole machine.
	sizes []int
	ns    func(a, b int) float64
}

// nested gives each tier one latency. The last size is the whole machine.
func nested(sizes []int, ns ...float64) shape {
	return shape{sizes[len(sizes)-1], sizes[:len(sizes)-1], func(a, b int) float64 {
		return ns[slices.IndexFunc(sizes, func(size int) bool { return a/size == b/size })]
	}}
}

func hops(a, b, width int) float64 {
	return math.Abs(float64(a%width-b%width)) + math.Abs(float64(a/width-b/width))
}

var shapes = map[string]shape{
	"chiplets":         nested([]int{2, 16, 64, 128}, 9, 25, 100, 200),
	"clusters":         nested([]int{2, 24, 48, 96}, 8, 45, 72, 130),
	"four threads":     nested([]int{4, 24, 96}, 20, 170, 440),
	"triples":          nested([]int{3, 24}, 24, 95),
	"two small halves": nested([]int{4, 8}, 40, 110),
	"slow by a factor": nested([]int{8, 32}, 4000, 11000),
	"flat":             nested([]int{48}, 50),
	"flat and small":   nested([]int{6}, 50),
	"mesh":             {64, nil, func(a, b int) float64 { return 25 + 3*hops(a, b, 8) }},
	"steep line":       {32, nil, func(a, b int) float64 { return 10 * hops(a, b, 32) }},
	"ring":             {12, nil, func(a, b int) float64 { d := hops(a, b, 12); return 10 + 10*min(d, 12-d) }},
	"two meshes": {100, []int{2, 50}, func(a, b int) float64 {
		switch {
		case a/2 == b/2:
			return 8
		case a/50 == b/50:
			return 38 + 3*hops(a%50/2, b%50/2, 5)
		}
		return 125
	}},
	"chiplets in a line": {64, []int{8}, func(a, b int) float64 {
		if a/8 == b/8 {
			return 25
		}
		return 70 + 12*hops(a/8, b/8, 8)
	}},
	"sockets in a ring": {64, []int{16}, func(a, b int) float64 { return []float64{45, 120, 190, 120}[(a/16-b/16+4)%4] }},
	"one half faster": {48, []int{6}, func(a, b int) float64 {
		switch {
		case a/6 == b/6:
			return 24
		case a < 24 && b < 24:
			return 60
		}
		return 110
	}},
	"sockets of two speeds": {32, []int{16}, func(a, b int) float64 { return []float64{35, 170, 65}[a/16+b/16] }},
}

// matrix numbers the shape's positions at random, and disturbs each latency.
// It returns the groups to be found.
func (s shape) matrix(random *rand.Rand, disturb func(a, b int) float64) (*Matrix, []partition) {
	position, m := random.Perm(s.cpus), newMatrix(singles(s.cpus))
	for i, a := range position {
		for j, b := range position[:i] {
			m.set(i, j, s.ns(a, b)*disturb(a, b))
		}
	}
	var want []partition
	for _, size := range append(slices.Clone(s.sizes), s.cpus) {
		want = append(want, partitionBy(s.cpus, func(row int) int { return position[row] / size }))
	}
	return m, want
}

func outline(m *Map) string {
	var tiers []string
	for _, t := range m.Tiers {
		tiers = append(tiers, fmt.Sprintf("%d %s %.0f", len(t.Groups), t.Name, t.NS))
	}
	return strings.Join(tiers, ", ")
}

func sameGroups(m *Map, want []partition) bool {
	return slices.EqualFunc(m.Tiers, want, func(t Tier, p partition) bool { return slices.Equal(t.rows, p) })
}

const seeds = 5

func TestTiersOfImaginaryMachines(t *testing.T) {
	for name, s := range shapes {
		failures := map[string]int{}
		for seed := range uint64(seeds) {
			random := rand.New(rand.NewPCG(seed, 19))
			noise := func(int, int) float64 { return math.Exp(0.05 * random.NormFloat64()) }
			// Too few pairs vouch for a member of a very small group, so those are spared.
			sometimes := func(share, factor float64) func(a, b int) float64 {
				return func(a, b int) float64 {
					if spared := s.cpus < 24 || len(s.sizes) > 0 && s.sizes[0] <= 4 && a/s.sizes[0] == b/s.sizes[0]; !spared && random.Float64() < share {
						return factor
					}
					return noise(a, b)
				}
			}
			var fast []pair
			for range min(2, s.cpus/16) {
				fast = append(fast, pair{random.IntN(s.cpus), random.IntN(s.cpus)})
			}
			for trouble, disturb := range [...]func(a, b int) float64{
				func(int, int) float64 { return 1 },
				noise,
				sometimes(0.02, 10),
				func(a, b int) float64 {
					if slices.Contains(fast, pair{a, b}) || slices.Contains(fast, pair{b, a}) {
						return 0.1
					}
					return noise(a, b)
				},
				sometimes(0.15, 0), // Not measured.
				func(a, b int) float64 {
					if a == 5 || b == 5 {
						return 3 * noise(a, b)
					}
					return noise(a, b)
				},
			} {
				m, want := s.matrix(random, disturb)
				if got := m.Analyze(); !sameGroups(got, want) {
					kind := [...]string{"nothing", "noise", "slow strays", "fast strays", "missing pairs", "one busy CPU"}[trouble]
					if failures[kind]++; failures[kind] == 1 {
						t.Errorf("%s with %s, seed %d: found %s", name, kind, seed, outline(got))
					}
				}
			}
		}
		if len(failures) > 0 {
			t.Logf("%s: of %d, %v", name, seeds, failures)
		}
	}
}

// sample replays a full matrix through the survey, with a sysfs that shows nothing
// unless the matrix has one.
func sample(t *testing.T, full *Matrix) *Map {
	m := newMatrix(full.CPUs)
	if m.Sysfs = full.Sysfs; m.Sysfs == nil {
		for _, id := range full.CPUs {
			m.Sysfs = append(m.Sysfs, machine.CPU{ID: id, Core: id})
		}
	}
	last := 0
	err := (&Survey{Sample: true, Progress: func(done, _ int) { last = done }}).fill(m, func(round []pair) error {
		for _, p := range round {
			m.set(p.ping, p.pong, full.NS[p.ping][p.pong])
		}
		return nil
	})
	if err != nil || last == 0 {
		t.Fatalf("progress %d, %v", last, err)
	}
	return m.Analyze()
}

func TestSamplingFindsWhatEveryPairDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 19))
	for name, s := range shapes {
		full, want := s.matrix(random, func(int, int) float64 { return math.Exp(0.05 * random.NormFloat64()) })
		if got := sample(t, full); !sameGroups(got, want) {
			t.Errorf("%s: found %s", name, outline(got))
		}
	}
	got := sample(t, invented(server(2, 104, 2), 0))
	measured, all := got.Pairs()
	if want := "208 core 10, 26 cache group 30, 2 socket 90, 1 machine 200"; outline(got) != want || measured > all/3 {
		t.Errorf("%d of %d pairs gave %s", measured, all, outline(got))
	}
	t.Logf("%d of %d pairs", measured, all)
	if _, err := got.PNG(""); err != nil {
		t.Error(err)
	}
}

func TestTiersOfRealMachines(t *testing.T) {
	dir := testutil.Shared(t, "data/c2c")
	data, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	if err != nil {
		t.Fatal(err)
	}
	var answers map[string]struct {
		Groups []struct {
			Count    int
			First    string
			Median   float64 `json:"median_ns"`
			Optional bool
		}
	}
	if err := json.Unmarshal(data, &answers); err != nil || len(answers) == 0 {
		t.Fatalf("%d answers: %v", len(answers), err)
	}
	for name, want := range answers {
		full, err := ReadFile(filepath.Join(dir, name+".csv.gz"))
		if err != nil {
			t.Fatal(err)
		}
		for _, got := range []*Map{full.Analyze(), sample(t, full)} {
			measured, all := got.Pairs()
			t.Logf("%s, %d of %d pairs: %s", name, measured, all, outline(got))
			tiers, tolerance := got.Tiers, 0.03
			for _, w := range want.Groups {
				found := len(tiers) > 0 && len(tiers[0].Groups) == w.Count && sys.FormatList(tiers[0].Groups[0]) == w.First
				if !found && w.Optional {
					tolerance = 0.1 // The next tier has its pairs too.
					continue
				}
				if !found || math.Abs(tiers[0].NS/w.Median-1) > tolerance {
					t.Fatalf("%s: no %+v in %s", name, w, outline(got))
				}
				tiers = tiers[1:]
			}
		}
	}
}

func TestDisagreementsWithSysfs(t *testing.T) {
	for want, lie := range map[string]func(*machine.CPU){
		"": func(*machine.CPU) {},
		"sysfs does not show the 4 groups measured at 30 ns, such as CPUs 0-7,32-39":            func(c *machine.CPU) { c.Cache = c.Socket },
		"sysfs does not show the 32 groups measured at 10 ns":                                   func(c *machine.CPU) { c.Core = c.ID },
		"sysfs's 2 nodes cut across the groups measured at 30 ns: it has CPUs 0 and 8 in one":   func(c *machine.CPU) { c.Node = c.Core % 2 },
		"sysfs has 8 nodes, but the latency takes no clean step at their edges: 30 to 30 ns wi": func(c *machine.CPU) { c.Node = c.Core / 4 },
		"are sysfs's cores, except for CPUs 3,35": func(c *machine.CPU) {
			if c.ID == 35 {
				c.Core = 100
			}
		},
	} {
		m := invented(server(2, 16, 2), 0)
		for i := range m.Sysfs {
			lie(&m.Sysfs[i])
		}
		got := m.Analyze().Disagreements
		if len(got) != min(len(want), 1) || want != "" && (!strings.Contains(got[0].Text, want) || got[0].Misleads == strings.Contains(want, "no clean step")) {
			t.Errorf("got %v, want %q", got, want)
		}
	}
}

func TestSomeCoresWithSiblings(t *testing.T) {
	// Four cores of two threads, then two clusters of four cores of one.
	hybrid := shape{cpus: 16, ns: func(a, b int) float64 {
		switch {
		case a < 8 && a/2 == b/2:
			return []float64{5, 5, 5, 9}[a/2]
		case a >= 8 && a/4 == b/4:
			return 22
		}
		return 45
	}}
	m, _ := hybrid.matrix(rand.New(rand.NewPCG(1, 19)), func(int, int) float64 { return 1 })
	if got, want := outline(m.Analyze()), "12 core 5, 6 group 22, 1 machine 45"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
