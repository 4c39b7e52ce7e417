// Code generated from package scenarios by go generate ./internal/lock/twin; DO NOT EDIT.

package scenarios

import (
	"github.com/atomstress/atomstress/bufstate"
	"github.com/atomstress/atomstress/internal/lock/instrumented"
	"github.com/atomstress/atomstress/internal/lock/probe"
	"github.com/atomstress/atomstress/internal/pgbench"
	"github.com/atomstress/atomstress/lwlock"
	"slices"
	"unsafe"
)

func buildLWLockInstrumented(rig *lockRig) Workload {
	bank := newLockBankFor[lwlock.Lock](rig.Env, lwlockTraffic(rig.Env))
	if lwlockSublocks.in(rig.Env) > 1 || preemptEvery.in(rig.Env) > 0 {
		return splitWorkloadInstrumented(rig, bank)
	}
	return lwlockWorkload(rig, bank, wholeLocks(bank), func(w *Worker) Batch {
		t, handle := bank.join(w), newLockWorkerInstrumented(rig, w)
		loop := func(t *traffic, lock, n int) {
			for g := notNil(bank.locks[lock]); n > 0; n-- {
				if t.reading() {
					handle.Acquire(&g.lock, lwlock.Shared)
					t.read(&g.ledger)
				} else {
					handle.Acquire(&g.lock, lwlock.Exclusive)
					t.write(&g.ledger)
				}
				handle.Release(&g.lock)
				t.think.Do()
			}
		}
		return func(n int) { t.deal(loop, n) }
	})
}

func newLockWorkerInstrumented(rig *lockRig, w *Worker) *instrumented.LockWorker {
	config := rig.config
	config.ID = w.ID
	handle := Private[instrumented.LockWorker](w)
	handle.Probe = rig.newProbe(w)
	handle.Init(config)
	return handle
}

func splitWorkloadInstrumented(rig *lockRig, bank *lockBank[lwlock.Lock]) Workload {
	sublocks := make([][]*lwlock.Lock, len(bank.locks))
	for i, g := range bank.locks {
		sublocks[i] = append(sublocks[i], &g.lock)
		for range lwlockSublocks.in(rig.Env) - 1 {
			sublocks[i] = append(sublocks[i], Shared[lwlock.Lock](rig.Env))
		}
	}
	return lwlockWorkload(rig, bank, slices.Concat(sublocks...), func(w *Worker) Batch {
		t, handle, preempter := bank.join(w), newLockWorkerInstrumented(rig, w), newPreempter(rig.Env, w)
		preempts, views := preempter.every > 0, make([]lwlock.Split, len(sublocks))
		for i := range views {
			views[i] = lwlock.NewSplit(sublocks[i], w.ID)
		}
		loop := func(t *traffic, lock, n int) {
			for g, split := notNil(bank.locks[lock]), &views[lock]; n > 0; n-- {
				mode := lwlock.Mode(!t.reading())
				if handle.AcquireSplit(split, mode); mode == lwlock.Shared {
					t.read(&g.ledger)
				} else {
					t.write(&g.ledger)
				}
				if preempts {
					preempter.hold()
				}
				handle.ReleaseSplit(split, mode)
				t.think.Do()
			}
		}
		return func(n int) { t.deal(loop, n) }
	})
}

func buildBufstateInstrumented(rig *lockRig) Workload {
	n, think := bufstateBuffers.in(rig.Env), bufstateThink.in(rig.Env)
	missOdds, hotOdds, writeOdds := odds(bufstateMisses.in(rig.Env)), odds(bufstateSkew.in(rig.Env)), odds(bufstateWrites.in(rig.Env))
	buffers, pool := SharedSlice[bufstate.Buffer](rig.Env, n), Shared[bufstate.Pool](rig.Env)
	pool.Init(buffers, SharedSlice[bufstate.Slot](rig.Env, bufstate.TableLen(n)), n, nil)
	combined := lockVersion.in(rig.Env) == pgbench.Master
	if combined {
		pool.Combine()
	}
	pages, visitors := SharedSlice[bufferPage](rig.Env, n), make([]*bufferVisitor, rig.Workers)
	rig.Names = []probe.Name{probe.One("hot buffer", &buffers[0]), probe.Each("other buffers", buffers), probe.One("buffer mapping", pool)}
	const refills = 4
	rig.fillingMisses = refills*n/rig.Workers + 1
	return Workload{
		Start: func(w *Worker) Batch {
			locks, pins, v := newLockWorkerInstrumented(rig, w), Private[instrumented.BufferWorker](w), Private[bufferVisitor](w)
			pins.Init(pool, locks)
			pins.BatchClock(bufstateBatch.in(rig.Env))
			*v = bufferVisitor{dice: newDice(rig.Env, w), missOdds: missOdds, hotOdds: hotOdds, writeOdds: writeOdds, popular: n / 2}
			visitors[w.ID] = v
			if reads := bufstateReads.in(rig.Env); reads || combined {
				return contentVisitsInstrumented(pins, v, pages, reads, think)
			}
			return func(n int) {
				for range n {
					page := v.nextPage()
					b, err := pins.Read(page)
					for err != nil { // Every buffer was pinned, which passes.
						b, err = pins.Read(page)
					}
					pins.UnlockHeader(b, pins.LockHeader(b))
					if v.throw() < v.writeOdds {
						locks.Acquire(&b.Content, lwlock.Exclusive)
						pages[b.Index()].changes++
						pins.MarkDirty(b)
						locks.Release(&b.Content)
						v.writes++
					}
					v.misplaced |= uint64(b.Page() ^ page)
					pins.Unpin(b)
					think.Do()
				}
			}
		},
		Check:    func(uint64) error { return checkBuffers(pool, pages, visitors) },
		Describe: pool.String,
	}
}

func contentVisitsInstrumented(pins *instrumented.BufferWorker, v *bufferVisitor, pages []bufferPage, reads bool, think Work) Batch {
	return func(n int) {
		for range n {
			page := v.nextPage()
			b, err := pins.Read(page)
			for err != nil {
				b, err = pins.Read(page)
			}
			if !reads {
				pins.UnlockHeader(b, pins.LockHeader(b))
			}
			writes := v.throw() < v.writeOdds
			if writes {
				pins.Lock(b, bufstate.Exclusive)
				pages[b.Index()].changes++
				pins.MarkDirty(b)
				v.writes++
			} else if reads {
				pins.Lock(b, bufstate.Shared)
			}
			if v.misplaced |= uint64(b.Page() ^ page); writes || reads {
				pins.UnlockAndUnpin(b)
			} else {
				pins.Unpin(b)
			}
			think.Do()
		}
	}
}

func buildWaitlistInstrumented(rig *lockRig) Workload {
	bank := newLockBankFor[lwlock.Lock](rig.Env, traffic{locks: 1, hold: int(waitlistHold.in(rig.Env)), think: waitlistThink.in(rig.Env)})
	g := bank.locks[0]
	lock, ledger := &g.lock, &g.ledger
	word := (*uint32)(unsafe.Pointer(lock)) // lwlock asserts that its word comes first
	return lwlockWorkload(rig, bank, wholeLocks(bank), func(w *Worker) Batch {
		t, handle := bank.join(w), newLockWorkerInstrumented(rig, w)
		self, preempter := instrumented.Of(handle), newPreempter(rig.Env, w)
		preempts := preempter.every > 0
		return func(n int) {
			for range n {
				handle.Acquire(lock, lwlock.Shared)
				instrumented.LockList(self, word)
				t.write(ledger)
				if preempts {
					preempter.hold()
				}
				instrumented.UnlockList(self, word)
				handle.Release(lock)
				t.think.Do()
			}
		}
	})
}

func buildPgbenchInstrumented(rig *lockRig) Workload {
	db := pgbench.NewInstrumented(pgbench.Config{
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
			client := Private[pgbench.ClientInstrumented](w)
			client.Init(db, w.ID, newLockWorkerInstrumented(rig, w))
			return client.Run
		},
		Check:    db.Check,
		Describe: db.String,
	}
}
