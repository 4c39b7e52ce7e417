package scenarios

import (
	"fmt"
	"time"
	"unsafe"
)

// dice is a worker's private random numbers, at one multiplication a throw.
type dice uint64

func newDice(env *Env, w *Worker) dice { return dice(env.Seed + uint64(w.ID)*0x9E3779B97F4A7C15) }

// throw returns the high half of a linear congruential generator.
func (d *dice) throw() uint64 {
	*d = *d*6364136223846793005 + 1442695040888963407
	return uint64(*d >> 32)
}

// below returns a number from 0 to n-1.
func (d *dice) below(n int) int { return int(d.throw() * uint64(n) >> 32) }

// odds returns the value under which so many percent of throws fall.
func odds(percent int) uint64 { return uint64(percent) << 32 / 100 }

// ledger is what a lock guards: two counters that only a writer ever sees differ.
type ledger struct{ first, second uint64 }

// guarded keeps a ledger off its lock's cache line, and off the line that a
// prefetcher pairs with it, as PostgreSQL keeps what its named locks guard.
type guarded[L any] struct {
	ledger
	_    [128 - unsafe.Sizeof(ledger{})]byte
	lock L
}

// notNil tests g by comparing it. The compiler would test it by a load, and so
// fetch the ledger's line while it does not hold the lock.
func notNil[L any](g *guarded[L]) *guarded[L] {
	if g == nil {
		panic("scenarios: no lock")
	}
	return g
}

// traffic is one worker's stream of reads and writes, and its tally of them.
type traffic struct {
	dice
	readOdds     uint64
	hold         int
	think        Work
	locks        int
	writes, torn uint64
	// acquired is when it last got a lock, in a slice that times waits.
	acquired time.Duration
}

// pick chooses the lock for the next operation.
func (t *traffic) pick() int {
	if t.locks == 1 {
		return 0
	}
	return t.below(t.locks)
}

// lockLoop performs n operations on one lock of a bank.
type lockLoop func(t *traffic, lock, n int)

// deal performs n operations. A lone lock is not picked afresh for each.
func (t *traffic) deal(loop lockLoop, n int) {
	if t.locks == 1 {
		loop(t, 0, n)
		return
	}
	for range n {
		loop(t, t.pick(), 1)
	}
}

func (t *traffic) reading() bool { return t.throw() < t.readOdds }

// read and write must stay small enough to inline, for the reason given at work.
func (t *traffic) read(l *ledger) {
	first := l.first
	if t.hold != 0 {
		t.work()
	}
	t.torn |= first ^ l.second
}

func (t *traffic) write(l *ledger) {
	l.first++
	if t.hold != 0 {
		t.work()
	}
	l.second++
	t.writes++
}

// lockBank is a workload's locks, each on lines of its own, and its workers' traffic.
type lockBank[L any] struct {
	env *Env
	// mix is every worker's traffic, but for its dice.
	mix     traffic
	locks   []*guarded[L]
	workers []*traffic
}

// newLockBank follows the parameters of the lwlock scenario, for a loop that has
// no preempter. To ignore that parameter would flatter the lock.
func newLockBank[L any](env *Env) *lockBank[L] {
	if preemptEvery.in(env) > 0 {
		panic(errNoPreempter)
	}
	return newLockBankFor[L](env, lwlockTraffic(env))
}

func lwlockTraffic(env *Env) traffic {
	return traffic{locks: lwlockLocks.in(env), readOdds: odds(lwlockReads.in(env)), hold: int(lwlockHold.in(env)), think: lwlockThink.in(env)}
}

func newLockBankFor[L any](env *Env, mix traffic) *lockBank[L] {
	bank := &lockBank[L]{env: env, mix: mix, locks: make([]*guarded[L], mix.locks), workers: make([]*traffic, env.Workers)}
	for i := range bank.locks {
		bank.locks[i] = Shared[guarded[L]](env)
	}
	return bank
}

func (b *lockBank[L]) join(w *Worker) *traffic {
	t := Private[traffic](w)
	*t = b.mix
	t.dice = newDice(b.env, w)
	b.workers[w.ID] = t
	return t
}

// check is invariant L1, from what the workers saw and what they left.
func (b *lockBank[L]) check(uint64) error {
	var writes, first, second uint64
	for id, t := range b.workers {
		if t.torn != 0 {
			return fmt.Errorf("L1: worker %d saw a write half done while it held the lock shared", id)
		}
		writes += t.writes
	}
	for _, g := range b.locks {
		first, second = first+g.first, second+g.second
	}
	if first != writes || second != writes {
		return fmt.Errorf("L1: writers overlapped: %d writes left the guarded counters at %d and %d", writes, first, second)
	}
	return nil
}
