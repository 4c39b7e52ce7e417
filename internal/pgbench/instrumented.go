// Code generated from package pgbench by go generate ./internal/lock/twin; DO NOT EDIT.

package pgbench

import (
	"cmp"
	"fmt"
	"github.com/atomstress/atomstress/bufstate"
	"github.com/atomstress/atomstress/internal/lock"
	"github.com/atomstress/atomstress/internal/lock/instrumented"
	"github.com/atomstress/atomstress/internal/lock/probe"
	"github.com/atomstress/atomstress/internal/workload"
	"github.com/atomstress/atomstress/lwlock"
	"iter"
	"math/rand/v2"
	"strings"
	"unsafe"
)

func (db *DatabaseInstrumented) Check(transactions uint64) error {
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
	for name, lock := range db.namedLocks() {
		if err := lock.Check(); err != nil {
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

func (db *DatabaseInstrumented) namedLocks() iter.Seq2[lockName, *lwlock.Lock] {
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

func (db *DatabaseInstrumented) String() string {
	var text strings.Builder
	for name, lock := range db.namedLocks() {
		if lock.Check() != nil {
			fmt.Fprintf(&text, "%v: %v\n", name, lock)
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

type ClientInstrumented struct {
	db      *DatabaseInstrumented
	id      int
	locks   *instrumented.LockWorker
	buffers instrumented.BufferWorker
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

func (c *ClientInstrumented) Init(db *DatabaseInstrumented, id int, locks *instrumented.LockWorker) {
	c.db, c.id, c.locks, c.inserter = db, id, locks, id%insertionLocks
	c.version = db.config.Version
	c.buffers.Init(db.pages.pool, locks)
	c.random.Seed(db.config.Seed, uint64(id))
	statements := writeStatements
	if db.config.SelectOnly {
		statements = 1
	}
	c.pace.init(db.config.Think, statements, c.random.Uint64())
	db.backends[id].locks, db.clients[id] = locks, c
}

func (c *ClientInstrumented) Run(n int) {
	for range n {
		if c.db.config.SelectOnly {
			c.selectOnly()
		} else {
			c.skipSomeUpdates()
		}
		c.transactions++
	}
}

func (c *ClientInstrumented) selectOnly() {
	c.cycleFastPath(fastPathCycles)
	c.selectAccount(c.random.Uint64() % accountCount)
	c.cycleFastPath(fastPathCycles)
}

func (c *ClientInstrumented) skipSomeUpdates() {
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

func (c *ClientInstrumented) selectAccount(account uint64) {
	c.beginStatement()
	c.buffers.Unpin(c.findAccount(account))
	c.endStatement()
}

func (c *ClientInstrumented) beginStatement() {
	c.takeSnapshot()
	workload.Work(c.pace.next())
	c.takeSnapshot()
}

func (c *ClientInstrumented) endStatement() {
	workload.Work(c.pace.next())
	c.dropSnapshot()
}

func (c *ClientInstrumented) cycleFastPath(times int) {
	lock := &c.db.backends[c.id].fastPath
	for range times {
		c.locks.Acquire(lock, lwlock.Exclusive)
		c.locks.Release(lock)
	}
}

func (c *ClientInstrumented) fail(format string, first, second uint64) {
	if c.fault.format == "" {
		c.fault = fault{format, first, second}
	}
}

type DatabaseInstrumented struct {
	config   Config
	pages    pages
	log      *writeAheadLog
	procs    *procArray
	xids     *xidState
	backends []backendInstrumented
	clients  []*ClientInstrumented
}

func NewInstrumented(config Config, memory Allocator) *DatabaseInstrumented {
	db := &allocate[DatabaseInstrumented](memory, 1)[0]
	*db = DatabaseInstrumented{
		config:   config,
		pages:    newPages(memory),
		log:      newLog(memory, logWords),
		procs:    newProcArray(memory, config.Clients),
		xids:     &allocate[xidState](memory, 1)[0],
		backends: allocate[backendInstrumented](memory, config.Clients),
		clients:  allocate[*ClientInstrumented](memory, config.Clients),
	}
	if config.Version >= Postgres18 {
		db.procs.denseXids = allocate[uint32](memory, config.Clients)
	}
	if config.Version == Master {
		db.pages.pool.Combine()
	}
	return db
}

func (db *DatabaseInstrumented) LockNames() []probe.Name {
	return []probe.Name{
		probe.Each("fast path", db.backends),
		probe.One("BufferMapping", db.pages.pool),
		probe.Each("buffer content", db.pages.pool.Buffers()),
		probe.One("ProcArrayLock", &db.procs.lock),
		probe.One("ProcArray group", &db.procs.group),
		probe.One("XidGenLock", &db.xids.generator),
		probe.One("CLogControlLock", &db.xids.statusLock),
		probe.One("LockManager", &db.xids.partitions),
		probe.One("WALInsert", &db.log.inserters),
		probe.One("WALWriteLock", &db.log.writeLock),
		probe.One("WAL position spinlock", &db.log.positionLock),
		probe.One("WAL progress spinlock", &db.log.progressLock),
		probe.One("WAL inserted position", &db.log.inserted),
	}
}

func (c *ClientInstrumented) pin(number uint64) *bufstate.Buffer {
	b, err := c.buffers.Read(bufstate.Page(number))
	if err != nil {
		panic(err) // only a miss can fail, and every page is resident
	}
	return b
}

func (c *ClientInstrumented) pageOf(b *bufstate.Buffer) *page { return &c.db.pages.data[b.Index()] }

func (c *ClientInstrumented) inspect(number uint64, keepPin bool) *bufstate.Buffer {
	b := c.pin(number)
	if b == nil { // The compiler's own test would load from the line before a fetch-add.
		panic("pgbench: no buffer")
	}
	if c.version == Master {
		c.buffers.Lock(b, bufstate.Shared)
	} else {
		c.locks.Acquire(&b.Content, lwlock.Shared)
	}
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

func (c *ClientInstrumented) findAccount(account uint64) *bufstate.Buffer {
	c.inspect(rootPage, false)
	c.inspect(firstInner+account*innerPages/accountCount, false)
	c.inspect(firstLeaf+account*leafPages/accountCount, false)
	return c.inspect(firstHeap+account/accountsPerPage, true)
}

func (c *ClientInstrumented) prune(b *bufstate.Buffer) {
	if c.buffers.ConditionalLockForCleanup(b) {
		c.lookUpStatus(c.pageOf(b).xid)
		c.finishChange(b, pruneRecord)
		c.prunes++
	}
}

func (c *ClientInstrumented) updateAccount(b *bufstate.Buffer, account uint64, delta int64, xid uint32) {
	c.buffers.Lock(b, bufstate.Exclusive)
	p := c.pageOf(b)
	p.balances[account%accountsPerPage] += delta
	p.total += delta
	p.xid = uint64(xid)
	c.finishChange(b, updateRecord)
}

func (c *ClientInstrumented) insertHistory(delta int64) {
	b := c.pin(firstHistory + uint64(c.id%historyPages))
	c.buffers.Lock(b, bufstate.Exclusive)
	p := c.pageOf(b)
	p.balances[0] += delta
	p.total += delta
	c.finishChange(b, insertRecord)
	c.buffers.Unpin(b)
}

func (c *ClientInstrumented) finishChange(b *bufstate.Buffer, recordWords uint64) {
	p := c.pageOf(b)
	c.buffers.MarkDirty(b)
	p.lsn = c.insertRecord(recordWords)
	p.changes++
	c.buffers.Unlock(b)
}

func (c *ClientInstrumented) reuseOrTakeSnapshot() {
	if c.locks.Probe.Mutation == probe.CountSavedAfterRelease {
		p := c.db.procs
		c.locks.Acquire(&p.lock.Lock, lwlock.Shared)
		ended := p.ended
		c.locks.Probe.Touch(probe.Data, unsafe.Pointer(p))
		if c.snapshot.oldest == 0 || c.snapshot.ended != ended {
			oldest := xidOf(uint64(p.latestEnded) + 1)
			for i := range p.denseXids {
				c.locks.Probe.Touch(probe.Data, unsafe.Pointer(p))
				if xid := peek(&p.denseXids[i]); xid != 0 && precedes(xid, oldest) {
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
		c.locks.Release(&p.lock.Lock)
		c.locks.Probe.Touch(probe.Data, unsafe.Pointer(p))
		c.snapshot.ended = p.ended
		return
	}
	p := c.db.procs
	c.locks.Acquire(&p.lock.Lock, lwlock.Shared)
	ended := p.ended
	c.locks.Probe.Touch(probe.Data, unsafe.Pointer(p))
	if c.snapshot.oldest == 0 || c.snapshot.ended != ended {
		oldest := xidOf(uint64(p.latestEnded) + 1)
		for i := range p.denseXids {
			c.locks.Probe.Touch(probe.Data, unsafe.Pointer(p))
			if xid := peek(&p.denseXids[i]); xid != 0 && precedes(xid, oldest) {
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
	c.locks.Release(&p.lock.Lock)
}

func (c *ClientInstrumented) readRequested() uint64 {
	log := c.db.log
	c.locks.SpinLock(&log.progressLock)
	requested := log.requested
	c.locks.SpinUnlock(&log.progressLock)
	return requested
}

func (c *ClientInstrumented) awaitInserted(target uint64) (safe uint64) {
	if c.locks.Probe.Mutation == probe.AdvanceByStore {
		inserted := &c.db.log.inserted
		// PostgreSQL reads it by adding zero, for the barrier.
		if instrumented.AddsInHardware(instrumented.Of(c.locks)) {
			safe = c.locks.Probe.Add64(probe.LogProgress, inserted, 0)
		} else {
			safe = c.locks.Probe.Modify64(probe.LogProgress, probe.Add, probe.Whole, inserted, 0)
		}
		if safe >= target {
			return safe
		}
		safe = c.scanInserters(target)
		old := c.locks.Probe.Load64(probe.LogProgress, inserted)
		for old < safe {
			seen := old
			c.locks.Probe.Store64(probe.LogProgress, inserted, safe)
			if seen == old {
				return safe
			}
			old = seen
		}
		return old
	}
	inserted := &c.db.log.inserted
	// PostgreSQL reads it by adding zero, for the barrier.
	if instrumented.AddsInHardware(instrumented.Of(c.locks)) {
		safe = c.locks.Probe.Add64(probe.LogProgress, inserted, 0)
	} else {
		safe = c.locks.Probe.Modify64(probe.LogProgress, probe.Add, probe.Whole, inserted, 0)
	}
	if safe >= target {
		return safe
	}
	safe = c.scanInserters(target)
	old := c.locks.Probe.Load64(probe.LogProgress, inserted)
	for old < safe {
		seen := c.locks.Probe.CAS64(probe.LogProgress, inserted, old, safe)
		if seen == old {
			return safe
		}
		old = seen
	}
	return old
}

func (c *ClientInstrumented) publishFlush(position uint64) {
	if c.locks.Probe.Mutation == probe.FlushedBeforeWritten {
		log := c.db.log
		c.locks.SpinLock(&log.progressLock)
		log.requested = max(log.requested, position)
		c.locks.SpinUnlock(&log.progressLock)
		c.locks.Probe.Store64(probe.LogProgress, &log.flushed, position)
		c.locks.Probe.Store64(probe.LogProgress, &log.written, position)
		c.locks.Probe.Store64(probe.LogProgress, &log.flushed, position)
		return
	}
	log := c.db.log
	c.locks.SpinLock(&log.progressLock)
	log.requested = max(log.requested, position)
	c.locks.SpinUnlock(&log.progressLock)
	c.locks.Probe.Store64(probe.LogProgress, &log.written, position)
	c.locks.Probe.Store64(probe.LogProgress, &log.flushed, position)
}

type backendInstrumented struct {
	fastPath           lwlock.Lock
	locks              *instrumented.LockWorker
	groupNext, inGroup uint32
	// xmin is here from Postgres18 on, where no snapshot reads it.
	xmin uint32
	_    [line - unsafe.Sizeof(lwlock.Lock{}) - unsafe.Sizeof(uintptr(0)) - 12]byte
}

func (c *ClientInstrumented) takeSnapshot() {
	if c.version >= Postgres18 {
		c.reuseOrTakeSnapshot()
		return
	}
	p := c.db.procs
	c.locks.Acquire(&p.lock.Lock, lwlock.Shared)
	ended, oldest := p.ended, xidOf(uint64(p.latestEnded)+1)
	c.locks.Probe.Touch(probe.Data, unsafe.Pointer(p))
	for i := range p.entries {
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

func (c *ClientInstrumented) dropSnapshot() {
	if c.version >= Postgres18 {
		poke(&c.db.backends[c.id].xmin, 0)
	} else {
		poke(&c.db.procs.entries[c.id].xmin, 0)
	}
}

func (c *ClientInstrumented) othersWriting(n int) bool {
	p := c.db.procs
	for i := 0; i < len(p.entries) && n > 0; i++ {
		if i != c.id && peek(p.xid(i)) != 0 {
			n--
		}
	}
	return n == 0
}

func (c *ClientInstrumented) endTransaction() {
	p := c.db.procs
	if c.locks.ConditionalAcquire(&p.lock.Lock, lwlock.Exclusive) {
		c.locks.Probe.Touch(probe.Data, unsafe.Pointer(p))
		p.end(c.id)
		c.locks.Release(&p.lock.Lock)
		return
	}
	own := &c.db.backends[c.id]
	publish(&own.inGroup, 1)
	if c.replaceGroupHead(uint32(c.id+1), &own.groupNext) == 0 {
		c.leadGroup()
		return
	}
	surplus := 0
	for c.locks.Park(); c.locks.Probe.Load(probe.GroupPush, &own.inGroup) != 0; c.locks.Park() {
		surplus++
	}
	for range surplus {
		c.locks.Unpark(c.locks)
	}
}

func (c *ClientInstrumented) replaceGroupHead(head uint32, link *uint32) uint32 {
	group := &c.db.procs.group
	for old := c.locks.Probe.Load(probe.GroupPush, group); ; {
		*link = old
		seen := c.locks.Probe.CAS(probe.GroupPush, group, old, head)
		if seen == old {
			return old
		}
		old = seen
	}
}

func (c *ClientInstrumented) leadGroup() {
	if c.locks.Probe.Mutation == probe.GroupEndsUncounted {
		p, backends := c.db.procs, c.db.backends
		c.locks.Acquire(&p.lock.Lock, lwlock.Exclusive)
		var first uint32
		c.replaceGroupHead(0, &first)
		for link := first; link != 0; link = backends[link-1].groupNext {
			c.locks.Probe.Touch(probe.Data, unsafe.Pointer(p))
			p.end(int(link - 1))
			p.ended--
		}
		c.locks.Release(&p.lock.Lock)

		for link := first; link != 0; {
			member := &backends[link-1]
			// The member may join another group as soon as it is let go.
			link = member.groupNext
			c.locks.Probe.Touch(probe.Data, unsafe.Pointer(member))
			publish(&member.inGroup, 0)
			if member.locks != c.locks {
				c.locks.Unpark(member.locks)
			}
		}
		return
	}
	p, backends := c.db.procs, c.db.backends
	c.locks.Acquire(&p.lock.Lock, lwlock.Exclusive)
	var first uint32
	c.replaceGroupHead(0, &first)
	for link := first; link != 0; link = backends[link-1].groupNext {
		c.locks.Probe.Touch(probe.Data, unsafe.Pointer(p))
		p.end(int(link - 1))
	}
	c.locks.Release(&p.lock.Lock)

	for link := first; link != 0; {
		member := &backends[link-1]
		// The member may join another group as soon as it is let go.
		link = member.groupNext
		c.locks.Probe.Touch(probe.Data, unsafe.Pointer(member))
		publish(&member.inGroup, 0)
		if member.locks != c.locks {
			c.locks.Unpark(member.locks)
		}
	}
}

func (c *ClientInstrumented) insertRecord(words uint64) uint64 {
	if c.locks.Probe.Mutation == probe.LockDroppedBeforeCopy {
		log := c.db.log
		slot := &log.inserters[c.inserter]
		if !c.locks.Acquire(&slot.lock, lwlock.Exclusive) {
			c.inserter = (c.inserter + 1) % insertionLocks
		}
		c.locks.SpinLock(&log.positionLock)
		start := log.reserved
		end := start + words
		log.reserved = end
		c.locks.SpinUnlock(&log.positionLock)
		c.locks.Release(&slot.lock)
		c.locks.Acquire(&slot.lock, lwlock.Exclusive)

		ring := log.ring
		size := uint64(len(ring))
		if end > c.flushed+size && end > c.readFlushed()+size {
			// Flushers, this client among them, must not wait for this record.
			c.locks.UpdateVar(&slot.lock, &slot.at, start)
			c.flushLog(end - size)
		}
		c.locks.Probe.Touch(probe.Data, unsafe.Pointer(log))
		for at := start; at < end; at++ {
			ring[at&(size-1)] = at + 1
		}
		c.locks.ReleaseClearVar(&slot.lock, &slot.at, 0)
		c.logged += words
		return end
	}
	log := c.db.log
	slot := &log.inserters[c.inserter]
	if !c.locks.Acquire(&slot.lock, lwlock.Exclusive) {
		c.inserter = (c.inserter + 1) % insertionLocks
	}
	c.locks.SpinLock(&log.positionLock)
	start := log.reserved
	end := start + words
	log.reserved = end
	c.locks.SpinUnlock(&log.positionLock)

	ring := log.ring
	size := uint64(len(ring))
	if end > c.flushed+size && end > c.readFlushed()+size {
		// Flushers, this client among them, must not wait for this record.
		c.locks.UpdateVar(&slot.lock, &slot.at, start)
		c.flushLog(end - size)
	}
	c.locks.Probe.Touch(probe.Data, unsafe.Pointer(log))
	for at := start; at < end; at++ {
		ring[at&(size-1)] = at + 1
	}
	c.locks.ReleaseClearVar(&slot.lock, &slot.at, 0)
	c.logged += words
	return end
}

func (c *ClientInstrumented) readFlushed() uint64 {
	log := c.db.log
	var flushed uint64
	if c.version >= Postgres18 {
		flushed = c.locks.Probe.Load64(probe.LogProgress, &log.flushed)
	} else {
		c.locks.SpinLock(&log.progressLock)
		flushed = log.flushed
		c.locks.SpinUnlock(&log.progressLock)
	}
	c.noteFlushed(flushed)
	return flushed
}

func (c *ClientInstrumented) noteFlushed(flushed uint64) {
	if flushed < c.flushed {
		c.fail("the flushed position of the log fell from %d to %d", c.flushed, flushed)
	}
	c.flushed = flushed
}

func (c *ClientInstrumented) flushLog(target uint64) {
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
		if c.noteFlushed(log.flushed); c.flushed < target {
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

func (c *ClientInstrumented) awaitInsertions(target uint64) (safe uint64) {
	if c.version >= Postgres18 {
		return c.awaitInserted(target)
	}
	return c.scanInserters(target)
}

func (c *ClientInstrumented) scanInserters(target uint64) (safe uint64) {
	log := c.db.log
	c.locks.SpinLock(&log.positionLock)
	safe = log.reserved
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

func (c *ClientInstrumented) writeLog(safe uint64) {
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

func (c *ClientInstrumented) assignXid() uint32 {
	x := c.db.xids
	c.locks.Acquire(&x.generator.Lock, lwlock.Exclusive)
	x.assigned++
	xid := xidOf(x.assigned)
	c.locks.Probe.Touch(probe.Data, unsafe.Pointer(c.db.procs))
	poke(c.db.procs.xid(c.id), xid)
	c.locks.Release(&x.generator.Lock)

	partition := x.partition(xid)
	c.locks.Acquire(&partition.lock.Lock, lwlock.Exclusive)
	partition.granted++
	c.locks.Release(&partition.lock.Lock)
	return xid
}

func (c *ClientInstrumented) unlockXid(xid uint32) {
	partition := c.db.xids.partition(xid)
	c.locks.Acquire(&partition.lock.Lock, lwlock.Exclusive)
	partition.released++
	c.locks.Release(&partition.lock.Lock)
}

func (c *ClientInstrumented) recordCommit(xid uint32) {
	x := c.db.xids
	c.locks.Acquire(&x.statusLock.Lock, lwlock.Exclusive)
	x.statuses.flip(xid)
	c.locks.Release(&x.statusLock.Lock)
}

func (c *ClientInstrumented) lookUpStatus(xid uint64) {
	x := c.db.xids
	c.locks.Acquire(&x.statusLock.Lock, lwlock.Shared)
	if status := x.statuses.status(uint32(xid)); status > 1 {
		c.fail("transaction %d has the impossible status %d", xid, uint64(status))
	}
	c.locks.Release(&x.statusLock.Lock)
}
