package stress

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/lock"
	"github.com/atomstress/atomstress/internal/lock/probe"
	"github.com/atomstress/atomstress/internal/verify/program"
	"github.com/atomstress/atomstress/lwlock"
)

// A round draws its calls from one of these, so that its workers meet.
var (
	lockMix = []program.Kind{program.Acquire, program.Acquire, program.Acquire, program.Conditional, program.OrWait, program.WaitVar, program.Publish, program.Nested, program.Split, program.Stray}
	pageMix = []program.Kind{program.Visit, program.Visit, program.Hint, program.Upgrade, program.WriteOut, program.Cleanup, program.Cleanup, program.TryCleanup, program.Header, program.Repin, program.StraySignal}
	wordMix = []program.Kind{program.Spinlock, program.OwnBit, program.Add}
	mixes   = [][]program.Kind{{program.Acquire}, {program.Split}, lockMix, lockMix, pageMix, pageMix, wordMix, slices.Concat(lockMix, pageMix, wordMix)}
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// deal chooses a round's options, programs and delays, and returns its number of calls.
func (s *session) deal() (calls int) {
	random, world := s.random, s.world
	sometimes := func() bool { return random.IntN(4) == 0 }
	version := pick(random, lock.Postgres10, lock.Postgres10, lock.Postgres18, lock.Master)
	world.Config = lwlock.Config{
		Kernel:            world.Config.Kernel,
		ThreeStateDequeue: random.IntN(2) == 0,
		Postgres18:        version == lock.Postgres18,
		PostgresMaster:    version == lock.Master,
		AddByStrategy:     sometimes(),
		SpinsPerDelay:     pick(random, 10, 100, 1000, 1000),
		SharedByAdd:       sometimes(),
		QuietRefusal:      sometimes(),
		SpinBeforeQueue:   pick(random, 0, 0, 0, 1+random.IntN(32)),
		WakeOnce:          sometimes(),
		SleepOnList:       sometimes(),
	}
	world.ClockBatch = pick(random, 1, 1, 2+random.IntN(4))
	world.Combined = random.IntN(2) == 0
	world.Resident = random.IntN(world.Buffers + 1)

	// Continuous traffic would rescue a worker whose wakeup was lost, so programs
	// are short. Those without delays between steps need longer to overlap at all.
	longest := pick(random, 1, 2, 4, 8)
	if !world.Hooked {
		longest = pick(random, 2, 16, 256)
	}
	const callsPerRound = 4096
	longest = min(longest, max(callsPerRound/world.Workers, 1))
	mix, writers := pick(random, mixes...), pick(random, 0.1, 0.5, 0.5, 1)
	locks, pages := 1+random.IntN(program.Locks), pick(random, 1, world.Pages)
	delays := pacer{kernel: world.Config.Kernel, oneIn: pick[uint64](random, 2, 4, 16, 64), politeSpins: random.IntN(16) != 0}

	for _, w := range s.workers {
		w.pacer = delays
		w.random.Seed(random.Uint64(), 0)
		w.program = w.program[:0]
		for range 1 + random.IntN(longest) {
			call := program.Call{Kind: pick(random, mix...), Mode: random.Float64() < writers}
			switch {
			case call.Kind == program.Stray || call.Kind == program.StraySignal:
				call.Target = random.IntN(world.Workers)
			case call.Kind >= program.Visit:
				call.Target, call.Together = random.IntN(pages), random.IntN(2) == 0
			default:
				call.Target = random.IntN(locks)
			}
			w.program = append(w.program, call)
		}
		calls += len(w.program)
	}
	// A release would rescue a waiter that missed an update, so here the holder waits for it.
	if len(s.workers) > 1 && random.IntN(8) == 0 {
		s.workers[0].program[0] = program.Call{Kind: program.Announce, Target: 1}
		s.workers[1].program[0] = program.Call{Kind: program.Listen, Target: 0}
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
