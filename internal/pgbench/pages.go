package pgbench

import (
	"github.com/atomstress/atomstress/bufstate"
	"github.com/atomstress/atomstress/lwlock"
)

// Page numbers. The root and the inner pages are as many as at scale 300. The
// leaves and the heap are fewer, to be quick to build, but still so many that
// clients rarely meet on one.
const (
	innerPages, leafPages, heapPages, historyPages = 290, 2048, 8192, 4

	rootPage     = 0
	firstInner   = rootPage + 1
	firstLeaf    = firstInner + innerPages
	firstHeap    = firstLeaf + leafPages
	firstHistory = firstHeap + heapPages
	pageCount    = firstHistory + historyPages

	accountsPerPage = 4
	accountCount    = heapPages * accountsPerPage
)

// page is one cache line that stands for 8 KB. On an index page it stays zero.
//
//probe:shared
type page struct {
	balances [accountsPerPage]int64
	// total is written after a balance, so a reader beside a writer can tell.
	total   int64
	changes uint64
	// lsn is the end of the last change's log record, and xid its transaction.
	lsn, xid uint64
}

func (p *page) balanced() bool {
	return p.balances[0]+p.balances[1]+p.balances[2]+p.balances[3] == p.total
}

type pages struct {
	pool *bufstate.Pool
	data []page
}

func newPages(memory Allocator) pages {
	p := pages{&allocate[bufstate.Pool](memory, 1)[0], allocate[page](memory, pageCount)}
	table := allocate[bufstate.Slot](memory, bufstate.TableLen(pageCount))
	p.pool.Init(allocate[bufstate.Buffer](memory, pageCount), table, pageCount, nil)
	return p
}

func (c *Client[S]) pin(number uint64) *bufstate.Buffer {
	b, err := c.buffers.Read(bufstate.Page(number))
	if err != nil {
		panic(err) // only a miss can fail, and every page is resident
	}
	return b
}

func (c *Client[S]) pageOf(b *bufstate.Buffer) *page { return &c.db.pages.data[b.Index()] }

// inspect pins a page and reads it under a shared lock. The buffer is of use to
// the caller only with keepPin.
func (c *Client[S]) inspect(number uint64, keepPin bool) *bufstate.Buffer {
	b := c.pin(number)
	if b == nil { // The compiler's own test would load from the line before a fetch-add.
		panic("pgbench: no buffer")
	}
	if c.version == Master {
		c.buffers.Lock(b, bufstate.Shared)
	} else {
		c.locks.Acquire(&b.Content, lwlock.Shared)
	}
	//probe:guarded
	if p := c.pageOf(b); !p.balanced() {
		c.fail("a reader found page %d half written, after %d changes", number, p.changes)
	}
	switch {
	case c.version != Master:
		if c.locks.Release(&b.Content); !keepPin {
			c.buffers.Unpin(b)
		}
	case keepPin:
		c.buffers.Unlock(b)
	default:
		c.buffers.UnlockAndUnpin(b)
	}
	return b
}

// findAccount descends the index and returns the account's heap page, pinned.
func (c *Client[S]) findAccount(account uint64) *bufstate.Buffer {
	c.inspect(rootPage, false)
	c.inspect(firstInner+account*innerPages/accountCount, false)
	c.inspect(firstLeaf+account*leafPages/accountCount, false)
	return c.inspect(firstHeap+account/accountsPerPage, true)
}

// prune clears away old row versions, unless somebody else has the page pinned.
func (c *Client[S]) prune(b *bufstate.Buffer) {
	if c.buffers.ConditionalLockForCleanup(b) {
		c.lookUpStatus(c.pageOf(b).xid) //probe:guarded
		c.finishChange(b, pruneRecord)
		c.prunes++
	}
}

func (c *Client[S]) updateAccount(b *bufstate.Buffer, account uint64, delta int64, xid uint32) {
	c.buffers.Lock(b, bufstate.Exclusive)
	//probe:guarded
	p := c.pageOf(b)
	p.balances[account%accountsPerPage] += delta
	p.total += delta
	p.xid = uint64(xid)
	c.finishChange(b, updateRecord)
}

func (c *Client[S]) insertHistory(delta int64) {
	b := c.pin(firstHistory + uint64(c.id%historyPages))
	c.buffers.Lock(b, bufstate.Exclusive)
	//probe:guarded
	p := c.pageOf(b)
	p.balances[0] += delta
	p.total += delta
	c.finishChange(b, insertRecord)
	c.buffers.Unpin(b)
}

// finishChange logs a change to b's page and releases its content lock.
func (c *Client[S]) finishChange(b *bufstate.Buffer, recordWords uint64) {
	//probe:guarded
	p := c.pageOf(b)
	c.buffers.MarkDirty(b)
	p.lsn = c.insertRecord(recordWords)
	p.changes++
	c.buffers.Unlock(b)
}
