package c2c

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/results"
)

// Survey is a plan to measure a machine.
type Survey struct {
	// Estimate is the time for every pair, at [AssumedNS].
	Estimate time.Duration
	// Sample leaves out each pair whose latency follows from those already measured.
	// It starts as true where every pair would take over a minute.
	Sample bool
	// Progress, if set, is called between rounds with counts of pairs, measured or left out.
	Progress func(done, total int)

	machine *machine.Machine
	host    results.Machine
	// parallel is the most pairs measured at once. Zero means as many as fit.
	parallel int
}

// AssumedNS is the one-way latency on which an estimate rests. A round lasts as
// long as its farthest pair, and this is about that of two sockets.
const AssumedNS = 200

// Plan returns a survey of m's CPUs that measures at most parallel pairs at once.
// Zero means as many as share no core and fit the host's CPU quota.
func Plan(m *machine.Machine, host results.Machine, parallel int) (*Survey, error) {
	switch n := len(m.CPUs); {
	case n < 2:
		return nil, errors.New("a latency needs two CPUs, and only one is usable; widen --cpus, the affinity mask or the cpuset")
	case n > maxCPUs:
		return nil, fmt.Errorf("%d CPUs are past the map's limit of %d; choose some with --cpus or --sockets", n, maxCPUs)
	case parallel == 0 && host.Quota > 0:
		parallel = max(1, int(host.Quota/2))
	}
	const measuring, waking = 2 * samples * (warmTrips + timedTrips) * AssumedNS * time.Nanosecond, 20 * time.Microsecond
	total := time.Duration(pairsOf(len(m.CPUs))) * waking
	for round := range rounds(m.CPUs) {
		total += measuring * time.Duration(1+(len(round)-1)/cmp.Or(parallel, len(round)))
	}
	return &Survey{Estimate: total, Sample: total > time.Minute, machine: m, host: host, parallel: parallel}, nil
}

// fill has measure fill in the matrix, a round at a time.
func (s *Survey) fill(m *Matrix, measure func([]pair) error) error {
	passes := 1
	if s.Sample {
		passes = len(distances) // Near pairs come first, because they are the witnesses.
	}
	nearest, done := make(witnesses, len(m.CPUs)), 0
	for pass := range passes {
		for round := range rounds(m.Sysfs) {
			round = slices.DeleteFunc(round, func(p pair) bool { return s.Sample && distance(m.Sysfs[p.ping], m.Sysfs[p.pong]) != pass })
			done += len(round)
			round = slices.DeleteFunc(round, func(p pair) bool { return s.Sample && nearest.imply(m, p) })
			for part := range slices.Chunk(round, cmp.Or(s.parallel, len(m.CPUs))) {
				if err := measure(part); err != nil {
					return err
				}
				for _, p := range part {
					nearest.add(m, p.ping, p.pong)
					nearest.add(m, p.pong, p.ping)
				}
				if s.Progress != nil {
					s.Progress(done, pairsOf(len(m.CPUs)))
				}
			}
		}
	}
	return nil
}

// pair holds two indexes into a list of CPUs.
type pair struct{ ping, pong int }

// rounds gives every pair of cpus once. The pairs of a round share no core,
// because a busy sibling would slow a thread.
func rounds(cpus []machine.CPU) iter.Seq[[]pair] {
	var cores [][]int
	index, threads := map[int]int{}, 0
	for i, cpu := range cpus {
		if _, seen := index[cpu.Core]; !seen {
			index[cpu.Core], cores = len(cores), append(cores, nil)
		}
		core := &cores[index[cpu.Core]]
		*core = append(*core, i)
		threads = max(threads, len(*core))
	}
	return func(yield func([]pair) bool) {
		// Core a meets core b in step a+b, so each has one partner in a step: itself, once.
		for step := range cores {
			for combination := range threads * threads {
				// Each thread of two cores is measured once before any is measured twice.
				i := combination % threads
				j := (i + combination/threads) % threads
				var round []pair
				for a := range cores {
					b := (step - a + len(cores)) % len(cores)
					if (a < b || a == b && i < j) && i < len(cores[a]) && j < len(cores[b]) {
						round = append(round, pair{cores[a][i], cores[b][j]})
					}
				}
				if len(round) > 0 && !yield(round) {
					return
				}
			}
		}
	}
}

// witnesses holds, for each row, the few nearest rows that it was measured with.
//
// If c is near a and over twice as far from b, then a is far from b too, and to
// measure them would add nothing. The evidence is all measured, so a group that
// sysfs does not show is still found.
type witnesses [][]int

func (w witnesses) add(m *Matrix, row, other int) {
	const kept = 6
	w[row] = append(w[row], other)
	slices.SortStableFunc(w[row], func(a, b int) int { return cmp.Compare(m.NS[row][a], m.NS[row][b]) })
	w[row] = w[row][:min(len(w[row]), kept)]
}

// imply reports whether two witnesses, since one may be disturbed, say that p is far.
func (w witnesses) imply(m *Matrix, p pair) bool {
	agree := 0
	for _, ends := range [][2]int{{p.ping, p.pong}, {p.pong, p.ping}} {
		a, b := ends[0], ends[1]
		for _, c := range w[a] {
			if m.NS[c][b] > 2*m.NS[a][c] {
				agree++
			}
		}
	}
	return agree >= 2
}
