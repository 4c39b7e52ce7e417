package machine

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/internal/testutil"
)

// answer is what independent tools found in a dump. Nil means that it cannot tell.
type answer struct {
	Online  string `json:"online_cpus"`
	Sockets *int
	Cores   int
	Threads int  `json:"max_threads_per_core"`
	Caches  *int `json:"llc_groups"`
	Nodes   []struct {
		ID     int
		CPUs   string
		Memory *bool `json:"has_memory"`
	}
	Kinds   *struct{ Performance, Efficiency string } `json:"core_kinds"`
	Allowed *string                                   `json:"allowed_cpus"`
}

func TestRealMachines(t *testing.T) {
	dir := testutil.Shared(t, "topologies")
	data, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	if err != nil {
		t.Fatal(err)
	}
	var answers map[string]answer
	if err := json.Unmarshal(data, &answers); err != nil || len(answers) == 0 {
		t.Fatalf("%d answers: %v", len(answers), err)
	}
	for name, want := range answers {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			if output, err := exec.Command(testutil.Program(t, "tar"), "-xzf", filepath.Join(dir, name+".tar.gz"), "-C", root).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, output)
			}
			if want.Allowed != nil {
				equal(t, "allowed CPUs", sys.FormatList(read(t, root).IDs()), *want.Allowed)
				// The other answers describe the machine outside its cpuset.
				if err := os.RemoveAll(filepath.Join(root, "proc/self")); err != nil {
					t.Fatal(err)
				}
			}
			m := read(t, root)
			t.Logf("%s %q %q", m.Arch, m.Model, m.Warnings)
			checkAnswer(t, m, want)
			checkPlacements(t, m)
		})
	}
}

func checkAnswer(t *testing.T, m *Machine, want answer) {
	equal(t, "CPUs", sys.FormatList(m.IDs()), want.Online)
	equal(t, "cores", m.Cores(), want.Cores)
	if want.Sockets != nil {
		equal(t, "sockets", len(m.Sockets()), *want.Sockets)
	}
	caches := 0
	if want.Caches != nil {
		caches = *want.Caches
	}
	equal(t, "cache groups", len(distinct(m.CPUs, cacheOf)), caches)
	threads := make([]int, m.Cores())
	for _, c := range m.CPUs {
		threads[c.Core]++
	}
	equal(t, "threads per core", slices.Max(threads), want.Threads)
	if len(m.Nodes) != len(want.Nodes) {
		t.Fatalf("nodes %v, want %v", m.Nodes, want.Nodes)
	}
	for i, node := range want.Nodes {
		equal(t, "node", m.Nodes[i].ID, node.ID)
		equal(t, "node's CPUs", where(m, nodeOf, node.ID), node.CPUs)
		if node.Memory != nil {
			equal(t, "node's memory", m.Nodes[i].Memory, *node.Memory)
		}
	}
	equal(t, "mixes kinds", m.MixesKinds(m.IDs()), want.Kinds != nil)
	if want.Kinds != nil {
		equal(t, "performance cores", where(m, kindOf, 0), want.Kinds.Performance)
		equal(t, "efficiency cores", where(m, kindOf, 1), want.Kinds.Efficiency)
	}
}

// checkPlacements asserts what holds on any machine.
func checkPlacements(t *testing.T, m *Machine) {
	t.Helper()
	n := len(m.CPUs)
	for _, placement := range []string{"compact", "cores", "spread"} {
		ids := place(t, m, placement, n)
		if !slices.Equal(slices.Sorted(slices.Values(ids)), m.IDs()) {
			t.Errorf("%s does not use each CPU once: %v", placement, ids)
		}
		if first := m.order(placement)[:m.Cores()]; placement != "compact" && len(distinct(first, coreOf)) != m.Cores() {
			t.Errorf("%s takes a sibling before the last core: %v", placement, ids)
		}
		boundaries := m.Boundaries(placement)
		equal(t, placement+"'s last boundary", boundaries[len(boundaries)-1].Workers, n)
	}
}

func read(t testing.TB, root string) *Machine {
	t.Helper()
	m, err := Read(root)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func place(t *testing.T, m *Machine, placement string, workers int) []int {
	t.Helper()
	ids, err := m.Place(placement, workers)
	if err != nil {
		t.Fatal(err)
	}
	return ids
}

// where lists the CPUs whose field has a value.
func where(m *Machine, field func(CPU) int, value int) string {
	return sys.FormatList(distinct(slices.DeleteFunc(slices.Clone(m.CPUs), func(c CPU) bool { return field(c) != value }), idOf))
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
