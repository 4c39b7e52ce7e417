package machine

import (
	"math"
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
type counters struct {
	throttled int64
	// The kernel measures idle and stolen time, but samples the time in programs.
	idle, stolen, programs, total int64
	// stolenEach divides stolen by CPU.
	stolenEach map[string]int64
	// reading is how long it took to read them, and so how unsure their moment is.
	reading time.Duration
}

func (c counters) since(old counters) counters {
	each := map[string]int64{}
	for name, ticks := range c.stolenEach {
		each[name] = ticks - old.stolenEach[name]
	}
	return counters{
		c.throttled - old.throttled, c.idle - old.idle, c.stolen - old.stolen, c.programs - old.programs, c.total - old.total,
		each, max(c.reading, old.reading),
	}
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

// Withheld returns the share of their time that so many workers did not get since
// Start, as a root mean square over the CPUs, and the doubt that names the cause.
// Own is the CPU time that their own program used. It starts the next measurement.
func (m *LoadMeter) Withheld(workers int, own time.Duration) (share float64, cause string) {
	before, started := m.start, m.started
	m.Start()
	return m.start.since(before).withheld(len(m.cpus)-1, workers, own, m.started.Sub(started))
}

const tick = 10 * time.Millisecond

func (c counters) withheld(cpus, workers int, own, elapsed time.Duration) (share float64, cause string) {
	if c.throttled > 0 {
		return 1, "throttled" // For how long is beside the point: all workers stopped.
	}
	if c.total == 0 || cpus == 0 {
		return 0, ""
	}
	span := float64(elapsed) / float64(tick)
	var squares float64
	for _, ticks := range c.stolenEach {
		squares += math.Pow(float64(max(0, ticks-1))/span, 2)
	}
	stolen := math.Sqrt(squares / float64(cpus))

	// Other programs may have the CPUs that the workers leave. Of the rest, they
	// are taken to fill one CPU after another, as busy programs do.
	wanted := min(cpus, workers)
	taken := max(0, c.foreign(cpus, span, float64(own)/float64(tick))/span-float64(cpus-wanted))
	preempted := math.Sqrt(min(taken, taken*taken) / float64(wanted))
	if stolen >= preempted {
		return min(1, stolen), "stolen time"
	}
	return min(1, preempted), "preempted"
}

// foreign returns the ticks that other programs surely had in a span of ticks.
//
// Time that is neither idle nor ours is exact but for rounding, yet includes
// interrupts and waking from idle, of which workers that sleep cause a lot. Time in
// programs has neither, but is sampled. Both must say so. Their errors are
// independent from CPU to CPU, and so grow only as the root of their number.
func (c counters) foreign(cpus int, span, own float64) float64 {
	n := float64(cpus)
	rounding := min(2*n, 2*math.Sqrt(n)) + n*float64(c.reading)/float64(tick)/2
	notIdle := n*span - float64(c.idle+c.stolen) - own - rounding

	// At worst there is one sample a tick, and every CPU is equally busy.
	busy := min(1, float64(c.programs)/(n*span))
	sampling := 2*math.Sqrt(n*span*busy*(1-busy)) + math.Sqrt(n)
	return min(notIdle, float64(c.programs)-own-sampling)
}

func (m *LoadMeter) read() counters {
	c := counters{stolenEach: map[string]int64{}}
	for _, dir := range m.cgroups {
		times, _ := numberAfter(m.root.Text(dir+"/cpu.stat"), "nr_throttled ")
		c.throttled += times
	}
	began := time.Now()
	stat := m.root.Text("proc/stat")
	c.reading = time.Since(began)
	// The columns of proc/stat. Those for guests are already counted under user.
	const user, nice, system, idle, iowait, steal = 1, 2, 3, 4, 5, 8
	for line := range strings.Lines(stat) {
		name, _, _ := strings.Cut(line, " ")
		if !m.cpus[name] {
			continue
		}
		fields := strings.Fields(line)
		for column := 1; column < len(fields) && column <= steal; column++ {
			ticks, _ := strconv.ParseInt(fields[column], 10, 64)
			c.total += ticks
			switch column {
			case user, nice, system:
				c.programs += ticks
			case idle, iowait:
				c.idle += ticks
			case steal:
				c.stolen, c.stolenEach[name] = c.stolen+ticks, ticks
			}
		}
	}
	return c
}
