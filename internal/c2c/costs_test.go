package c2c

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/testutil"
)

func rowNames(c *Costs) string {
	var names []string
	for _, row := range c.Rows {
		if row.State != Shared {
			names = append(names, row.Distance+" "+string(row.State))
		}
	}
	return strings.Join(names, ", ")
}

func TestCostsFollowSysfsOrTheMeasuredTiers(t *testing.T) {
	m := server(3, 16, 2)
	m.Nodes = []machine.Node{
		{ID: 0, Memory: true, Allowed: true, Distances: []int{10, 31, 21}}, {ID: 1, Memory: true, Allowed: true, Distances: []int{31, 10, 21}},
		{ID: 2, Memory: true, Allowed: true, Distances: []int{21, 21, 10}},
	}
	c := PlanCosts(m)
	if got, want := rowNames(c), "local own, local memory, sibling modified, cache group modified, socket modified, "+
		"remote (NUMA 21) modified, remote (NUMA 21) memory, remote (NUMA 31) modified, remote (NUMA 31) memory"; got != want {
		t.Fatalf("got %s", got)
	}
	if far := c.Rows[len(c.Rows)-2:]; far[0].Partners[0] != 16 || far[1].Node != 1 {
		t.Errorf("the farthest rows are %+v", far)
	}
	m, err := server(1, 4, 1).WithTiers([]machine.Tier{{Name: "group", NS: 25, Groups: [][]int{{0, 2}, {1, 3}}}, {Name: "machine", NS: 100, Groups: [][]int{{0, 1, 2, 3}}}})
	if err != nil {
		t.Fatal(err)
	}
	if c = PlanCosts(m); rowNames(c) != "local own, local memory, group (25 ns) modified, machine (100 ns) modified" || !slices.Equal(c.Rows[3].Partners, []int{2}) {
		t.Errorf("got %s", c.PlanTable())
	}
	if err := PlanCosts(server(1, 1, 1)).Unmeasured(); err == nil || !strings.Contains(err.Error(), "second CPU") {
		t.Errorf("one CPU: %v", err)
	}
}

func TestEveryMachineGetsAWholeTable(t *testing.T) {
	testutil.EachMachine(t, func(t *testing.T, root string) {
		m, err := machine.Read(root)
		if err != nil {
			t.Fatal(err)
		}
		c := PlanCosts(m)
		timed, _ := m.CPU(c.CPU)
		farthest := 0
		c.Rounds = fewestRounds
		err = c.collect(func() bool { return false }, func(row *CostRow, partner int) (round costRound, _ error) {
			if cpu, usable := m.CPU(partner); usable != (row.State == Shared || row.State == Modified) || partner == c.CPU {
				t.Fatalf("%s %s has partner %d", row.Distance, row.State, partner)
			} else if usable {
				farthest = max(farthest, distance(timed, cpu))
			}
			for op := range round.ns {
				round.ns[op] = float64(1 + op)
			}
			return round, nil
		})
		if err = errors.Join(err, c.Unmeasured()); err != nil || (distances[farthest] == "remote") != (len(m.Sockets()) > 1) {
			t.Fatalf("reached %s on %d sockets: %v", distances[farthest], len(m.Sockets()), err)
		}
		data, _ := c.CSV()
		lines := strings.Split(strings.TrimSpace(string(data)), "\n")
		if lines[0] != "operation,state,distance,ns,low,high" || lines[2] != "store,own,local,2.00,2.00,2.00" ||
			len(slices.Compact(slices.Sorted(slices.Values(lines)))) != 1+len(c.Rows)*len(Operations) {
			t.Errorf("got %s", data)
		}
	})
}

func TestDisturbedRoundsGiveNoFigure(t *testing.T) {
	c, calls := PlanCosts(server(1, 2, 1)), 0
	c.Rounds = 20
	err := c.collect(func() bool { return calls > 200 }, func(row *CostRow, _ int) (round costRound, _ error) {
		calls++
		round.disturbed = row.State == Memory || row.disturbed < 30
		for op := range round.ns {
			if round.ns[op] = float64(10 + 10*len(row.rounds[0])); round.disturbed {
				round.ns[op] = 1e6
			}
		}
		return round, nil
	})
	if own := c.Rows[0].NS[0]; err != nil || own.Value != 105 || own.Low != 60 || own.High != 150 {
		t.Errorf("got %+v, %v", own, err)
	}
	data, _ := c.CSV()
	if err := c.Unmeasured(); !errors.Is(err, errDisturbed) || !strings.Contains(err.Error(), "local memory") || strings.Contains(string(data), "memory") {
		t.Errorf("%v, with %s", err, data)
	}
	if table := c.Table(); !strings.Contains(table, "is not one distance") {
		t.Errorf("got %s", table)
	}
	if _, err := c.PNG(""); err != nil {
		t.Error(err)
	}
}

func TestEachWalkDoesItsOperationOnEveryLine(t *testing.T) {
	memory, err := mapRegion()
	if err != nil {
		t.Skip(err)
	}
	defer memory.unmap()
	for op, name := range Operations {
		w := &walker{state: Memory, memory: memory}
		if err := w.prepare(); err != nil {
			t.Fatal(err)
		}
		if end := walks[op](w.chain.block, &w.route); end != endOfChain {
			t.Errorf("%s ended at %d", name, end)
		}
		for i, link := range w.chain.links {
			want := map[string]uint32{"load": link, "store": 1, "exchange": 1, "add": link + 1, "or": link | 1, "cas": 1, "failed-cas": link, "load-cas": 1}[name]
			if got := *w.chain.word(i); got != want {
				t.Fatalf("%s left %d in line %d, want %d", name, got, i, want)
			}
		}
	}
}

func TestMeasuringCosts(t *testing.T) {
	m, err := machine.Read("")
	if err != nil || len(m.CPUs) < 2 || walks[0] == nil {
		t.Skip("needs two CPUs on Linux, on amd64 or arm64")
	}
	memory, err := mapRegion()
	if err != nil {
		t.Fatal(err)
	}
	defer memory.unmap()
	ctx, cancel := context.WithCancel(t.Context())
	threads := startThreads(ctx, m.CPUs[:2])
	defer threads.close()
	round, err := threads.timeRow(threads.threads[0], threads.threads[1], Shared, memory)
	if err != nil || slices.Contains(round.ns[:], 0) {
		t.Error(round, err)
	}
	cancel()
	if err := PlanCosts(m).Measure(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("interrupted: %v", err)
	}
}
