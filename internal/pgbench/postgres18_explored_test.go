package pgbench

import (
	"fmt"
	"strings"
	"testing"
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/lock/probe"
	"github.com/atomstress/atomstress/internal/testutil"
)

// snapshotIsCurrent scans for client 0 whenever that is about to release the lock.
func snapshotIsCurrent(db *DatabaseInstrumented, next []probe.Access) error {
	if next[0].Site != probe.Release || next[0].At != unsafe.Pointer(&db.procs.lock) {
		return nil
	}
	oldest := db.procs.latestEnded + 1
	for _, xid := range db.procs.denseXids {
		if xid != 0 {
			oldest = min(oldest, xid)
		}
	}
	if got := db.clients[0].snapshot.oldest; got != oldest {
		return fmt.Errorf("a snapshot is stale: its oldest transaction is %#x, and a scan gives %#x", got, oldest)
	}
	return nil
}

func logIsInOrder(db *DatabaseInstrumented, _ []probe.Access) error {
	log := db.log
	if log.inserted < log.written || log.written < log.flushed {
		return fmt.Errorf("out of order: inserted %d, written %d, flushed %d", log.inserted, log.written, log.flushed)
	}
	for at := range log.inserted {
		// Only what has been flushed may give way to the ring's next lap.
		if word := log.ring[at%uint64(len(log.ring))]; word <= at || word > at+1 && at >= log.flushed {
			return fmt.Errorf("position %d is not copied in, with %d inserted", at, log.inserted)
		}
	}
	return nil
}

func TestEveryScheduleOfSnapshotsAndOfTheLog(t *testing.T) {
	if !atomics.Assembly {
		t.Skip("the race detector may be on, which is slow and has nothing to find where one client runs at a time")
	}
	type programs = []func(*ClientInstrumented)
	read := func(c *ClientInstrumented) { c.takeSnapshot(); c.takeSnapshot() }
	write := func(c *ClientInstrumented) { c.assignXid(); c.endTransaction() }
	commit := func(c *ClientInstrumented) { c.flushLog(c.insertRecord(commitRecord)) }
	for name, c := range map[string]struct {
		play
		// bugs gives each deliberate bug the fault that it must cause.
		bugs map[probe.Mutation]string
	}{
		"a reader and a writer": {play{programs{read, write}, 0, 4, snapshotIsCurrent},
			map[probe.Mutation]string{probe.GroupEndsUncounted: "stale", probe.CountSavedAfterRelease: "stale"}},
		"a reader and a group": {play{programs{read, write, write}, 0, 2, snapshotIsCurrent}, nil},
		"two commits": {play{programs{commit, commit}, 16, 3, logIsInOrder},
			map[probe.Mutation]string{probe.LockDroppedBeforeCopy: "not copied", probe.AdvanceByStore: "out of order", probe.FlushedBeforeWritten: "out of order"}},
		// The second record must wait for space, and publishes its position meanwhile.
		"two commits in a full ring":   {play{programs{commit, commit}, 8, 2, logIsInOrder}, nil},
		"three commits in a full ring": {play{programs{commit, commit, commit}, 8, 1, logIsInOrder}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			shallow := c.play
			shallow.preemptions = min(c.preemptions, 4-len(c.programs))
			if fault := shallow.explore(t, Postgres18, 0); fault != nil {
				t.Error(fault)
			}
			t.Run("in full", func(t *testing.T) {
				testutil.Long(t)
				for _, version := range []Version{Postgres18, Master} {
					if fault := c.explore(t, version, 0); fault != nil {
						t.Errorf("version %d: %v", version, fault)
					}
				}
			})
			for bug, want := range c.bugs {
				if fault := c.explore(t, Postgres18, bug); fault == nil || !strings.Contains(fault.Error(), want) {
					t.Errorf("where %s: got %v, want %q", bug.Change(), fault, want)
				}
			}
		})
	}
}
