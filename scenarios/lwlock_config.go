package scenarios

import (
	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/lock/probe"
	"github.com/atomstress/atomstress/internal/pgbench"
	"github.com/atomstress/atomstress/lwlock"
	"github.com/atomstress/atomstress/results"
)

// The options of the lock. The defaults are PostgreSQL 10, and hold in a
// scenario that does not offer them.
var (
	lockVersion = choiceParam("postgres", "the PostgreSQL whose protocols run", option[pgbench.Version]{"10", pgbench.Postgres10},
		option[pgbench.Version]{"18", pgbench.Postgres18}, option[pgbench.Version]{"master", pgbench.Master})
	lockAdd     = switchParam("add", "what additions are built from: the hardware's instruction, or the strategy", "hardware", "strategy")
	lockDequeue = switchParam("dequeue", "how a waiter leaves the list: by search, or by a third state as since PostgreSQL 16", "search", "three-state")
	lockShared  = switchParam("shared", "how a shared lock is attempted: a compare-and-swap, or one fetch-add", "cas", "fetch-add")
	lockRefusal = switchParam("refusal", "what confirms a refusal: a no-change compare-and-swap, or the load alone", "cas", "load")
	lockSpin    = intParam("spin", "pauses that a refused worker makes before it queues", 0, 0, 10_000)
	lockWakeup  = switchParam("wakeup", "of two releases that race to wake a waiter, whether each does or only the first", "each", "once")
	lockList    = switchParam("list", "how a worker waits for the wait list's bit: by spinning, or asleep on a futex", "spin", "futex")

	lockParams = []Param{lockVersion.Param, lockAdd.Param, lockDequeue.Param, lockShared.Param, lockRefusal.Param, lockSpin.Param, lockWakeup.Param, lockList.Param}
)

// lockRig is what a workload on lwlock needs besides its own state: the lock's
// options and, in an instrumented slice, the workers' probes.
type lockRig struct {
	*Env
	// Names labels the locks in the counts. Set it before any worker starts.
	Names []probe.Name
	// fillingMisses is each probe's FillingMisses.
	fillingMisses int

	strategy string
	config   lwlock.Config
	probes   []*probe.Probe
}

// lockBuild is one instantiation of a workload that is generic in its strategy.
type lockBuild = func(*lockRig) Workload

// lockVariants makes a variant of each strategy. The build's instrumented copy
// stands in for all the timed ones in a slice that counts.
func lockVariants(timed map[string]lockBuild, instrumented lockBuild) []Variant {
	return strategyVariants(func(env *Env, strategy string) Workload {
		return (&lockRig{Env: env, strategy: strategy, config: lockConfig(env)}).build(timed, instrumented)
	})
}

// nimbleVariant has the options that gain most when holds are short.
func nimbleVariant(timed map[string]lockBuild, instrumented lockBuild) Variant {
	return Variant{
		Name: "nimble", Purpose: "tuned with wakeup=once, shared=fetch-add and a spin of at least 8",
		Ignores: paramNames(lockWakeup.Param, lockShared.Param),
		Build: func(env *Env) Workload {
			return (&lockRig{Env: env, strategy: "tuned", config: nimble(lockConfig(env))}).build(timed, instrumented)
		},
	}
}

func nimble(c lwlock.Config) lwlock.Config {
	c.WakeOnce, c.SharedByAdd, c.SpinBeforeQueue = true, true, max(c.SpinBeforeQueue, 8)
	return c
}

func (rig *lockRig) build(timed map[string]lockBuild, instrumented lockBuild) Workload {
	if !rig.Instrumented {
		return timed[rig.strategy](rig)
	}
	rig.probes = make([]*probe.Probe, rig.Workers)
	load := instrumented(rig)
	load.Counts = func() results.Counts { return *probe.Sum(0, rig.probes) }
	return load
}

func lockConfig(env *Env) lwlock.Config {
	return lwlock.Config{
		Kernel: !env.GoScheduled,
		// A backend on a machine with several cores soon reaches this, and its successors inherit it.
		SpinsPerDelay:     1000,
		Postgres18:        lockVersion.in(env) >= pgbench.Postgres18,
		PostgresMaster:    lockVersion.in(env) == pgbench.Master,
		AddByStrategy:     lockAdd.in(env),
		ThreeStateDequeue: lockDequeue.in(env),
		SharedByAdd:       lockShared.in(env),
		QuietRefusal:      lockRefusal.in(env),
		SpinBeforeQueue:   lockSpin.in(env),
		WakeOnce:          lockWakeup.in(env),
		SleepOnList:       lockList.in(env),
	}
}

// newLockWorker returns w's handle, in its private memory.
func newLockWorker[S atomics.Strategy](rig *lockRig, w *Worker) *lwlock.Worker[S] {
	config := rig.config
	config.ID = w.ID
	handle := Private[lwlock.Worker[S]](w)
	handle.Init(config) //probe:before handle.Probe = rig.newProbe(w)
	return handle
}

// newProbe is for the instrumented copy of [newLockWorker].
func (rig *lockRig) newProbe(w *Worker) *probe.Probe {
	p := Private[probe.Probe](w)
	p.Init(rig.strategy, rig.Names)
	p.FillingMisses, rig.probes[w.ID] = rig.fillingMisses, p
	return p
}
