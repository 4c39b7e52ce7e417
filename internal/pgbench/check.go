package pgbench

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	"github.com/atomstress/atomstress/bufstate"
	"github.com/atomstress/atomstress/lwlock"
)

// Check judges the database at rest, after that many transactions.
//
//probe:exempt
func (db *Database[S]) Check(transactions uint64) error {
	var sum tally
	for id, c := range db.clients {
		if f := c.fault; f.format != "" {
			return fmt.Errorf("client %d: "+f.format, id, f.first, f.second)
		}
		if locks, pins := c.locks.Holding(), c.buffers.Pinned(); locks+pins != 0 {
			return fmt.Errorf("client %d still has %d locks and %d pins", id, locks, pins)
		}
		if xmin := db.backends[id].xmin; xmin != 0 {
			return fmt.Errorf("client %d still shows snapshot %d", id, xmin)
		}
		sum.transactions += c.transactions
		sum.commits += c.commits
		sum.prunes += c.prunes
		sum.logged += c.logged
		sum.deposited += c.deposited
	}
	for name, l := range db.namedLocks() {
		if err := l.Check(); err != nil {
			return fmt.Errorf("%v: %w", name, err)
		}
	}
	return cmp.Or(
		agree("transactions run", sum.transactions, transactions),
		db.pages.check(sum),
		db.xids.check(sum.commits),
		db.procs.check(sum.commits),
		agree("log words reserved", db.log.reserved, sum.logged),
		// Every transaction ends by flushing its last record.
		agree("log words flushed", db.log.flushed, sum.logged),
	)
}

func agree[T int64 | uint64 | uint32](what string, got, want T) error {
	if got != want {
		return fmt.Errorf("%s: %d, but should be %d", what, got, want)
	}
	return nil
}

func (p pages) check(sum tally) error {
	if err := p.pool.Check(); err != nil {
		return err
	}
	var accounts, history page
	buffers := p.pool.Buffers()
	for i := range p.data {
		data, table := &p.data[i], &accounts
		if i >= firstHistory {
			table = &history
		}
		if !data.balanced() {
			return fmt.Errorf("the balances of page %d do not add up to its total", i)
		}
		if dirty := buffers[i].State()&bufstate.Dirty != 0; dirty != (data.changes > 0) {
			return fmt.Errorf("the dirty flag is wrong after %d changes: %v", data.changes, &buffers[i])
		}
		if data.lsn > sum.logged {
			return fmt.Errorf("page %d is ahead of the log, at %d", i, data.lsn)
		}
		table.total += data.total
		table.changes += data.changes
	}
	return cmp.Or(
		agree("sum of the accounts", accounts.total, sum.deposited),
		agree("sum of the history", history.total, sum.deposited),
		agree("changes to accounts", accounts.changes, sum.commits+sum.prunes),
		agree("history rows", history.changes, sum.commits),
	)
}

func (x *xidState) check(commits uint64) error {
	var granted, released uint64
	for i := range x.partitions {
		granted += x.partitions[i].granted
		released += x.partitions[i].released
	}
	// Two laps of commits flip every bit back.
	var want commitLog
	for xid := range uint32(commits % (2 * statusCount)) {
		want.flip(xid + 1)
	}
	if x.statuses != want {
		return fmt.Errorf("the commit log does not show exactly transactions 1 to %d", commits)
	}
	return cmp.Or(
		agree("transaction ids assigned", x.assigned, commits),
		agree("transaction locks granted", granted, commits),
		agree("transaction locks released", released, commits),
	)
}

func (p *procArray) check(commits uint64) error {
	for id, entry := range p.entries {
		if entry.xid = *p.xid(id); entry != (procEntry{}) {
			return fmt.Errorf("client %d still shows transaction %d and snapshot %d", id, entry.xid, entry.xmin)
		}
	}
	return cmp.Or(
		agree("head of the group that waits to end", p.group, 0),
		agree("transactions ended", p.ended, commits),
		agree("latest transaction ended", p.latestEnded, xidOf(commits)),
	)
}

// lockName puts off formatting until a lock needs reporting.
type lockName struct {
	kind string
	// number is -1 for a lock that is the only one of its kind.
	number int
}

func (n lockName) String() string {
	if n.number < 0 {
		return n.kind
	}
	return fmt.Sprintf("%s %d", n.kind, n.number)
}

// namedLocks yields every lock outside the buffer pool.
func (db *Database[S]) namedLocks() iter.Seq2[lockName, *lwlock.Lock] {
	return func(yield func(lockName, *lwlock.Lock) bool) {
		more := true
		emit := func(kind string, number int, lock *lwlock.Lock) {
			more = more && yield(lockName{kind, number}, lock)
		}
		emit("ProcArrayLock", -1, &db.procs.lock.Lock)
		emit("XidGenLock", -1, &db.xids.generator.Lock)
		emit("CLogControlLock", -1, &db.xids.statusLock.Lock)
		emit("WALWriteLock", -1, &db.log.writeLock.Lock)
		for i := range db.log.inserters {
			emit("WALInsert", i, &db.log.inserters[i].lock)
		}
		for i := range db.xids.partitions {
			emit("LockManager", i, &db.xids.partitions[i].lock.Lock)
		}
		for i := range db.backends {
			emit("fast path", i, &db.backends[i].fastPath)
		}
	}
}

// String describes whatever is in use, for the report of a hang. It takes no
// lock, so while clients run it may show a state that never was.
//
//probe:exempt
func (db *Database[S]) String() string {
	var text strings.Builder
	for name, l := range db.namedLocks() {
		if l.Check() != nil {
			fmt.Fprintf(&text, "%v: %v\n", name, l)
		}
	}
	var group []int
	for id := range db.backends {
		if peek(&db.backends[id].inGroup) != 0 {
			group = append(group, id)
		}
	}
	fmt.Fprintf(&text, "waiting to end their transactions as a group: %v\n", group)
	fmt.Fprintf(&text, "log: reserved to %d, flushed to %d\n%v", db.log.reserved, db.log.flushed, db.pages.pool)
	return text.String()
}
