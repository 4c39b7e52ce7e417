// Code generated from package proc by go generate ./internal/lock/twin; DO NOT EDIT.

package instrumented

import (
	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/lock"
	"github.com/atomstress/atomstress/internal/lock/probe"
	"math/bits"
	"math/rand/v2"
	"time"
	"unsafe"
)

func sleepForList(s *Self, word *uint32) {
	contended := s.locked | lock.Sleepers
	for {
		old := s.Probe.Modify(probe.ListContend, probe.Or, probe.Whole, word, contended)
		if old&s.locked == 0 {
			return
		}
		s.Probe.Wait(probe.ListSleep, word, old|contended)
	}
}

func unlockAndPass(s *Self, word *uint32) {
	old := s.Probe.Modify(probe.ListUnlock, probe.And, probe.Whole, word, ^(s.locked | lock.Sleepers))
	s.Probe.EndHold()
	PassList(s, word, old)
}

func PassList(s *Self, word *uint32, old uint32) {
	if old&lock.Sleepers != 0 {
		s.Probe.WakeOne(probe.ListWake, word)
	}
}

func LockList(s *Self, word *uint32) {
	for s.Probe.TestAndSet(probe.ListLock, word, uint(s.lockedBit)) {
		if s.sleepOnList {
			sleepForList(s, word)
			break
		}
		WaitClear(probe.ListLock, s, word, s.locked, s.locked)
	}
	s.Probe.BeginHold((*lock.List)(unsafe.Pointer(word)))
}

func UnlockList(s *Self, word *uint32) {
	if s.Probe.Mutation == probe.ListUnlockNotAtomic {
		if s.sleepOnList {
			unlockAndPass(s, word)
		} else {
			s.Probe.Store(probe.ListUnlock, word, s.Probe.Load(probe.ListUnlock, word)&^s.locked)
			s.Probe.EndHold()
		}
		return
	}
	if s.sleepOnList {
		unlockAndPass(s, word)
	} else {
		s.Probe.Modify(probe.ListUnlock, probe.And, probe.Ignored, word, ^s.locked)
		s.Probe.EndHold()
	}
}

type Self struct {
	spinsPerDelay       int
	kernel, hardwareAdd bool
	Probe               *probe.Probe
	sleepOnList         bool
	// locked is the bit that guards a wait list, and lockedBit its position.
	lockedBit uint8
	locked    uint32
}

func (s *Self) embedded() *Self { return s }

func Of(worker interface{ embedded() *Self }) *Self {
	return worker.embedded()
}

func Init(s *Self, kernel, addByStrategy, sleepOnList bool, spinsPerDelay int, locked uint32) {
	if spinsPerDelay == 0 {
		spinsPerDelay = defaultSpins
	}
	s.spinsPerDelay, s.kernel = min(max(spinsPerDelay, minSpins), maxSpins), kernel
	s.hardwareAdd = !addByStrategy && !s.Probe.Emulated()
	s.sleepOnList, s.locked, s.lockedBit = sleepOnList, locked, uint8(bits.TrailingZeros32(locked))
}

func Kernel(s *Self) bool { return s.kernel }

func AddsInHardware(s *Self) bool { return s.hardwareAdd }

func Add(site probe.Site, s *Self, word *uint32, v uint32) uint32 {
	if s.hardwareAdd {
		return s.Probe.Add(site, word, v)
	}
	return addByStrategy(site, s, word, v)
}

func addByStrategy(site probe.Site, s *Self, word *uint32, v uint32) uint32 {
	return s.Probe.Modify(site, probe.Add, probe.Whole, word, v) + v
}

func Delay(s *Self, spin *lock.Spin) {
	if !s.Probe.Spin() {
		return
	}
	atomics.Pause()
	if (*mirrorSpin)(unsafe.Pointer(spin)).spins++; (*mirrorSpin)(unsafe.Pointer(spin)).spins < s.spinsPerDelay {
		return
	}
	s.Probe.SpinSleeps++
	lock.Sleep(nextSleepOfSpin(spin, rand.Float64()), s.kernel)
}

func Finish(s *Self, spin *lock.Spin) {
	if (*mirrorSpin)(unsafe.Pointer(spin)).sleeps == 0 {
		s.spinsPerDelay = min(s.spinsPerDelay+spinsGained, maxSpins)
	} else {
		s.spinsPerDelay = max(s.spinsPerDelay-spinsLost, minSpins)
	}
}

func SpinsPerDelay(s *Self) int { return s.spinsPerDelay }

func WaitClear(site probe.Site, s *Self, word *uint32, state, busy uint32) uint32 {
	var spin lock.Spin
	for state&busy != 0 {
		s.Probe.SpinOn(word, busy)
		Delay(s, &spin)
		state = s.Probe.Load(site, word)
	}
	Finish(s, &spin)
	return state
}

func Take(s *Self, l *lock.List, n *lock.Node, taken *lock.Batch, mark bool) {
	l.Remove(n)
	if mark {
		s.Probe.StorePlain(probe.WaitingFlag, &n.Waiting, lock.Taken)
	}
	if taken.First == nil {
		taken.First = n
	} else {
		taken.Last.Next = n
	}
	taken.Last = n
}

func Wake(s *Self, taken lock.Batch) {
	for next := taken.First; next != nil; {
		// The owner may reuse its node once the flag is clear.
		n := next
		next, n.Next = n.Next, nil
		s.Probe.StorePlain(probe.WaitingFlag, &n.Waiting, lock.NotWaiting)
		s.Probe.Post(probe.Wake, &n.Semaphore)
	}
}

const (
	minSpins, defaultSpins, maxSpins = 10, 100, 1000
	spinsGained, spinsLost           = 100, 1

	firstSleep, longestSleep = time.Millisecond, time.Second
	maxSleeps                = 1000
)

type mirrorSpin struct {
	spins, sleeps int
	sleep         time.Duration
}

func nextSleepOfSpin(spin *lock.Spin, random float64) time.Duration {
	if (*mirrorSpin)(unsafe.Pointer(spin)).sleeps++; (*mirrorSpin)(unsafe.Pointer(spin)).sleeps > maxSleeps {
		panic("lwlock: stuck spinlock")
	}
	now := max((*mirrorSpin)(unsafe.Pointer(spin)).sleep, firstSleep)
	(*mirrorSpin)(unsafe.Pointer(spin)).spins = 0
	(*mirrorSpin)(unsafe.Pointer(spin)).sleep = now + time.Duration(float64(now)*random).Round(time.Microsecond)
	if (*mirrorSpin)(unsafe.Pointer(spin)).sleep > longestSleep {
		(*mirrorSpin)(unsafe.Pointer(spin)).sleep = firstSleep
	}
	return now
}
