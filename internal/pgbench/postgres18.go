package pgbench

import (
	"sync/atomic"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/lock"
	"github.com/atomstress/atomstress/lwlock"
)

// snapshot stays true until a transaction ends.
type snapshot struct {
	ended uint64
	// oldest is zero before the first snapshot.
	oldest uint32
}

// reuseOrTakeSnapshot takes the lock either way.
func (c *Client[S]) reuseOrTakeSnapshot() {
	p := c.db.procs
	c.locks.Acquire(&p.lock.Lock, lwlock.Shared)
	ended := p.ended                                         //probe:guarded
	if c.snapshot.oldest == 0 || c.snapshot.ended != ended { //probe:touch Data p
		oldest := xidOf(uint64(p.latestEnded) + 1)
		for i := range p.denseXids {
			if xid := peek(&p.denseXids[i]); xid != 0 && precedes(xid, oldest) { //probe:touch Data p
				oldest = xid
			}
		}
		c.snapshot = snapshot{ended, oldest}
	}
	if own := &c.db.backends[c.id].xmin; peek(own) == 0 {
		poke(own, c.snapshot.oldest)
	}
	if p.ended != ended {
		c.fail("ended transactions went from %d to %d during a snapshot", ended, p.ended)
	}
	//bug:CountSavedAfterRelease after $.Touch(probe.Data, unsafe.Pointer(p)); c.snapshot.ended = p.ended
	c.locks.Release(&p.lock.Lock)
}

func (c *Client[S]) readRequested() uint64 {
	log := c.db.log
	c.locks.SpinLock(&log.progressLock)
	requested := log.requested //probe:guarded
	c.locks.SpinUnlock(&log.progressLock)
	return requested
}

// awaitInserted scans the insertion locks only if nobody's scan has got as far.
//
//probe:site LogProgress
func (c *Client[S]) awaitInserted(target uint64) (safe uint64) {
	inserted := &c.db.log.inserted
	// PostgreSQL reads it by adding zero, for the barrier.
	if lock.AddsInHardware[S](lock.SelfOf[S](c.locks)) {
		safe = atomic.AddUint64(inserted, 0)
	} else {
		safe = atomics.FetchAdd[S](inserted, 0)
	}
	if safe >= target {
		return safe
	}
	safe = c.scanInserters(target)
	old := atomics.Load[S](inserted)
	for old < safe {
		//bug:AdvanceByStore before atomics.Store[S](inserted, safe); return safe
		seen := atomics.CompareExchange[S](inserted, old, safe)
		if seen == old {
			return safe
		}
		old = seen
	}
	return old
}

// publishFlush needs the write lock.
//
//probe:site LogProgress
func (c *Client[S]) publishFlush(position uint64) {
	log := c.db.log
	c.locks.SpinLock(&log.progressLock)
	log.requested = max(log.requested, position) //probe:guarded
	c.locks.SpinUnlock(&log.progressLock)
	atomics.Store[S](&log.written, position) //bug:FlushedBeforeWritten before atomics.Store[S](&log.flushed, position)
	atomics.Store[S](&log.flushed, position)
}
