package sweep

import (
	"cmp"
	"reflect"
	"runtime"
	"slices"
	"time"

	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/scenarios"
)

// goQuantum is how long the Go scheduler lets a goroutine run.
const goQuantum = 10 * time.Millisecond

// runtimeNeeds is what a set of variants needs of the Go runtime.
type runtimeNeeds struct {
	// foreign reports that some variant is the user's own. Such code may allocate,
	// keep global state or start goroutines, so each variant then gets a child to
	// itself, with the runtime as it is in production.
	foreign bool
}

func runtimeNeedsOf(scenario scenarios.Scenario, settings []plan.Setting) (m runtimeNeeds) {
	ours, _ := plan.Catalog(append(scenarios.Builtin(), harness.Scenarios()...)).Find(scenario.Name)
	code := func(v scenarios.Variant) uintptr { return reflect.ValueOf(v.Build).Pointer() }
	for i, s := range settings {
		same := func(v scenarios.Variant) bool {
			return v.Name == s.Variant.Name && v.Purpose == s.Variant.Purpose && code(v) == code(s.Variant)
		}
		// The last is the reference workload, which a catalog may have filled in.
		if i < len(settings)-1 || ours.Yardstick.Build != nil {
			m.foreign = m.foreign || !same(ours.Yardstick) && !slices.ContainsFunc(ours.Variants, same)
		}
	}
	return m
}

// placeWorkers gives each of p's variants its workers, and each command their CPUs.
func (c *Config) placeWorkers(p *point, settings []plan.Setting, m runtimeNeeds, policy sys.SchedPolicy) error {
	configs, cpus := map[[2]string]*harness.PoolConfig{}, map[[2]string][]int{}
	for i, v := range p.variants {
		where := [2]string{cmp.Or(settings[i].Place, p.Place), cmp.Or(settings[i].Mem, p.Mem, "local")}
		if configs[where] == nil {
			config, busy, err := c.workersAt(p, where[0], where[1])
			if err != nil {
				return err
			}
			if p.commandsOnly {
				config.Workers, config.Pins = 1, config.Pins[:min(1, len(config.Pins))]
			}
			m.suit(&config, policy)
			configs[where], cpus[where], p.period = &config, busy, max(p.period, config.Period)
			p.busy = slices.Compact(slices.Sorted(slices.Values(append(p.busy, busy...))))
		}
		if v.workers = configs[where]; m.foreign {
			v.workers = new(*v.workers)
		}
		v.bound = where[1] != "local"
		var err error
		if v.command, err = c.commandOf(p, v, where[1], cpus[where]); err != nil {
			return err
		}
	}
	return nil
}

// suit sets the scheduler period of some workers, and what of the runtime they keep.
func (m runtimeNeeds) suit(config *harness.PoolConfig, policy sys.SchedPolicy) {
	if crowd := config.Crowd(); crowd > 1 && config.GoScheduled {
		config.Period = goQuantum * time.Duration(crowd)
	} else if crowd > 1 {
		config.Period = policy.Period(crowd)
	}
	if config.Collected = m.foreign; !m.foreign && !config.GoScheduled {
		config.TimerSlack = sys.TimerSlack()
	}
}

// workersAt says who runs where, and which CPUs that keeps busy.
func (c *Config) workersAt(p *point, place, mem string) (config harness.PoolConfig, busy []int, err error) {
	m := c.machine
	config = harness.PoolConfig{Workers: p.Workers, GoScheduled: p.Sched == plan.SchedGo, Allowed: m.IDs(), Patience: cmp.Or(c.patience, 10*time.Second)}
	config.Rationed = p.Workers > plan.CPUBudget(c.Header.Machine)
	cpus, err := m.Place(place, p.Workers)
	if err != nil {
		return config, nil, err
	}
	busy, first := m.IDs(), m.CPUs[0].ID
	if len(cpus) > 0 {
		busy, first = slices.Compact(slices.Sorted(slices.Values(cpus))), cpus[0]
	}
	if config.GoScheduled {
		config.Allowed = busy
	} else if runtime.GOOS == "linux" {
		for _, id := range cpus {
			cpu, _ := m.CPU(id)
			config.Pins = append(config.Pins, harness.Pin{CPU: id, Socket: cpu.Socket, Node: m.HomeNode(id)})
		}
	}
	config.SharedNodes, err = plan.SharedNodes(m, mem, first)
	config.Elsewhere = slices.ContainsFunc(config.SharedNodes, func(node int) bool { return node != m.HomeNode(first) })
	return config, busy, err
}

// children groups p's variants by the child that runs them.
func (p *point) children() (groups [][]*variant) {
	for _, v := range p.workloads() {
		i := slices.IndexFunc(groups, func(group []*variant) bool { return group[0].workers == v.workers })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], v)
	}
	return groups
}

// dealRoles gives every role a worker, and each further worker to the role that is
// furthest below its share. So the roles are mixed on every socket.
func dealRoles(roles []scenarios.Role, workers int) []string {
	if len(roles) == 0 {
		return nil
	}
	dealt, counts := make([]string, workers), make([]int, len(roles))
	filled := func(i int) float64 { return float64(counts[i]) / float64(max(1, roles[i].Share)) }
	for id := range dealt {
		next := 0
		for i := range roles {
			if filled(i) < filled(next) {
				next = i
			}
		}
		dealt[id], counts[next] = roles[next].Name, counts[next]+1
	}
	return dealt
}
