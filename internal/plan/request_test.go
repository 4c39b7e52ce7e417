package plan

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/preset"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/scenarios"
)

// server has so many sockets, nodes in a socket, cores in a node and threads in a core.
func server(sockets, nodes, cores, threads int) *machine.Machine {
	m, all := &machine.Machine{}, sockets*nodes*cores
	for id := range all * threads {
		core := id % all
		m.CPUs = append(m.CPUs, machine.CPU{ID: id, Core: core, Cache: core / cores, Node: core / cores, Socket: core / cores / nodes})
	}
	return m
}

func resolved(t *testing.T, r Request, m *machine.Machine, extra ...scenarios.Scenario) results.Plan {
	t.Helper()
	c, err := NewCatalog(extra...)
	if err != nil {
		t.Fatal(err)
	}
	p, err := r.Plan(c, m, len(m.CPUs))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestDefaultCountsStepJustPastEachEdge(t *testing.T) {
	for _, c := range []struct {
		m    *machine.Machine
		want []int
	}{
		{server(1, 1, 1, 1), []int{1, 2, 3, 4, 8, 16}},
		{server(1, 1, 2, 1), []int{1, 2, 3, 4, 6, 8, 16}},
		{server(4, 1, 18, 2), []int{1, 2, 4, 8, 18, 19, 36, 37, 54, 55, 72, 73, 144, 145, 216, 288, 360, 432}},
		{server(2, 2, 10, 2), []int{1, 2, 4, 8, 10, 11, 16, 20, 21, 30, 31, 40, 41, 64, 80, 81, 120, 160, 200, 240}},
	} {
		if got := resolved(t, Request{Scenarios: []string{"lwlock"}}, c.m).Experiments[0].Counts; !slices.Equal(got, c.want) {
			t.Errorf("%d CPUs: got %v, want %v", len(c.m.CPUs), got, c.want)
		}
	}
	if got := defaultCounts(2, mostCounts, []int{72, 18, 144}); !slices.Equal(got, []int{1, 2, 4, 6, 8, 16}) {
		t.Errorf("under a quota of two CPUs the machine's edges mean nothing, but got %v", got)
	}
	if huge := defaultCounts(8192, 9000, edges(server(16, 4, 64, 2), nil)); len(huge) != mostCounts || huge[mostCounts-1] != maxWorkers {
		t.Errorf("8,192 CPUs: got %v", huge)
	}
}

func TestTheDefaultSweepIsSmallOnASmallMachine(t *testing.T) {
	size := 0
	for _, e := range resolved(t, Request{}, server(1, 1, 2, 1)).Experiments {
		size += len(e.Variants) * len(e.Points())
	}
	if size > 45 {
		t.Errorf("it measures %d variants at points", size)
	}
	big := server(4, 1, 18, 2)
	if got, want := resolved(t, Request{}, big).Experiments[0].Counts, defaultCounts(144, mostCounts, edges(big, nil)); !slices.Equal(got, want) {
		t.Errorf("a server gets %v, want %v", got, want)
	}
}

// A misspelt name in a question would only ever answer "none".
func TestEveryQuestionAsksAboutWhatItsPresetRuns(t *testing.T) {
	for _, named := range preset.All() {
		p, q := resolved(t, Request{Presets: []string{named.Name}}, server(2, 1, 4, 2)), named.Question
		if q == nil {
			continue
		}
		controlled := map[int]bool{}
		for _, e := range p.Experiments {
			if e.Scenario != q.Scenario || e.Variants[0] != q.Reference {
				continue
			}
			for _, c := range append(slices.Clip(q.Others), q.Proposal) {
				if !slices.Contains(e.Variants, c.Variant) {
					t.Errorf("%s does not run %s", named.Name, c.Variant)
				}
			}
			for _, point := range e.Points() {
				controlled[q.ControlAt(point.Key())] = true
			}
		}
		if len(controlled) != len(q.Controls)+1 {
			t.Errorf("%s has points only for the controls %v, where -1 is the question itself", named.Name, controlled)
		}
	}
}

func TestSeveralPresetsLoseNothing(t *testing.T) {
	m := server(1, 1, 4, 1)
	for _, first := range preset.All() {
		for _, second := range preset.All() {
			// A sweep measures a point as the first experiment that has it says.
			measured := map[results.Key][]string{}
			for _, e := range slices.Backward(resolved(t, Request{Presets: []string{first.Name, second.Name}}, m).Experiments) {
				for _, point := range e.Points() {
					measured[point.Key()] = e.Variants
				}
			}
			for _, e := range resolved(t, Request{Presets: []string{second.Name}}, m).Experiments {
				for _, point := range e.Points() {
					if err := allKnown("variant", e.Variants, measured[point.Key()]); err != nil {
						t.Fatalf("%s after %s, at %v: %v", second.Name, first.Name, point.Key(), err)
					}
				}
			}
		}
	}
}

func TestAddedLocksRunInCIAndByDefault(t *testing.T) {
	for _, presets := range [][]string{{"ci"}, nil} {
		p := resolved(t, Request{Presets: presets}, server(1, 1, 2, 1), scenarios.Lock[sync.Mutex]("mine", nil))
		if !slices.ContainsFunc(p.Experiments, func(e results.Experiment) bool { return slices.Contains(e.Variants, "mine") }) {
			t.Errorf("presets %q run %+v", presets, p.Experiments)
		}
	}
}

func TestASettingGoesToTheScenariosThatHaveIt(t *testing.T) {
	r := Request{Scenarios: []string{"fetch-or", "lwlock"}, Overrides: Overrides{Variants: []string{"tuned", " tuned:spin=100", " gcc:place=spread"}}}
	p := resolved(t, r, server(1, 1, 2, 1))
	if got := strings.Join(slices.Concat(p.Experiments[0].Variants, p.Experiments[1].Variants), " "); got != "tuned gcc:place=spread tuned tuned:spin=100 gcc:place=spread" {
		t.Error(got)
	}
}

var (
	wholeParam    = scenarios.Int("n", "", 0, -1<<31, 1<<31-1)
	durationParam = scenarios.Duration("d", "", 0, time.Hour)
)

func TestValues(t *testing.T) {
	choice := scenarios.Choice("c", "", "a..b", "a", "b", "c")
	for p, cases := range map[*scenarios.Param]map[string]string{
		&wholeParam: {
			"1..1000*10": "1 10 100 1000", "0..100*10": "0 1 10 100", "0..100+40,90": "0 40 80 90", "-1 .. 1,0": "-1 0 1", "1..6*1.5": "1 2 3 5", "7..7*2": "7",
			"5..1": "backwards", "1..9*1": "factor", "1..9*NaN": "factor", "1..9+0": "above 0", "1..9+1us": "as the ends are", "1..": "valid values",
			"0..2000000000": "limit", "1..9999999999*10": "valid values", "2147483646..2147483647+9223372036854775807": "2147483646",
		},
		&durationParam: {"100ns..10us*10": "100ns 1us 10us", "0..1us+500ns": "0 500ns 1us", "1us..2us": "needs a step", "1..2us*2": "unit", "0..1h+1ns": "limit"},
		&choice:        {"a..b,c": "a..b c", "a..c": "list the values"},
	} {
		for list, want := range cases {
			values, err := Values(*p, strings.Split(list, ","))
			if err == nil && strings.Join(values, " ") != want || err != nil && !strings.Contains(err.Error(), want) || err != nil && want[0] < 'a' {
				t.Errorf("%s: got %q, %v; want %s", list, values, err, want)
			}
		}
	}
}

func FuzzValues(f *testing.F) {
	f.Add("0..1us+250ns")
	f.Add("1..1000*1.5")
	f.Fuzz(func(t *testing.T, item string) {
		for _, p := range []scenarios.Param{wholeParam, durationParam} {
			values, err := Values(p, []string{item})
			if again, _ := Values(p, values); err == nil && (len(values) == 0 || !slices.Equal(again, values)) {
				t.Errorf("%q gave %q and then %q", item, values, again)
			}
		}
	})
}
