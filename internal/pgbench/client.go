package pgbench

import (
	"math/rand/v2"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/bufstate"
	"github.com/atomstress/atomstress/internal/workload"
	"github.com/atomstress/atomstress/lwlock"
)

// Client is one backend's private state. It must not be copied.
type Client[S atomics.Strategy] struct {
	db      *Database[S]
	id      int
	locks   *lwlock.Worker[S]
	buffers bufstate.Worker[S]
	random  rand.PCG
	pace    pace
	version Version
	// snapshot is the last one taken, from Postgres18 on.
	snapshot snapshot

	// inserter is the insertion lock to try next.
	inserter int
	// flushed is the latest flushed position that this client has seen.
	flushed uint64

	tally
	// fault is the first wrong thing that this client saw.
	fault fault
}

// fault is a message not yet formatted. A client's memory may hide from the
// garbage collector, so it cannot keep an error.
type fault struct {
	format        string
	first, second uint64
}

// tally is what a client did, kept apart from the shared state that must agree.
type tally struct {
	transactions, commits, prunes, logged uint64
	deposited                             int64
}

// Init connects a zero Client as number id. It takes its locks through locks.
func (c *Client[S]) Init(db *Database[S], id int, locks *lwlock.Worker[S]) {
	c.db, c.id, c.locks, c.inserter = db, id, locks, id%insertionLocks
	c.version = db.config.Version
	c.buffers.Init(db.pages.pool, locks)
	c.random.Seed(db.config.Seed, uint64(id))
	statements := writeStatements
	if db.config.SelectOnly {
		statements = 1
	}
	c.pace.init(db.config.Think, statements, c.random.Uint64())
	db.backends[id].locks, db.clients[id] = locks, c //probe:guarded
}

// Run performs n transactions.
func (c *Client[S]) Run(n int) {
	for range n {
		if c.db.config.SelectOnly {
			c.selectOnly()
		} else {
			c.skipSomeUpdates()
		}
		c.transactions++
	}
}

// fastPathCycles is how often a transaction takes its own fast-path lock at its
// start, and again at its end: for its virtual id, a table and an index.
const fastPathCycles = 3

func (c *Client[S]) selectOnly() {
	c.cycleFastPath(fastPathCycles)
	c.selectAccount(c.random.Uint64() % accountCount)
	c.cycleFastPath(fastPathCycles)
}

// writeStatements counts BEGIN, UPDATE, SELECT, INSERT and END.
const writeStatements = 5

func (c *Client[S]) skipSomeUpdates() {
	account, delta := c.random.Uint64()%accountCount, int64(c.random.Uint64()%10_001)-5000

	workload.Work(c.pace.next() + c.pace.next())
	c.cycleFastPath(2 * fastPathCycles)

	c.beginStatement()
	row := c.findAccount(account)
	// On a fixed schedule, so that a slice's length does not change the mix.
	if c.transactions%2 == 1 {
		c.prune(row)
	}
	xid := c.assignXid()
	c.updateAccount(row, account, delta, xid)
	c.buffers.Unpin(row)
	c.endStatement()

	c.selectAccount(account)

	c.beginStatement()
	c.insertHistory(delta)
	c.endStatement()

	workload.Work(c.pace.next() + c.pace.next())
	c.flushLog(c.insertRecord(commitRecord))
	c.recordCommit(xid)
	c.endTransaction()
	c.unlockXid(xid)
	c.cycleFastPath(2 * fastPathCycles)
	c.commits++
	c.deposited += delta
}

func (c *Client[S]) selectAccount(account uint64) {
	c.beginStatement()
	c.buffers.Unpin(c.findAccount(account))
	c.endStatement()
}

// beginStatement takes one snapshot to plan with and another to execute with.
func (c *Client[S]) beginStatement() {
	c.takeSnapshot()
	workload.Work(c.pace.next())
	c.takeSnapshot()
}

func (c *Client[S]) endStatement() {
	workload.Work(c.pace.next())
	c.dropSnapshot()
}

func (c *Client[S]) cycleFastPath(times int) {
	lock := &c.db.backends[c.id].fastPath
	for range times {
		c.locks.Acquire(lock, lwlock.Exclusive)
		c.locks.Release(lock)
	}
}

// fail notes a violation. The client carries on, so that it strands nobody.
func (c *Client[S]) fail(format string, first, second uint64) {
	if c.fault.format == "" {
		c.fault = fault{format, first, second}
	}
}
