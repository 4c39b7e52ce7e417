package lwlock

import "sync"

const (
	rwNotReading = "lwlock: RUnlock of an RWMutex that is not locked for reading"
	rwNotWriting = "lwlock: Unlock of an RWMutex that is not locked for writing"
)

// RLocker returns a [sync.Locker] whose Lock and Unlock are m's RLock and RUnlock.
func (m *RWMutex) RLocker() sync.Locker { return (*rwReadSide)(m) }

type rwReadSide RWMutex

func (r *rwReadSide) Lock()   { (*RWMutex)(r).RLock() }
func (r *rwReadSide) Unlock() { (*RWMutex)(r).RUnlock() }
