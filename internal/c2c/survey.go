package c2c

import (
	"cmp"
	"slices"
	"time"

	"github.com/atomstress/atomstress/internal/machine"
)

// Options adjusts [Measure].
type Options struct {
	// Parallel is the most pairs measured at once. Zero means as many as fit.
	Parallel int
	// Sample leaves out each pair whose latency follows from those already measured.
	Sample bool
	// Progress, if set, is called between rounds with counts of pairs, measured or left out.
	Progress func(done, total int)
}

// AssumedNS is the one-way latency on which an estimate rests. A round lasts as
// long as its farthest pair, and this is about that of two sockets.
const AssumedNS = 200

// Estimate returns how long it takes to measure every pair of m's CPUs, at most
// parallel of them at once. Zero means as many as fit.
func Estimate(m *machine.Machine, parallel int) time.Duration {
	const playing, waking = 2 * samples * (warmTrips + timedTrips) * AssumedNS * time.Nanosecond, 20 * time.Microsecond
	total := time.Duration(pairsOf(len(m.CPUs))) * waking
	for round := range rounds(m.CPUs) {
		total += playing * time.Duration(1+(len(round)-1)/cmp.Or(parallel, len(round)))
	}
	return total
}

// survey has play fill in the matrix, a round at a time.
func (m *Matrix) survey(o Options, play func([]pair) error) error {
	passes := 1
	if o.Sample {
		passes = len(distances) // Near pairs come first, because they are the witnesses.
	}
	nearest, done := make(witnesses, len(m.CPUs)), 0
	for pass := range passes {
		for round := range rounds(m.Sysfs) {
			round = slices.DeleteFunc(round, func(p pair) bool { return o.Sample && distance(m.Sysfs[p.ping], m.Sysfs[p.pong]) != pass })
			done += len(round)
			round = slices.DeleteFunc(round, func(p pair) bool { return o.Sample && nearest.imply(m, p) })
			for part := range slices.Chunk(round, cmp.Or(o.Parallel, len(m.CPUs))) {
				if err := play(part); err != nil {
					return err
				}
				for _, p := range part {
					nearest.add(m, p.ping, p.pong)
					nearest.add(m, p.pong, p.ping)
				}
				if o.Progress != nil {
					o.Progress(done, pairsOf(len(m.CPUs)))
				}
			}
		}
	}
	return nil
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
