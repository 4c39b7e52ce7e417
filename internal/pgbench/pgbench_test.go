package pgbench

import (
	"maps"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/bufstate"
	"github.com/atomstress/atomstress/internal/lock"
	"github.com/atomstress/atomstress/internal/lock/instrumented"
	"github.com/atomstress/atomstress/internal/lock/probe"
	"github.com/atomstress/atomstress/lwlock"
	"github.com/atomstress/atomstress/results"
)

func connect[S atomics.Strategy](config Config) *Database[S] {
	db := New[S](config, nil)
	for id := range config.Clients {
		locks := new(lwlock.Worker[S])
		locks.Init(lwlock.Config{ID: id, Kernel: config.Kernel, Postgres18: config.Version >= Postgres18, PostgresMaster: config.Version == Master})
		new(Client[S]).Init(db, id, locks)
	}
	return db
}

// transact has every client do that many transactions at once.
func transact[C interface{ Run(int) }](clients []C, each int) (total uint64) {
	var group sync.WaitGroup
	for _, c := range clients {
		group.Go(func() { c.Run(each) })
	}
	group.Wait()
	return uint64(each * len(clients))
}

// counted is a database's instrumented copy and its clients' probes.
type counted struct {
	*DatabaseInstrumented
	probes []*probe.Probe
}

func connectInstrumented(config Config) counted {
	b := counted{DatabaseInstrumented: NewInstrumented(config, nil)}
	for id := range config.Clients {
		locks := new(instrumented.LockWorker)
		locks.Probe = new(probe.Probe)
		locks.Probe.Init("reread", b.LockNames())
		locks.Init(lwlock.Config{ID: id, Postgres18: config.Version >= Postgres18, PostgresMaster: config.Version == Master})
		new(ClientInstrumented).Init(b.DatabaseInstrumented, id, locks)
		b.probes = append(b.probes, locks.Probe)
	}
	return b
}

// run has every client do that many transactions, and checks the outcome.
func (b counted) run(t *testing.T, each int) *results.Counts {
	t.Helper()
	total := transact(b.clients, each)
	if err := b.Check(total); err != nil {
		t.Fatal(err)
	}
	return probe.Sum(total, b.probes)
}

// jostler yields between the steps of the protocols, so that clients collide
// even on one CPU.
type jostler struct{ steps int }

func (j *jostler) Before(probe.Access) {
	if j.steps++; j.steps%3 == 0 {
		runtime.Gosched()
	}
}

func (*jostler) After(probe.Access)               {}
func (*jostler) EnterList(*lock.List)             {}
func (*jostler) Park(probe.Site, *lock.Semaphore) {}

func (*jostler) Spin(*uint32, uint32) bool {
	runtime.Gosched()
	return false
}

func jostled(config Config) counted {
	b := connectInstrumented(config)
	for id, p := range b.probes {
		p.Observer = &jostler{id}
	}
	return b
}

func wantCalls(t *testing.T, got map[string]results.Tries, want map[string]uint64) {
	t.Helper()
	calls := map[string]uint64{}
	for name, tries := range got {
		calls[name] = tries.Calls
	}
	if !maps.Equal(calls, want) {
		t.Errorf("calls:\n got %v\nwant %v", calls, want)
	}
}

func TestSelectOnlyRunsNoFetchOr(t *testing.T) {
	const clients, each, n = 16, 100, 16 * 100
	got := jostled(Config{Clients: clients, SelectOnly: true}).run(t, each)
	wantCalls(t, got.Sites, map[string]uint64{"attempt": 16 * n, "release": 16 * n, "pin": 4 * n, "unpin": 4 * n})
	// A cycle of a lock is two operations.
	wantCalls(t, got.Locks, map[string]uint64{
		"ProcArrayLock": 2 * 2 * n, "fast path": 6 * 2 * n,
		"BufferMapping": 4 * 2 * n, "buffer content": 4 * 2 * n, "buffer state": 4 * 2 * n,
	})
	if got.ListHolds+got.Enqueues+got.Parks != 0 {
		t.Errorf("readers waited: %+v", got)
	}
}

func TestOneWriterNeverQueues(t *testing.T) {
	const n, prunes, records = 100, 50, 3*100 + 50
	got := connectInstrumented(Config{Clients: 1, Flush: time.Microsecond}).run(t, n)
	const acquires = 12*n + 7*n + 9*n + (10*n + prunes) + n + (n + prunes) + 2*n + records + n
	// The only ors are ReleaseClearVar's and the cleanup lock's.
	wantCalls(t, got.Sites, map[string]uint64{
		"attempt": acquires, "release": acquires, "pin": 9 * n, "unpin": 9 * n, "mark-dirty": 2*n + prunes,
		"list-lock": records, "list-unlock": records, "lock-header": prunes, "spinlock": records + 3*n,
	})
	wantCalls(t, got.Locks, map[string]uint64{
		"fast path": 2 * 12 * n, "ProcArrayLock": 2 * 7 * n,
		"BufferMapping": 2 * 9 * n, "buffer content": 2 * (10*n + prunes), "buffer state": 20*n + 2*prunes,
		"XidGenLock": 2 * n, "CLogControlLock": 2 * (n + prunes), "LockManager": 2 * 2 * n,
		"WALInsert": 4 * records, "WALWriteLock": 2 * n,
		"WAL position spinlock": records + n, "WAL progress spinlock": 2 * n,
	})
	if got.Enqueues+got.Parks+got.Spins != 0 {
		t.Errorf("a lone client waited: %+v", got)
	}
	for site, tries := range got.Sites {
		if tries.Failed != 0 {
			t.Errorf("a lone client lost %d swaps at %s", tries.Failed, site)
		}
	}
}

func TestWritersQueueAndCommitInGroups(t *testing.T) {
	got := jostled(Config{Clients: 24, Flush: time.Microsecond}).run(t, 40)
	for _, site := range []string{"enqueue-has-waiters", "acquire-release-ok", "wait-var-release-ok", "wakeup", "group-push"} {
		if got.Sites[site].Calls == 0 {
			t.Errorf("%s never ran", site)
		}
	}
	if unnamed, found := got.Locks["other"]; found {
		t.Errorf("%d operations were on locks with no name", unnamed.Calls)
	}
}

func TestInsertersWaitForSpaceInASmallLog(t *testing.T) {
	b := jostled(Config{Clients: 12})
	b.log.ring = make([]uint64, 16)
	b.run(t, 40)
}

// The worst case: every client has logged a whole transaction, and none has flushed.
func TestNoInserterWaitsForSpaceAtAnyCountOfClients(t *testing.T) {
	for _, clients := range []int{384, 1536} {
		db := connect[atomics.Tuned](Config{Clients: clients})
		for _, c := range db.clients {
			for _, record := range []uint64{pruneRecord, updateRecord, insertRecord, commitRecord} {
				c.insertRecord(record)
			}
		}
		if db.log.flushed != 0 {
			t.Errorf("with %d clients, inserters had to flush %d words", clients, db.log.flushed)
		}
	}
}

func TestThousandsOfClientsAddUp(t *testing.T) {
	for _, version := range []Version{Postgres10, Master} {
		db := connect[atomics.Tuned](Config{Version: version, Clients: 1536})
		if err := db.Check(transact(db.clients, 2)); err != nil {
			t.Errorf("version %d: %v", version, err)
		}
	}
}

func TestTimedCodeUnderContention(t *testing.T) {
	for _, kernel := range []bool{false, true} {
		// Enough transactions to wrap the ring and the commit log.
		db := connect[atomics.Reread](Config{Clients: 8, Kernel: kernel})
		if err := db.Check(transact(db.clients, statusCount/8+100)); err != nil {
			t.Error(err)
		}
	}
}

func TestTransactionIDsWrapRound(t *testing.T) {
	for _, wrap := range []uint64{1 << 31, 1 << 32} {
		// This is the database after nearly that many commits that changed no balance.
		db, past := connect[atomics.Tuned](Config{Clients: 4}), wrap-100
		db.xids.assigned, db.procs.ended, db.procs.latestEnded, db.clients[0].commits = past, past, xidOf(past), past
		db.xids.partitions[0].granted, db.xids.partitions[0].released = past, past
		for n := range past % (2 * statusCount) {
			db.xids.statuses.flip(xidOf(n + 1))
		}
		for _, number := range []uint64{firstHeap, firstHistory} {
			c := db.clients[0]
			b := c.pin(number)
			c.buffers.UnlockHeader(b, c.buffers.LockHeader(b)|bufstate.Dirty)
			c.pageOf(b).changes = past
			c.buffers.Unpin(b)
		}
		var total uint64
		for range 4 {
			total += transact(db.clients, 15)
			if err := db.Check(total); err != nil {
				t.Fatalf("%d transactions after %d: %v", total, past, err)
			}
		}
	}
}

func TestTransactionsDoNotAllocate(t *testing.T) {
	for _, selectOnly := range []bool{false, true} {
		c := connect[atomics.GCC](Config{Clients: 1, SelectOnly: selectOnly, Flush: 1, Kernel: true}).clients[0]
		if allocations := testing.AllocsPerRun(10, func() { c.Run(4) }); allocations != 0 {
			t.Errorf("select-only=%v allocates %v times", selectOnly, allocations)
		}
	}
}

func TestHotWordsHaveLinesOfTheirOwn(t *testing.T) {
	var (
		log   writeAheadLog
		procs procArray
		xids  xidState
	)
	for i, offset := range []uintptr{
		unsafe.Sizeof(inserter{}), unsafe.Sizeof(lockPartition{}), unsafe.Sizeof(backend[atomics.GCC]{}),
		unsafe.Offsetof(log.reserved), unsafe.Offsetof(log.flushed), unsafe.Offsetof(log.ring),
		unsafe.Offsetof(procs.group), unsafe.Offsetof(procs.ended), unsafe.Offsetof(procs.entries),
		unsafe.Offsetof(xids.assigned), unsafe.Offsetof(xids.statuses),
	} {
		if offset%line != 0 {
			t.Errorf("item %d of the list is %d bytes", i, offset)
		}
	}
}

func TestEveryCheckCanFail(t *testing.T) {
	type client = Client[atomics.Hoisted]
	for want, damage := range map[string]func(*client){
		"transactions run":   func(c *client) { c.transactions++ },
		"1 locks and 0 pins": func(c *client) { c.locks.Acquire(&c.db.procs.lock.Lock, lwlock.Shared) },
		"0 locks and 1 pins": func(c *client) { c.pin(rootPage) },
		"refcount 1":         func(c *client) { c.pin(rootPage); c.buffers.Init(c.db.pages.pool, c.locks) },
		"WALInsert 3: ": func(c *client) {
			c.locks.Acquire(&c.db.log.inserters[3].lock, lwlock.Exclusive)
			c.locks.Init(lwlock.Config{})
		},
		"do not add up":       func(c *client) { c.db.pages.data[firstHeap].total++ },
		"half written":        func(c *client) { c.db.pages.data[rootPage].total++; c.findAccount(0) },
		"dirty flag":          func(c *client) { c.db.pages.data[rootPage].changes++ },
		"ahead of the log":    func(c *client) { c.db.pages.data[firstHeap].lsn = 1 << 40 },
		"sum of the accounts": func(c *client) { c.deposited++ },
		"sum of the history":  func(c *client) { p := &c.db.pages.data[firstHistory]; p.total++; p.balances[0]++ },
		"changes to accounts": func(c *client) { c.prunes++ },
		"history rows":        func(c *client) { c.db.pages.data[firstHistory].changes++ },
		"commit log":          func(c *client) { c.db.xids.statuses.flip(2) },
		"impossible status":   func(c *client) { c.db.xids.statuses[0] = 0xFF; c.lookUpStatus(1) },
		"ids assigned":        func(c *client) { c.db.xids.assigned-- },
		"locks granted":       func(c *client) { c.db.xids.partitions[0].granted++ },
		"locks released":      func(c *client) { c.db.xids.partitions[0].released++ },
		"still shows":         func(c *client) { c.takeSnapshot() },
		"head of the group":   func(c *client) { c.db.procs.group = 1 },
		"transactions ended":  func(c *client) { c.db.procs.ended-- },
		"latest transaction":  func(c *client) { c.db.procs.latestEnded-- },
		"words reserved":      func(c *client) { c.db.log.reserved++ },
		"words flushed":       func(c *client) { c.insertRecord(commitRecord) },
		"had been copied in":  func(c *client) { c.db.log.reserved++; c.flushLog(c.insertRecord(commitRecord)) },
		"log fell":            func(c *client) { c.db.log.flushed--; c.readFlushed() },
	} {
		b := connect[atomics.Hoisted](Config{Clients: 1})
		if err := b.Check(transact(b.clients, 10)); err != nil {
			t.Fatal(err)
		}
		damage(b.clients[0])
		if err := b.Check(10); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %q", err, want)
		}
	}
}

// intruder acts in the middle of its client's snapshot.
type intruder struct {
	jostler
	act func()
}

func (i *intruder) Before(a probe.Access) {
	if a.Site == probe.Data {
		i.act()
	}
}

func TestAWriterBesideASnapshotIsCaught(t *testing.T) {
	b := connectInstrumented(Config{Clients: 2})
	b.probes[0].Observer = &intruder{act: b.clients[1].endTransaction}
	b.probes[1].Mutation = probe.WriterIgnoresReaders
	b.clients[0].takeSnapshot()
	if err := b.Check(0); err == nil || !strings.Contains(err.Error(), "during a snapshot") {
		t.Errorf("got %v", err)
	}
}

func TestDescriptionNamesWhatIsHeld(t *testing.T) {
	b := connect[atomics.Hoisted](Config{Clients: 2})
	c := b.clients[0]
	c.locks.Acquire(&b.log.writeLock.Lock, lwlock.Exclusive)
	c.pin(rootPage)
	b.backends[1].inGroup = 1
	text := b.String()
	for part, want := range map[string]bool{"WALWriteLock: ": true, "buffer 0: ": true, "group: [1]": true, "XidGenLock": false} {
		if strings.Contains(text, part) != want {
			t.Errorf("mentions %q: %v, want %v, in\n%s", part, !want, want, text)
		}
	}
}
