package scenarios

import (
	"time"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/pgbench"
)

var (
	pgbenchSelectOnly = switchParam("script", "five statements that write, or one that reads", "skip-some-updates", "select-only")
	// Five statements make the half millisecond of core time that a transaction
	// took at the peak of the published run.
	pgbenchThink = workParam("think", "private work for each statement", 100*time.Microsecond, longestWork)
	pgbenchFlush = durationParam("flush", "how long a flush of the log sleeps", 100*time.Microsecond, longestWork)
)

func init() {
	register(Scenario{
		Name:      "pgbench",
		Purpose:   "One pgbench transaction on PostgreSQL's locks, buffers and log",
		Blind:     "two holders whose accesses did not collide, and a lost wakeup that a later release made good",
		Unit:      "transactions",
		Params:    append([]Param{pgbenchSelectOnly.Param, pgbenchThink.Param, pgbenchFlush.Param}, lockParams...),
		Variants:  append(lockVariants(buildPgbenchByStrategy, buildPgbenchInstrumented), nimbleVariant(buildPgbenchByStrategy, buildPgbenchInstrumented)),
		Defaults:  []string{"reread", "hoisted", "gcc"},
		Yardstick: lockReference,
		// Some tens of transactions for each client, at the defaults.
		MinSlice: 20 * time.Millisecond,
	})
}

//strategies:each
//probe:copy
func buildPgbench[S atomics.Strategy](rig *lockRig) Workload {
	db := pgbench.New[S](pgbench.Config{
		Version:    lockVersion.in(rig.Env),
		Clients:    rig.Workers,
		SelectOnly: pgbenchSelectOnly.in(rig.Env),
		Think:      int(pgbenchThink.in(rig.Env)),
		Flush:      pgbenchFlush.in(rig.Env),
		Kernel:     !rig.GoScheduled,
		Seed:       rig.Seed,
	}, rig.Memory)
	rig.Names = db.LockNames()
	return Workload{
		Start: func(w *Worker) Batch {
			client := Private[pgbench.Client[S]](w)
			client.Init(db, w.ID, newLockWorker[S](rig, w))
			return client.Run
		},
		Check:    db.Check,
		Describe: db.String,
	}
}
