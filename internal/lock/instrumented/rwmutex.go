package instrumented

import "math/rand/v2"

// RWBug is one of [RWBugs], or empty for none.
type RWBug string

// NewRWMutex returns an unlocked lock that has the bug.
func NewRWMutex(bug RWBug) *RWMutex { return &RWMutex{bug: bug} }

// Spread has readers count themselves apart, as a long run of overlapping reads would.
func (m *RWMutex) Spread() { m.spreadOver(2) }

// A reader takes any slot at each call, which is harder on the lock than its own choice.

func rwStack() uint32 { return 0 }

func (t *rwTable) slot(uint32) *rwSlot      { return &t.slots[rand.N(len(t.slots))] }
func (t *rwTable) ownSlot(uint32) *rwSlot   { return nil }
func (t *rwTable) otherSlot(uint32) *rwSlot { return t.slot(0) }
