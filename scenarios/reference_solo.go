package scenarios

import (
	"fmt"
	"sync"
)

// soloReference loads one core as the single-thread scenarios do, with
// arithmetic and scattered reads of a table larger than the first-level cache.
//
// Baselines depend on its speed. Change it only together with its name.
var soloReference = Variant{
	Name:    "scatter-v1",
	Purpose: "scattered reads of a 64 KB table, with some arithmetic",
	Build:   buildScatter,
}

func buildScatter(e *Env) Workload {
	readers := make([]*scatter, e.Workers)
	return Workload{
		Start: func(w *Worker) Batch {
			s := Private[scatter](w)
			s.table, readers[w.ID] = scatterTable(), s
			return s.run
		},
		Check: func(ops uint64) error {
			var steps uint64
			for id, s := range readers {
				if err := s.check(); err != nil {
					return fmt.Errorf("worker %d: %w", id, err)
				}
				steps += s.steps
			}
			if steps != ops {
				return fmt.Errorf("the workers made %d reads, not %d", steps, ops)
			}
			return nil
		},
	}
}

const scatterLap = 1 << 14

var scatterTable = sync.OnceValue(func() *[scatterLap]uint32 {
	table := new([scatterLap]uint32)
	for i := range table {
		table[i] = uint32(i) * 0x9E3779B1
	}
	return table
})

type scatter struct {
	table      *[scatterLap]uint32
	steps, sum uint64
}

func (s *scatter) run(n int) {
	s.sum += scatterSum(s.table, s.steps, n)
	s.steps += uint64(n)
}

// scatterSum reads the whole table in every lap, since its stride is odd.
//
//go:noinline
func scatterSum(table *[scatterLap]uint32, first uint64, n int) (sum uint64) {
	for step := first; step < first+uint64(n); step++ {
		value := uint64(table[step*6151%scatterLap])
		value = (value ^ value>>15) * 0x2545F491
		sum += value ^ uint64(table[value%scatterLap])
	}
	return sum
}

var scatterLapSum = sync.OnceValue(func() uint64 { return scatterSum(scatterTable(), 0, scatterLap) })

func (s *scatter) check() error {
	want := s.steps/scatterLap*scatterLapSum() + scatterSum(s.table, 0, int(s.steps%scatterLap))
	if s.sum != want {
		return fmt.Errorf("%d reads add up to %d, not %d", s.steps, s.sum, want)
	}
	return nil
}
