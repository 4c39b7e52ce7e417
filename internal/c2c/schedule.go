package c2c

import (
	"iter"

	"github.com/atomstress/atomstress/internal/machine"
)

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
		// Core a meets core b on day a+b, so each has one partner a day: itself, once.
		for day := range cores {
			for combination := range threads * threads {
				// Each thread of two cores plays once before any plays twice.
				i := combination % threads
				j := (i + combination/threads) % threads
				var round []pair
				for a := range cores {
					b := (day - a + len(cores)) % len(cores)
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
