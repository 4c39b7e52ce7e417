package machine

import (
	"maps"
	"slices"

	"github.com/atomstress/atomstress/internal/sys"
)

// Cores of one design differ by a few percent in their top speed, and a single
// favoured core by more. Each gap is a share of the faster speed.
const (
	doubtfulGap = 0.05
	kindGap     = 0.10
	favouredGap = 0.15
)

// kinds ranks CPUs by design. Intel gives each design a device of its own, others
// give each CPU a capacity, and older kernels show only its highest frequency.
func (r *reader) kinds(cores map[int]int) map[int]int {
	kinds := map[int]int{}
	kind := 0
	for _, device := range []string{"cpu_core", "cpu_atom", "cpu_lowpower"} {
		if cpus, _ := r.list("sys/devices/" + device + "/cpus"); len(cpus) > 0 {
			for _, cpu := range cpus {
				kinds[cpu] = kind
			}
			kind++
		}
	}
	if kind > 0 {
		return kinds
	}
	// A kernel that knows no better gives every CPU the same capacity.
	if rungs := r.ladder("cpu_capacity"); len(rungs) > 1 {
		return rank(rungs)
	}
	rungs := r.ladder("cpufreq/cpuinfo_max_freq")
	if len(rungs) < 2 {
		return nil
	}
	widest := slices.MaxFunc(rungs, func(a, b rung) int { return int(1e6 * (a.gap - b.gap)) })
	top := rungs[0].cpus
	if oneCore := !slices.ContainsFunc(top, func(cpu int) bool { return cores[cpu] != cores[top[0]] }); oneCore && rungs[1].gap < favouredGap {
		rungs[1].gap = 0
	}
	kinds = rank(rungs)
	if slow := slices.DeleteFunc(slices.Clone(r.online), func(cpu int) bool { return kinds[cpu] == 0 }); len(slow) > 0 {
		r.warnf("CPUs %s count as slower cores, on the evidence of their highest frequency alone", sys.FormatList(slow))
	} else if widest.gap > doubtfulGap {
		r.warnf("the highest frequency of CPUs %s is %.0f%% below the next: counting all cores as one kind, since one design varies that much",
			sys.FormatList(widest.cpus), 100*widest.gap)
	}
	return kinds
}

// rung is the CPUs of one speed, and how far that is below the next faster.
type rung struct {
	cpus []int
	gap  float64
}

// ladder sorts the CPUs by the speed in a file, fastest first. It is empty
// unless each CPU has one.
func (r *reader) ladder(file string) []rung {
	bySpeed := map[int64][]int{}
	for _, cpu := range r.online {
		speed, _ := r.Int(sys.CPUFile(cpu, file))
		if speed <= 0 {
			return nil
		}
		bySpeed[speed] = append(bySpeed[speed], cpu)
	}
	speeds := slices.Sorted(maps.Keys(bySpeed))
	slices.Reverse(speeds)
	var rungs []rung
	for i, speed := range speeds {
		rungs = append(rungs, rung{bySpeed[speed], 1 - float64(speed)/float64(speeds[max(0, i-1)])})
	}
	return rungs
}

func rank(rungs []rung) map[int]int {
	kinds, kind := map[int]int{}, 0
	for _, rung := range rungs {
		if rung.gap > kindGap {
			kind++
		}
		for _, cpu := range rung.cpus {
			kinds[cpu] = kind
		}
	}
	return kinds
}
