// Package pgbench models the shared memory traffic of pgbench's transactions in
// PostgreSQL 10 or later, on the real locks and buffer states. Everything that a
// backend does in private is one stretch of calibrated work.
//
// A [Database] is the shared state and a [Client] is one backend. The data is
// real enough to show a broken lock: balances, transaction ids and log
// positions must all add up at rest.
//
// # Differences from the experiment of 2017
//
// The transaction's steps and their number are estimates. The lock's are PostgreSQL's.
//
//   - Backends are threads with no sockets, which leave their CPUs only for a lock or a flush.
//   - Private work touches no memory, so holds are shorter.
//   - There are 10,535 resident pages of one cache line, where scale 300 has some 570,000,
//     and four of them take all history rows. So clients meet on a page more often.
//   - The page map is smaller, and a lock partition is two counters.
//   - The log is a small ring of records of four sizes. A flush reads it and sleeps.
//   - Every second update prunes. There is no background work, index split, table
//     extension, row-lock wait or abort.
//   - A snapshot reads each backend's id in order, and keeps only the oldest.
//   - Atomic operations are calls into assembly, and on arm64 a load of a lock is acquiring.
//   - A lock is 24 bytes, not 16, and its wait-list nodes are in each worker's own memory.
//   - A buffer's I/O lock is in its descriptor, and its cleanup waiter in the page map.
//   - Spinning starts at 1,000 pauses before a sleep, which a backend soon reaches.
//   - No interrupts are held off and no waits reported. Pages and flushes are checked.
package pgbench

import (
	"time"
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/lock/probe"
	"github.com/atomstress/atomstress/lwlock"
)

// Version is the PostgreSQL whose transaction is modelled.
type Version uint8

const (
	Postgres10 Version = iota
	// Postgres18 reuses snapshots and tracks the log in atomic positions.
	// Its clients' locks should have [lwlock.Config.Postgres18].
	Postgres18
	// Master adds the 64-bit buffer word, and goes with [lwlock.Config.PostgresMaster].
	Master
)

// Config describes a database and its load.
type Config struct {
	Version Version
	Clients int
	// SelectOnly is pgbench's --select-only in place of --skip-some-updates.
	SelectOnly bool
	// Think is the units of private work in each statement.
	Think int
	// Flush is how long a flush of the log sleeps.
	Flush time.Duration
	// Kernel makes it sleep without giving up its thread.
	Kernel bool
	Seed   uint64
}

// Allocator returns size zero bytes on cache lines of their own. The garbage
// collector need not scan them. Nil stands for the Go heap.
type Allocator interface {
	Alloc(size int) unsafe.Pointer
}

func allocate[T any](memory Allocator, n int) []T {
	if memory == nil {
		return make([]T, n)
	}
	var zero T
	return unsafe.Slice((*T)(memory.Alloc(n*int(unsafe.Sizeof(zero)))), n)
}

// line is what PostgreSQL pads its named locks to.
const line = 128

// firstLine starts a shared struct. The compiler tests a pointer for nil by loading
// its first byte, which would drag in the line of whichever lock came first.
type firstLine [line]byte

type paddedLock struct {
	lwlock.Lock
	_ [line - unsafe.Sizeof(lwlock.Lock{})]byte
}

// Database is what the clients share. Its own fields never change after [New].
type Database[S atomics.Strategy] struct {
	config   Config
	pages    pages
	log      *writeAheadLog
	procs    *procArray
	xids     *xidState
	backends []backend[S]
	clients  []*Client[S]
}

// New builds a database with every page resident.
//
//probe:exempt
func New[S atomics.Strategy](config Config, memory Allocator) *Database[S] {
	db := &allocate[Database[S]](memory, 1)[0]
	*db = Database[S]{
		config:   config,
		pages:    newPages(memory),
		log:      newLog(memory, logWords(config.Clients)),
		procs:    newProcArray(memory, config.Clients),
		xids:     &allocate[xidState](memory, 1)[0],
		backends: allocate[backend[S]](memory, config.Clients),
		clients:  allocate[*Client[S]](memory, config.Clients),
	}
	if config.Version >= Postgres18 {
		db.procs.denseXids = allocate[uint32](memory, config.Clients)
	}
	if config.Version == Master {
		db.pages.pool.Combine()
	}
	return db
}

// LockNames labels the locks for instrumented slices.
//
//probe:exempt
func (db *Database[S]) LockNames() []probe.Name {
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
