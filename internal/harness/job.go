package harness

import (
	"cmp"
	"runtime/debug"
	"slices"

	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/scenarios"
)

// start puts the workers in place and builds each variant of the job.
func (s *server) start(job Job) error {
	// The self-test's scenarios are in every child, and in no list.
	scenario, err := plan.Catalog(slices.Concat(s.catalog, Scenarios())).Find(job.Scenario)
	if err != nil {
		return err
	}
	// The runtime may start a spare thread for every locked one that it preempts.
	debug.SetMaxThreads(10_000 + 2*job.Pool.Workers)
	job.Pool.restoreTimers()
	watcher := observer{Alive: func(pulse Pulse) { s.send(Reply{Alive: true, Pulse: pulse}) }, Fail: s.fail}
	if s.pool, err = startPool(job.Pool, watcher); err != nil {
		return err
	}
	for i, v := range job.Variants {
		variant := scenario.Yardstick
		if v.Base != results.Yardstick {
			if variant, err = plan.Variant(scenario, v.Base); err != nil {
				return err
			}
		}
		env, err := job.env(scenario, v)
		if err != nil {
			return err
		}
		s.note.write(i)
		var plain *plainLoop
		built, err := s.pool.build("variant "+v.Name, job.Roles, func(shared scenarios.Memory) scenarios.Workload {
			env.Memory = shared
			if loop := wordLoops[job.Scenario]; loop != nil && v.Base == PlainVariant {
				plain = newPlainLoop(env, loop)
				return plain.workload()
			}
			return variant.Build(env)
		})
		if err != nil {
			return err
		}
		if job.Loaded {
			built.tryRolesAlone()
		}
		built.plain, s.instances = plain, append(s.instances, built)
	}
	return nil
}

func (job Job) env(scenario scenarios.Scenario, v Variant) (env *scenarios.Env, err error) {
	env = &scenarios.Env{
		Workers: job.Pool.Workers, GoScheduled: job.Pool.GoScheduled, Seed: job.Seed, Instrumented: job.Instrumented,
		Params: map[string]string{}, Calibration: job.Calibration, Roles: map[string]int{},
	}
	for _, p := range scenario.Params {
		if env.Params[p.Name], err = p.Parse(cmp.Or(v.Params[p.Name], p.Default)); err != nil {
			return nil, err
		}
	}
	for _, role := range job.Roles {
		env.Roles[role]++
	}
	return env, nil
}
