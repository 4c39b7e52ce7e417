//go:build !race

package lwlock

// The fast paths test rwRace because even an empty call counts against inlining.
const rwRace = false

// rwLine covers the pair of 64-byte lines that x86 processors fetch together.
const rwLine = 128

type rwRaceState struct{}

func (*RWMutex) raceHide()             {}
func (*RWMutex) raceShow()             {}
func (m *RWMutex) raceAcquired(uint64) { _ = m.race }
func (*RWMutex) raceReleasing(uint64)  {}

func (*RWMutex) newContended() *rwContended { return new(rwContended) }

func (*RWMutex) newTable(slots int) *rwTable { return &rwTable{slots: make([]rwSlot, slots)} }
