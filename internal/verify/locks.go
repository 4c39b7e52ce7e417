package verify

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/verify/model"
)

// checkLocks stresses lwlock and bufstate until the time is up or an invariant breaks.
// Every strategy gets a round in each worker model and each form of the code.
func checkLocks(ctx context.Context, c Config) (*locksReport, error) {
	r, plans, budget := newLocksReport(), plans(true, false), c.budget()
	length := min(c.Time/time.Duration(2*len(plans)), 100*time.Millisecond)
	for i := 0; r.Failure == nil && (i < len(plans) || budget.allows(r)); i++ {
		s := newSession(c, plans, i)
		s.patient = budget.inOvertime()
		if err := s.run(ctx, length, r); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// plans lists each strategy in each worker model, as the instrumented copy or as the timed code.
func plans(instrumented ...bool) (setups []model.Setup) {
	for _, strategy := range atomics.Names() {
		for _, h := range instrumented {
			for _, kernel := range []bool{false, true} {
				s := model.Setup{Strategy: strategy, Instrumented: h, TimesWaits: true}
				s.Config.Kernel = kernel
				setups = append(setups, s)
			}
		}
	}
	return setups
}

// The small rounds have from fewest to few workers.
const fewest, few = 2, 4

// newSession plans the i'th session. Each setup meets each size in turn.
func newSession(c Config, plans []model.Setup, i int) *session {
	random := rand.New(rand.NewPCG(c.Seed, uint64(i)))
	s := &session{setup: plans[i%len(plans)], random: random, cpus: c.parallelism()}
	switch (i%len(plans) + i/len(plans)) % 4 {
	case 0, 2: // Few workers leave a lost wakeup with nobody to hide it.
		s.setup.Workers = fewest + random.IntN(few-fewest+1)
	case 1:
		s.setup.Workers = max(s.cpus, 3)
	case 3:
		s.setup.Workers = s.cpus + 1 + random.IntN(max(s.cpus, 14))
	}
	if c.Workers > 0 {
		s.setup.Workers = c.Workers
	}
	if c.MaxWorkers > 0 {
		s.setup.Workers = max(min(s.setup.Workers, c.MaxWorkers), fewest)
	}
	s.setup.Buffers = 1 + random.IntN(4) + s.setup.Workers/4
	s.setup.Pages = s.setup.Buffers + random.IntN(4)
	if s.setup.Config.Kernel && len(c.CPUs) > 0 {
		first := random.IntN(len(c.CPUs))
		for id := range s.setup.Workers {
			s.pins = append(s.pins, c.CPUs[(first+id)%len(c.CPUs)])
		}
	}
	return s
}

func workerModel(kernel bool) string {
	if kernel {
		return "kernel"
	}
	return "go"
}

func describeSetup(s model.Setup) string {
	code := "as it is timed"
	if s.Instrumented {
		code = "with delays between its steps"
	}
	return fmt.Sprintf("%s %s, %d workers under --sched %s, options %v", s.Strategy, code, s.Workers, workerModel(s.Config.Kernel), s.Flags())
}
