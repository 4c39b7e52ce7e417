package bufstate

import (
	"errors"

	"github.com/atomstress/atomstress/lwlock"
)

// ErrAllPinned means that the clock passed as many pinned buffers as the pool
// has, without finding one to reuse. A later try may succeed.
var ErrAllPinned = errors.New("bufstate: no unpinned buffer is available")

// Read returns page's buffer, pinned and valid. On a miss it reuses a buffer
// that the clock picks, writing that out first if it is dirty. The error is
// [ErrAllPinned] or wraps the [Storage]'s, and leaves nothing pinned. It panics if
// w has 64 buffers pinned.
func (w *Worker[S]) Read(page Page) (*Buffer, error) {
	w.checkLimit()
	partition := &w.pool.partitions[w.pool.partition(page)].lock
	w.locks.Acquire(partition, lwlock.Shared)
	b := w.pool.lookup(page) //probe:touch Mapping w.pool
	valid := b != nil && w.Pin(b)
	w.locks.Release(partition)
	if valid { //probe:before $.ReadPage(b != nil)
		return b, nil
	}
	for b == nil {
		victim, state, err := w.cleanVictim()
		if err != nil {
			return nil, err
		}
		b = w.assign(victim, state, page)
	}
	if err := w.readIn(b); err != nil {
		w.Unpin(b)
		return nil, err
	}
	return b, nil
}

// cleanVictim returns a pinned buffer that was clean a moment ago, and the
// state in which the clock found it.
func (w *Worker[S]) cleanVictim() (*Buffer, State, error) {
	for {
		b, state := w.sweep()
		if b == nil {
			return nil, 0, ErrAllPinned
		}
		w.recordPin(b)
		if state&Dirty == 0 {
			return b, state, nil
		}
		// Waiting could deadlock: the holder may want a lock that our caller has.
		if !w.conditionalLock(b, ShareExclusive) {
			w.Unpin(b)
			continue
		}
		err := w.WriteOut(b)
		w.Unlock(b)
		if err != nil {
			w.Unpin(b)
			return nil, 0, err
		}
		return b, state, nil
	}
}

// assign gives victim to page and returns it. If somebody else has mapped page
// meanwhile, it returns their buffer, pinned. If the victim has come into use,
// it returns nil.
func (w *Worker[S]) assign(victim *Buffer, found State, page Page) *Buffer {
	p := w.pool
	mapped, oldPage := found&TagValid != 0, victim.page //probe:guarded
	low := p.partition(page)
	high := low
	if mapped {
		old := p.partition(oldPage)
		low, high = min(low, old), max(high, old)
	}
	w.locks.Acquire(&p.partitions[low].lock, lwlock.Exclusive)
	if high != low {
		w.locks.Acquire(&p.partitions[high].lock, lwlock.Exclusive)
	}
	b := p.lookup(page) //probe:touch Mapping p
	if b != nil {
		w.Unpin(victim)
		w.Pin(b)
	} else if w.retag(victim, page) {
		if mapped { //probe:touch Mapping p
			p.remove(victim, oldPage)
		}
		p.insert(victim)
		b = victim
	}
	if high != low {
		w.locks.Release(&p.partitions[high].lock)
	}
	w.locks.Release(&p.partitions[low].lock)
	if b == nil {
		w.Unpin(victim)
	}
	return b
}

// retag changes b's identity, unless somebody has pinned or dirtied it.
func (w *Worker[S]) retag(b *Buffer, page Page) bool {
	state := w.LockHeader(b)
	unused := state.Pins() == 1 && state&Dirty == 0
	if unused {
		b.page = page //probe:touch HeaderField &b.page
		state = TagValid | usageUnit | pinUnit
	}
	w.UnlockHeader(b, state)
	return unused
}
