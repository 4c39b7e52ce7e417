package machine

import (
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/atomstress/atomstress/internal/sys"
)

// stolenShare is the part of the CPUs' time that must be stolen to raise a doubt.
const stolenShare = 0.02

// LoadMeter tells whether CPU time was withheld during a measurement.
type LoadMeter struct {
	root sys.Root
	// cpus holds the names that proc/stat gives to the watched CPUs.
	cpus    map[string]bool
	cgroups []string
	start   counters
	started time.Time
}

// counters only grow. The times are in ticks of 10 ms.
type counters struct{ throttled, stolen, busy, total int64 }

func (c counters) since(old counters) counters {
	return counters{c.throttled - old.throttled, c.stolen - old.stolen, c.busy - old.busy, c.total - old.total}
}

// robbed reports whether enough time was stolen to matter. One tick is not: it
// may be the rounding of a trickle that was stolen earlier.
func (c counters) robbed() bool {
	return c.stolen > 1 && float64(c.stolen) > stolenShare*float64(c.total)
}

var liveCgroups = sync.OnceValue(func() []string { return sys.Root("").Cgroups("cpu") })

// NewLoadMeter returns a meter of this machine's cpus, or of all if there are none.
func NewLoadMeter(cpus []int) *LoadMeter { return newMeter("", liveCgroups(), cpus) }

func newMeter(root sys.Root, cgroups []string, cpus []int) *LoadMeter {
	m := &LoadMeter{root: root, cgroups: cgroups, cpus: map[string]bool{"cpu": len(cpus) == 0}}
	for _, cpu := range cpus {
		m.cpus["cpu"+strconv.Itoa(cpu)] = true
	}
	return m
}

// Start begins a measurement.
func (m *LoadMeter) Start() { m.start, m.started = m.read(), time.Now() }

// Doubts returns "throttled" and "stolen time", where they happened since Start.
func (m *LoadMeter) Doubts() []string {
	var doubts []string
	change := m.read().since(m.start)
	if change.throttled > 0 {
		doubts = append(doubts, "throttled")
	}
	if change.robbed() {
		doubts = append(doubts, "stolen time")
	}
	return doubts
}

// Withheld returns the share of so many workers' time that they did not get since
// Start, and the doubt that names the cause. Own is the CPU time that their own
// program used. It starts the next measurement.
func (m *LoadMeter) Withheld(workers int, own time.Duration) (share float64, cause string) {
	before, started := m.start, m.started
	m.Start()
	return m.start.since(before).withheld(len(m.cpus)-1, workers, own, m.started.Sub(started))
}

func (c counters) withheld(cpus, workers int, own, elapsed time.Duration) (share float64, cause string) {
	const tick = 10 * time.Millisecond
	if c.throttled > 0 {
		return 1, "throttled" // For how long is beside the point: all workers stopped.
	}
	if c.total == 0 {
		return 0, ""
	}
	all, wanted := time.Duration(cpus)*elapsed, time.Duration(min(cpus, workers))*elapsed
	// Every CPU's figures are rounded to ticks.
	rounding := time.Duration(cpus) * tick
	stolen := time.Duration(c.stolen) * tick
	// Busy time is sampled at ticks and idle time is exact, so go by the latter.
	// Other programs may have the CPUs that the workers leave, and interrupts a little.
	foreign := all - time.Duration(c.total-c.busy)*tick - own - (all - wanted) - 2*rounding - wanted/20
	if stolen -= tick; stolen >= foreign {
		return max(0, float64(stolen)/float64(all)), "stolen time"
	}
	return max(0, float64(foreign)/float64(wanted)), "preempted"
}

func (m *LoadMeter) read() counters {
	var c counters
	for _, dir := range m.cgroups {
		times, _ := numberAfter(m.root.Text(dir+"/cpu.stat"), "nr_throttled ")
		c.throttled += times
	}
	// The columns of proc/stat. Those for guests are already counted under user.
	const idle, iowait, steal = 4, 5, 8
	for line := range strings.Lines(m.root.Text("proc/stat")) {
		if name, _, _ := strings.Cut(line, " "); !m.cpus[name] {
			continue
		}
		fields := strings.Fields(line)
		for column := 1; column < len(fields) && column <= steal; column++ {
			ticks, _ := strconv.ParseInt(fields[column], 10, 64)
			c.total += ticks
			switch column {
			case idle, iowait:
			case steal:
				c.stolen += ticks
			default:
				c.busy += ticks
			}
		}
	}
	return c
}
