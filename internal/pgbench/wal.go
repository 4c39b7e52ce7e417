package pgbench

import (
	"math/bits"
	"time"
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/lock"
	"github.com/atomstress/atomstress/lwlock"
)

// Sizes and positions in the log count 8-byte words.
const (
	updateRecord, insertRecord, pruneRecord, commitRecord = 9, 10, 7, 5
	longestTransaction                                    = updateRecord + insertRecord + pruneRecord + commitRecord
)

// logWords is the size of the ring. In PostgreSQL's 16 MB no inserter waits for space,
// and few need to ask how far the log is flushed. So this holds two transactions
// from every client, or 256 KB if that is more.
func logWords(clients int) int {
	return max(1<<15, 1<<bits.Len(uint(2*longestTransaction*clients)))
}

const (
	insertionLocks = 8
	// commitDelay and commitSiblings are the settings of the published run.
	commitDelay, commitSiblings = 2 * time.Microsecond, 5
)

// writeAheadLog is a ring that many clients copy records into at once. The word
// at position p holds p+1, so that a flush can tell whether it has been copied.
//
//probe:shared
type writeAheadLog struct {
	_         firstLine
	inserters [insertionLocks]inserter
	writeLock paddedLock

	reserved     uint64
	positionLock lwlock.Spinlock
	_            [line - 12]byte

	// flushed is written under writeLock, and in Postgres10 under progressLock too.
	flushed uint64
	// The later versions keep inserted >= written >= flushed as atomic words, and
	// only requested under progressLock.
	inserted, written, requested uint64
	progressLock                 lwlock.Spinlock
	_                            [line - 36]byte

	// The length of ring is a power of two.
	ring []uint64
}

//probe:shared
type inserter struct {
	// at is where a holder that waits for space will write. Zero means unknown.
	at   uint64
	lock lwlock.Lock
	_    [line - 8 - unsafe.Sizeof(lwlock.Lock{})]byte
}

func newLog(memory Allocator, words int) *writeAheadLog {
	log := &allocate[writeAheadLog](memory, 1)[0]
	log.ring = allocate[uint64](memory, words)
	return log
}

// insertRecord appends a record and returns the position of its end.
func (c *Client[S]) insertRecord(words uint64) uint64 {
	log := c.db.log
	slot := &log.inserters[c.inserter]
	if !c.locks.Acquire(&slot.lock, lwlock.Exclusive) {
		c.inserter = (c.inserter + 1) % insertionLocks
	}
	c.locks.SpinLock(&log.positionLock)
	start := log.reserved //probe:guarded
	end := start + words
	log.reserved = end //probe:guarded
	//bug:LockDroppedBeforeCopy after c.locks.Release(&slot.lock); c.locks.Acquire(&slot.lock, lwlock.Exclusive)
	c.locks.SpinUnlock(&log.positionLock)

	ring := log.ring
	size := uint64(len(ring))
	if end > c.flushed+size && end > c.readFlushed()+size {
		// Flushers, this client among them, must not wait for this record.
		c.locks.UpdateVar(&slot.lock, &slot.at, start)
		c.flushLog(end - size)
	}
	for at := start; at < end; at++ { //probe:touch Data log
		ring[at&(size-1)] = at + 1
	}
	c.locks.ReleaseClearVar(&slot.lock, &slot.at, 0)
	c.logged += words
	return end
}

//probe:site LogProgress
func (c *Client[S]) readFlushed() uint64 {
	log := c.db.log
	var flushed uint64
	if c.version >= Postgres18 {
		flushed = atomics.Load[S](&log.flushed)
	} else {
		c.locks.SpinLock(&log.progressLock)
		flushed = log.flushed //probe:guarded
		c.locks.SpinUnlock(&log.progressLock)
	}
	c.noteFlushed(flushed)
	return flushed
}

func (c *Client[S]) noteFlushed(flushed uint64) {
	if flushed < c.flushed {
		c.fail("the flushed position of the log fell from %d to %d", c.flushed, flushed)
	}
	c.flushed = flushed
}

// flushLog returns once the log is flushed as far as target. Whoever gets the
// write lock flushes for all, and the others only wait for it to be released.
func (c *Client[S]) flushLog(target uint64) {
	log := c.db.log
	for c.readFlushed() < target {
		wanted := target
		if c.version >= Postgres18 {
			wanted = max(target, c.readRequested())
		}
		safe := c.awaitInsertions(wanted)
		if !c.locks.AcquireOrWait(&log.writeLock.Lock, lwlock.Exclusive) {
			continue
		}
		if c.noteFlushed(log.flushed); c.flushed < target { //probe:guarded
			if c.db.config.Flush > 0 && c.othersWriting(commitSiblings) {
				lock.Sleep(commitDelay, c.db.config.Kernel)
				// The delay is there to let more records in. This cannot deadlock:
				// an inserter that needs the write lock first publishes a position,
				// and none is below safe.
				safe = c.awaitInsertions(safe)
			}
			c.writeLog(safe)
		}
		c.locks.Release(&log.writeLock.Lock)
		return
	}
}

// awaitInsertions waits until every record below target has been copied, and
// returns a position, no lower, of which the same is true.
func (c *Client[S]) awaitInsertions(target uint64) (safe uint64) {
	if c.version >= Postgres18 {
		return c.awaitInserted(target)
	}
	return c.scanInserters(target)
}

func (c *Client[S]) scanInserters(target uint64) (safe uint64) {
	log := c.db.log
	c.locks.SpinLock(&log.positionLock)
	safe = log.reserved //probe:guarded
	c.locks.SpinUnlock(&log.positionLock)
	for i := range log.inserters {
		slot := &log.inserters[i]
		at, free := uint64(0), false
		for !free && at < target {
			at, free = c.locks.WaitForVar(&slot.lock, &slot.at, at)
		}
		if !free {
			safe = min(safe, at)
		}
	}
	return safe
}

// writeLog needs the write lock. It reads what a write to disk would.
//
//probe:guarded
func (c *Client[S]) writeLog(safe uint64) {
	log := c.db.log
	ring := log.ring
	for at := c.flushed; at < safe; at++ {
		if ring[at&uint64(len(ring)-1)] != at+1 {
			c.fail("the log was flushed to %d before position %d had been copied in", safe, at)
		}
	}
	if flush := c.db.config.Flush; flush > 0 {
		lock.Sleep(flush, c.db.config.Kernel)
	}
	if c.version >= Postgres18 {
		c.publishFlush(safe)
	} else {
		c.locks.SpinLock(&log.progressLock)
		log.flushed = safe
		c.locks.SpinUnlock(&log.progressLock)
	}
	c.noteFlushed(safe)
}
