//go:build race

package lwlock

import (
	"runtime"
	"sync"
	"unsafe"
)

// To the race detector every atomic operation orders its callers, which would
// hide a write made under a read lock. So RWMutex hides its atomics and
// declares only the order that it promises.
const rwRace = true

// rwLine is small, since every lock carries its slots.
const rwLine = 24

// rwRaceState gives the detector two addresses on which to record releases. It
// also holds what other builds allocate: the detector takes an allocation for a
// write, and to publish that would order the callers.
type rwRaceState struct {
	unlocks, rUnlocks byte
	once              sync.Once
	contended         rwContended
	table             rwTable
	slots             [rwFewestSlots]rwSlot
}

func (m *RWMutex) newContended() *rwContended {
	m.race.once.Do(m.initTable)
	return &m.race.contended
}

//go:norace
func (m *RWMutex) initTable() {
	m.race.table.slots = m.race.slots[:]
}

func (m *RWMutex) newTable(int) *rwTable { return &m.race.table }

func (*RWMutex) raceHide() { runtime.RaceDisable() }
func (*RWMutex) raceShow() { runtime.RaceEnable() }

// raceAcquired ends a hidden acquisition.
func (m *RWMutex) raceAcquired(side uint64) {
	m.raceShow()
	runtime.RaceAcquire(unsafe.Pointer(&m.race.unlocks))
	if side == rwClaimed {
		runtime.RaceAcquire(unsafe.Pointer(&m.race.rUnlocks))
	}
}

// raceReleasing begins a hidden release.
func (m *RWMutex) raceReleasing(side uint64) {
	if side == rwClaimed {
		runtime.RaceRelease(unsafe.Pointer(&m.race.unlocks))
	} else {
		runtime.RaceReleaseMerge(unsafe.Pointer(&m.race.rUnlocks))
	}
	m.raceHide()
}
