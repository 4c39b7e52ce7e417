package pgbench

import (
	"sync/atomic"
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/lwlock"
)

// procArray says which transactions are running.
//
//probe:shared
type procArray struct {
	_    firstLine
	lock paddedLock
	// group heads a stack of clients that wait to end their transactions.
	// A link is a client's number plus one.
	group uint32
	_     [line - 4]byte
	// ended and latestEnded are guarded by lock.
	ended       uint64
	latestEnded uint32
	_           [line - 12]byte
	entries     []procEntry
	// denseXids takes the place of entries from Postgres18 on.
	denseXids []uint32
}

func (p *procArray) xid(client int) *uint32 {
	if p.denseXids != nil {
		return &p.denseXids[client]
	}
	return &p.entries[client].xid
}

// procEntry is PostgreSQL's PGXACT. Five share a cache line, and each statement
// writes its own while every snapshot reads them all. Zero is no transaction.
//
//probe:shared
type procEntry struct{ xid, xmin, _ uint32 }

// backend is the part of PostgreSQL's PGPROC that the model needs.
//
//probe:shared
type backend[S atomics.Strategy] struct {
	fastPath           lwlock.Lock
	locks              *lwlock.Worker[S]
	groupNext, inGroup uint32
	// xmin is here from Postgres18 on, where no snapshot reads it.
	xmin uint32
	_    [line - unsafe.Sizeof(lwlock.Lock{}) - unsafe.Sizeof(uintptr(0)) - 12]byte
}

func newProcArray(memory Allocator, clients int) *procArray {
	p := &allocate[procArray](memory, 1)[0]
	p.entries, p.latestEnded = allocate[procEntry](memory, clients), xidOf(0)
	return p
}

// peek and poke are the ordinary load and store with which PostgreSQL shares a
// word without a lock. Those of sync/atomic would add barriers, the load's on
// arm64. A portable build, which times nothing, keeps them for the race detector.
//
//probe:guarded
func peek(word *uint32) uint32 {
	if atomics.Assembly {
		return *word
	}
	return atomic.LoadUint32(word)
}

//probe:guarded
func poke(word *uint32, value uint32) {
	if atomics.Assembly {
		*word = value
	} else {
		atomic.StoreUint32(word, value)
	}
}

// publish is a store that follows all earlier accesses.
//
//probe:guarded
func publish(word *uint32, value uint32) { atomics.Store[atomics.Tuned](word, value) }

// takeSnapshot holds the lock for longer the more clients there are.
func (c *Client[S]) takeSnapshot() {
	if c.version >= Postgres18 {
		c.reuseOrTakeSnapshot()
		return
	}
	p := c.db.procs
	c.locks.Acquire(&p.lock.Lock, lwlock.Shared)
	ended, oldest := p.ended, xidOf(uint64(p.latestEnded)+1) //probe:guarded
	for i := range p.entries {                               //probe:touch Data p
		if xid := peek(&p.entries[i].xid); xid != 0 && precedes(xid, oldest) {
			oldest = xid
		}
	}
	if own := &p.entries[c.id].xmin; peek(own) == 0 {
		poke(own, oldest)
	}
	if p.ended != ended {
		c.fail("ended transactions went from %d to %d during a snapshot", ended, p.ended)
	}
	c.locks.Release(&p.lock.Lock)
}

//probe:guarded
func (c *Client[S]) dropSnapshot() {
	if c.version >= Postgres18 {
		poke(&c.db.backends[c.id].xmin, 0)
	} else {
		poke(&c.db.procs.entries[c.id].xmin, 0)
	}
}

// othersWriting reports whether at least n other clients have a transaction id.
//
//probe:guarded
func (c *Client[S]) othersWriting(n int) bool {
	p := c.db.procs
	for i := 0; i < len(p.entries) && n > 0; i++ {
		if i != c.id && peek(p.xid(i)) != 0 {
			n--
		}
	}
	return n == 0
}

// end needs the lock exclusively.
func (p *procArray) end(client int) {
	xid := p.xid(client)
	if own := peek(xid); precedes(p.latestEnded, own) {
		p.latestEnded = own
	}
	p.ended++
	poke(xid, 0)
}

// endTransaction clears the client's id. If the lock is busy it joins a group,
// whose first member takes the lock once for all of them.
//
//probe:site GroupPush
func (c *Client[S]) endTransaction() {
	p := c.db.procs
	if c.locks.ConditionalAcquire(&p.lock.Lock, lwlock.Exclusive) {
		p.end(c.id) //probe:touch Data p
		c.locks.Release(&p.lock.Lock)
		return
	}
	own := &c.db.backends[c.id]
	publish(&own.inGroup, 1) //probe:guarded
	if c.replaceGroupHead(uint32(c.id+1), &own.groupNext) == 0 {
		c.leadGroup()
		return
	}
	surplus := 0
	for c.locks.Park(); atomic.LoadUint32(&own.inGroup) != 0; c.locks.Park() {
		surplus++
	}
	for range surplus {
		c.locks.Unpark(c.locks)
	}
}

// replaceGroupHead returns the old head, which it first stores in *link.
//
//probe:site GroupPush
func (c *Client[S]) replaceGroupHead(head uint32, link *uint32) uint32 {
	group := &c.db.procs.group
	for old := atomic.LoadUint32(group); ; {
		*link = old //probe:guarded
		seen := atomics.CompareExchange[S](group, old, head)
		if seen == old {
			return old
		}
		old = seen
	}
}

func (c *Client[S]) leadGroup() {
	p, backends := c.db.procs, c.db.backends
	c.locks.Acquire(&p.lock.Lock, lwlock.Exclusive)
	var first uint32
	c.replaceGroupHead(0, &first)
	//probe:guarded
	for link := first; link != 0; link = backends[link-1].groupNext {
		//bug:GroupEndsUncounted after p.ended--
		p.end(int(link - 1)) //probe:touch Data p
	}
	c.locks.Release(&p.lock.Lock)

	for link := first; link != 0; {
		member := &backends[link-1]
		// The member may join another group as soon as it is let go.
		link = member.groupNext
		publish(&member.inGroup, 0) //probe:touch Data member
		if member.locks != c.locks {
			c.locks.Unpark(member.locks)
		}
	}
}
