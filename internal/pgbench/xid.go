package pgbench

import (
	"unsafe"

	"github.com/atomstress/atomstress/lwlock"
)

const (
	lockPartitions = 16
	// statusCount is the transactions that one page of the commit log covers.
	statusCount = 1 << 15
)

// xidState hands out transaction ids and records their commits.
//
//probe:shared
type xidState struct {
	_                     firstLine
	generator, statusLock paddedLock
	partitions            [lockPartitions]lockPartition
	// assigned is guarded by generator.
	assigned uint64
	_        [line - 8]byte
	// statuses is guarded by statusLock.
	statuses commitLog
}

// xidOf returns the id of the nth transaction. Ids wrap round, as PostgreSQL's
// do, and their top bit keeps them from being zero, which is no transaction.
func xidOf(n uint64) uint32 { return uint32(n) | 1<<31 }

// precedes compares ids that are less than half a lap apart.
func precedes(a, b uint32) bool { return int32((a-b)<<1) < 0 }

// commitLog holds two bits for each id. A commit flips the low one, so that the
// page can be reused without clearing it. Nothing aborts, so the other stays zero.
type commitLog [statusCount / 4]byte

func (l *commitLog) flip(xid uint32) { l[xid%statusCount/4] ^= 1 << (xid % 4 * 2) }

func (l *commitLog) status(xid uint32) byte { return l[xid%statusCount/4] >> (xid % 4 * 2) & 3 }

// lockPartition is a part of the lock manager's table. A writer locks its own
// id there for as long as it runs.
//
//probe:shared
type lockPartition struct {
	lock              paddedLock
	granted, released uint64
	_                 [line - 2*unsafe.Sizeof(uint64(0))]byte
}

func (x *xidState) partition(xid uint32) *lockPartition {
	return &x.partitions[xid*0x9E3779B1>>16%lockPartitions]
}

func (c *Client[S]) assignXid() uint32 {
	x := c.db.xids
	c.locks.Acquire(&x.generator.Lock, lwlock.Exclusive)
	//probe:guarded
	x.assigned++
	xid := xidOf(x.assigned)
	poke(c.db.procs.xid(c.id), xid) //probe:touch Data c.db.procs
	c.locks.Release(&x.generator.Lock)

	partition := x.partition(xid)
	c.locks.Acquire(&partition.lock.Lock, lwlock.Exclusive)
	partition.granted++
	c.locks.Release(&partition.lock.Lock)
	return xid
}

func (c *Client[S]) unlockXid(xid uint32) {
	partition := c.db.xids.partition(xid)
	c.locks.Acquire(&partition.lock.Lock, lwlock.Exclusive)
	partition.released++ //probe:guarded
	c.locks.Release(&partition.lock.Lock)
}

func (c *Client[S]) recordCommit(xid uint32) {
	x := c.db.xids
	c.locks.Acquire(&x.statusLock.Lock, lwlock.Exclusive)
	x.statuses.flip(xid) //probe:guarded
	c.locks.Release(&x.statusLock.Lock)
}

func (c *Client[S]) lookUpStatus(xid uint64) {
	x := c.db.xids
	c.locks.Acquire(&x.statusLock.Lock, lwlock.Shared)
	if status := x.statuses.status(uint32(xid)); status > 1 { //probe:guarded
		c.fail("transaction %d has the impossible status %d", xid, uint64(status))
	}
	c.locks.Release(&x.statusLock.Lock)
}
