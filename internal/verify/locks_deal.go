package verify

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/lock"
	"github.com/atomstress/atomstress/internal/lock/probe"
	"github.com/atomstress/atomstress/internal/torture"
	"github.com/atomstress/atomstress/internal/verify/model"
	"github.com/atomstress/atomstress/lwlock"
)

// A round draws its calls from one of these, so that its workers meet.
var (
	lockMix = []model.Kind{model.Acquire, model.Acquire, model.Acquire, model.Conditional, model.OrWait, model.WaitVar, model.Publish, model.Nested, model.Split, model.Stray}
	pageMix = []model.Kind{model.Visit, model.Visit, model.Hint, model.Upgrade, model.WriteOut, model.Cleanup, model.Cleanup, model.TryCleanup, model.Header, model.Repin, model.StraySignal}
	wordMix = []model.Kind{model.Spinlock, model.OwnBit, model.Add}
	mixes   = [][]model.Kind{{model.Acquire}, {model.Split}, lockMix, lockMix, pageMix, pageMix, wordMix, slices.Concat(lockMix, pageMix, wordMix)}
)

// deal chooses a round's options, programs and delays, and returns its number of calls.
func (s *session) deal() (calls int) {
	random, world := s.random, s.world
	sometimes := func() bool { return random.IntN(4) == 0 }
	version := torture.Pick(random, lock.Postgres10, lock.Postgres10, lock.Postgres18, lock.Master)
	world.Config = lwlock.Config{
		Kernel:            world.Config.Kernel,
		ThreeStateDequeue: random.IntN(2) == 0,
		Postgres18:        version == lock.Postgres18,
		PostgresMaster:    version == lock.Master,
		AddByStrategy:     sometimes(),
		SpinsPerDelay:     torture.Pick(random, 10, 100, 1000, 1000),
		SharedByAdd:       sometimes(),
		QuietRefusal:      sometimes(),
		SpinBeforeQueue:   torture.Pick(random, 0, 0, 0, 1+random.IntN(32)),
		WakeOnce:          sometimes(),
		SleepOnList:       sometimes(),
	}
	world.ClockBatch = torture.Pick(random, 1, 1, 2+random.IntN(4))
	world.Combined = random.IntN(2) == 0
	world.Resident = random.IntN(world.Buffers + 1)

	// Continuous traffic would rescue a worker whose wakeup was lost, so programs
	// are short. Those without delays between steps need longer to overlap at all.
	longest := torture.Pick(random, 1, 2, 4, 8)
	if !world.Instrumented {
		longest = torture.Pick(random, 2, 16, 256)
	}
	const callsPerRound = 4096
	longest = min(longest, max(callsPerRound/world.Workers, 1))
	mix, writers := torture.Pick(random, mixes...), torture.Pick(random, 0.1, 0.5, 0.5, 1)
	locks, pages := 1+random.IntN(model.Locks), torture.Pick(random, 1, world.Pages)
	delays := pacer{kernel: world.Config.Kernel, oneIn: torture.Pick[uint64](random, 2, 4, 16, 64), politeSpins: random.IntN(16) != 0}

	for _, w := range s.players {
		w.pacer = delays
		w.random.Seed(random.Uint64(), 0)
		w.program = w.program[:0]
		for range 1 + random.IntN(longest) {
			call := model.Call{Kind: torture.Pick(random, mix...), Mode: random.Float64() < writers}
			switch {
			case call.Kind == model.Stray || call.Kind == model.StraySignal:
				call.Target = random.IntN(world.Workers)
			case call.Kind >= model.Visit:
				call.Target, call.Together = random.IntN(pages), random.IntN(2) == 0
			default:
				call.Target = random.IntN(locks)
			}
			w.program = append(w.program, call)
		}
		calls += len(w.program)
	}
	// A release would rescue a waiter that missed an update, so here the holder waits for it.
	if len(s.players) > 1 && random.IntN(8) == 0 {
		s.players[0].program[0] = model.Call{Kind: model.Announce, Target: 1}
		s.players[1].program[0] = model.Call{Kind: model.Listen, Target: 0}
	}
	return calls
}

// pacer delays one worker at random.
type pacer struct {
	random rand.PCG
	kernel bool
	// One step in oneIn, a power of two, is delayed.
	oneIn uint64
	// politeSpins lets the holder of a spin bit run. Without it, spins end in
	// sleeps of a millisecond, which is worth testing but slow.
	politeSpins bool
}

func (p *pacer) Step(probe.Access) {
	dice := p.random.Uint64()
	if dice&(p.oneIn-1) != 0 {
		return
	}
	// Giving up the CPU is cheap for a goroutine and dear for a thread.
	if dice >>= 8; p.kernel && dice%16 == 0 || !p.kernel && dice%4 != 0 {
		p.yield()
		return
	}
	for range dice >> 8 % 64 {
		atomics.Pause()
	}
}

func (p *pacer) yield() {
	if p.kernel {
		lock.Sleep(time.Microsecond, true)
	} else {
		runtime.Gosched()
	}
}

func (p *pacer) Spin(*uint32, uint32) bool {
	if p.politeSpins && (!p.kernel || p.random.Uint64()%8 == 0) {
		p.yield()
	}
	return true
}

func (p *pacer) Park(*lock.Semaphore) { p.Step(probe.Access{}) }
func (p *pacer) Mark(uint64)          {}
func (p *pacer) Did(probe.Access)     {}
