package scenarios

import (
	"fmt"
	"time"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/bufstate"
	"github.com/atomstress/atomstress/internal/lock/probe"
	"github.com/atomstress/atomstress/internal/pgbench"
	"github.com/atomstress/atomstress/lwlock"
)

var (
	bufstateBuffers = intParam("buffers", "buffers in the pool, which grows to have two spare ones for each worker", 256, 16, 65536)
	bufstateSkew    = intParam("skew", "percent of hits that go to one hot page", 50, 0, 100)
	bufstateMisses  = intParam("misses", "percent of visits that ask for a page not in the pool", 2, 0, 100)
	bufstateWrites  = intParam("writes", "percent of visits that change the page", 10, 0, 100)
	bufstateBatch   = intParam("batch", "buffers by which a worker advances the clock hand at a time", 1, 1, 1024)
	bufstateReads   = switchParam("visit", "what every visit does: lock the header, or read under the content lock", "header", "read")
	bufstateThink   = workParam("think", "work between visits", 100*time.Nanosecond, longestWork)
)

func init() {
	register(Scenario{
		Name:    "bufstate",
		Purpose: "Pin a page, lock its header, sometimes dirty it, unpin; misses turn the clock",
		Blind:   "a lost dirty flag, a wrong usage count, and errors in the pin count that cancel",
		// A plain hit runs no fetch-or, so by default every visit also takes the header lock.
		Params:    []Param{bufstateBuffers.Param, bufstateSkew.Param, bufstateMisses.Param, bufstateWrites.Param, bufstateThink.Param, bufstateBatch.Param, bufstateReads.Param, lockVersion.Param, lockAdd.Param},
		Variants:  lockVariants(buildBufstateByStrategy, buildBufstateInstrumented),
		Defaults:  patchVariants,
		Yardstick: lockReference,
	})
}

// bufferVisitor is one worker's stream of page visits, and its tally of them.
type bufferVisitor struct {
	dice
	missOdds, hotOdds, writeOdds uint64
	// Pages below popular are the ones that stay in the pool.
	popular           int
	think             Work
	writes, misplaced uint64
}

func (v *bufferVisitor) nextPage() bufstate.Page {
	switch {
	case v.throw() < v.missOdds:
		return bufstate.Page(1<<32 | v.throw())
	case v.throw() < v.hotOdds:
		return 0
	}
	return bufstate.Page(v.below(v.popular))
}

// bufferPage stands for a buffer's bytes.
type bufferPage struct {
	changes uint64
	_       [120]byte
}

//strategies:each
//probe:copy
func buildBufstate[S atomics.Strategy](rig *lockRig) Workload {
	// Each worker may pin a victim. With too few buffers beside the popular ones, they would wait for each other's.
	popular, think := bufstateBuffers.in(rig.Env)/2, bufstateThink.in(rig.Env)
	n := max(bufstateBuffers.in(rig.Env), popular+2*rig.Workers)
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
			locks, pins, v := newLockWorker[S](rig, w), Private[bufstate.Worker[S]](w), Private[bufferVisitor](w)
			pins.Init(pool, locks)
			pins.BatchClock(bufstateBatch.in(rig.Env))
			*v = bufferVisitor{dice: newDice(rig.Env, w), missOdds: missOdds, hotOdds: hotOdds, writeOdds: writeOdds, popular: popular, think: think}
			visitors[w.ID] = v
			if reads := bufstateReads.in(rig.Env); reads || combined {
				return withWait(w, &v.think, contentVisits[S](pins, v, pages, reads))
			}
			return withWait(w, &v.think, func(n int) {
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
					v.think.Do()
				}
			})
		},
		Check:    func(uint64) error { return checkBuffers(pool, pages, visitors) },
		Describe: pool.String,
	}
}

// contentVisits is the loop for either kind of pool and of visit. It stands apart
// so that the default loop pays for neither choice.
func contentVisits[S atomics.Strategy](pins *bufstate.Worker[S], v *bufferVisitor, pages []bufferPage, reads bool) Batch {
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
			v.think.Do()
		}
	}
}

func checkBuffers(pool *bufstate.Pool, pages []bufferPage, visitors []*bufferVisitor) error {
	var writes, changes uint64
	for id, v := range visitors {
		if v.misplaced != 0 {
			return fmt.Errorf("B3: a buffer that worker %d had pinned held another page", id)
		}
		writes += v.writes
	}
	for i := range pages {
		changes += pages[i].changes
	}
	if changes != writes {
		return fmt.Errorf("L1: writers overlapped: %d writes left %d changes", writes, changes)
	}
	return pool.Check()
}
