package pgbench

import (
	"testing"
	"time"

	"github.com/atomstress/atomstress/atomics"
)

func TestLaterVersionsInsertWithoutTheWaitList(t *testing.T) {
	for _, version := range []Version{Postgres18, Master} {
		const n = 10
		got := connectInstrumented(Config{Version: version, Clients: 1}).run(t, n).Sites
		// Each transaction logs an update, an insert and a commit, and every second a prune.
		if got["list-lock"].Calls != 0 || got["variable"].Calls != 3*n+n/2 || (got["content-attempt"].Calls > 0) != (version == Master) {
			t.Errorf("version %d counted %v", version, got)
		}
	}
}

func TestLaterVersionsUnderContention(t *testing.T) {
	for _, version := range []Version{Postgres18, Master} {
		b := jostled(Config{Version: version, Clients: 12, Flush: time.Microsecond})
		b.log.ring = make([]uint64, 16)
		b.run(t, 20)
		db := connect[atomics.Tuned](Config{Version: version, Clients: 8, Kernel: true})
		if err := db.Check(transact(db.clients, 1000)); err != nil {
			t.Errorf("version %d: %v", version, err)
		}
	}
}

func TestASnapshotIsReusedUntilATransactionEnds(t *testing.T) {
	db := connect[atomics.Tuned](Config{Version: Postgres18, Clients: 2})
	reader, writer := db.clients[0], db.clients[1]
	xid := writer.assignXid()
	reader.takeSnapshot()
	// No scan could miss this, so a snapshot that does was not scanned.
	db.procs.denseXids[0] = xid - 5
	if reader.takeSnapshot(); reader.snapshot.oldest != xid {
		t.Errorf("the oldest transaction is %d, want %d", reader.snapshot.oldest, xid)
	}
	db.procs.denseXids[0] = 0
	writer.endTransaction()
	if reader.takeSnapshot(); reader.snapshot.oldest != xid+1 {
		t.Errorf("after its end the oldest is %d, want %d", reader.snapshot.oldest, xid+1)
	}
}
