package plan

import (
	"slices"
	"testing"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/preset"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/scenarios"
)

func TestPresetsFillOneSocketAndTheWholeMachine(t *testing.T) {
	testutil.EachMachine(t, func(t *testing.T, root string) {
		m, err := machine.Read(root)
		if err != nil {
			t.Fatal(err)
		}
		order, _ := m.Place(defaultPlace, m.Cores())
		first, _ := m.CPU(order[0])
		socket := len(slices.DeleteFunc(order, func(id int) bool { cpu, _ := m.CPU(id); return cpu.Socket != first.Socket }))
		for _, named := range preset.All() {
			p, err := Request{Presets: []string{named.Name}}.Plan(scenarios.Builtin(), m, len(m.CPUs))
			if err != nil {
				t.Errorf("%s: %v", named.Name, err)
				continue
			}
			e := p.Experiments[0]
			if named.Name != "micro" && slices.Max(e.Counts) < len(m.CPUs) {
				t.Errorf("%s stops at %d workers of %d CPUs", named.Name, slices.Max(e.Counts), len(m.CPUs))
			}
			// These are about one thread, or follow the counts of a published experiment.
			if !slices.Contains([]string{"micro", "futex-list", "thread"}, named.Name) && !slices.Contains(e.Counts, socket) {
				t.Errorf("%s plans %v workers, and not the %d that fill one socket", named.Name, e.Counts, socket)
			}
			if named.Name == "locks" && !slices.Contains(e.Variants, "nimble") {
				t.Errorf("locks runs only %v", e.Variants)
			}
		}
	})
}
