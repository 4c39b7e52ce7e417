package lock

import (
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/atomstress/atomstress/atomics"
)

const (
	minSpins, defaultSpins, maxSpins = 10, 100, 1000
	spinsGained, spinsLost           = 100, 1

	firstSleep, longestSleep = time.Millisecond, time.Second
	maxSleeps                = 1000
)

// Spin is one wait for a spin bit. Its zero value begins the wait.
type Spin struct {
	spins, sleeps int
	sleep         time.Duration
}

// SpinDelay is perform_spin_delay. It pauses once, and now and then sleeps. It panics
// after about two minutes of sleeps.
func SpinDelay[S atomics.Strategy](s *Self[S], spin *Spin) {
	atomics.Pause() //probe:before if !$.Spin() { return }
	if spin.spins++; spin.spins < s.spinsPerDelay {
		return
	}
	Sleep(spin.nextSleep(rand.Float64()), s.kernel) //probe:before $.SpinSleeps++
}

// nextSleep returns how long to sleep now. The random fraction, from 0 to 1,
// lengthens the sleep after.
func (spin *Spin) nextSleep(random float64) time.Duration {
	if spin.sleeps++; spin.sleeps > maxSleeps {
		panic("lwlock: stuck spinlock")
	}
	now := max(spin.sleep, firstSleep)
	spin.spins = 0
	spin.sleep = now + time.Duration(float64(now)*random).Round(time.Microsecond)
	if spin.sleep > longestSleep {
		spin.sleep = firstSleep
	}
	return now
}

// FinishSpin ends a wait. Spinning that paid off earns more spinning next time.
func FinishSpin[S atomics.Strategy](s *Self[S], spin *Spin) {
	if spin.sleeps == 0 {
		s.spinsPerDelay = min(s.spinsPerDelay+spinsGained, maxSpins)
	} else {
		s.spinsPerDelay = max(s.spinsPerDelay-spinsLost, minSpins)
	}
}

// WaitClear spins, reading only, until the busy bits of a word last seen as
// state are clear, and returns the word.
//
//probe:site caller
func WaitClear[S atomics.Strategy](s *Self[S], word *uint32, state, busy uint32) uint32 {
	var spin Spin
	for state&busy != 0 {
		SpinDelay[S](s, &spin) //probe:before $.SpinOn(word, busy)
		state = atomic.LoadUint32(word)
	}
	FinishSpin[S](s, &spin)
	return state
}
