//go:build !race

package pgbench

import (
	"testing"
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/testutil"
)

// The compiler's tests for nil must not add traffic to the first lock of a struct.
func TestLocksAreTouchedOnlyByTheirUsers(t *testing.T) {
	db := connect[atomics.Tuned](Config{Clients: 2})
	c := db.clients[1]
	const cycle = 3 // a load, a swap and a subtraction
	for _, test := range []struct {
		what string
		word unsafe.Pointer
		want int
		do   func()
	}{
		{"ProcArrayLock in a snapshot", unsafe.Pointer(&db.procs.lock), cycle, c.takeSnapshot},
		{"XidGenLock in a commit", unsafe.Pointer(&db.xids.generator), 0, func() { c.recordCommit(1) }},
		{"another client's insertion lock", unsafe.Pointer(&db.log.inserters[0]), 0, func() { c.insertRecord(commitRecord) }},
		{"the root's state word in a visit", unsafe.Pointer(&db.pages.pool.Buffers()[rootPage]), 4, func() { c.buffers.Unpin(c.inspect(rootPage, true)) }},
	} {
		if got := testutil.Accesses(t, test.word, test.do); got != test.want {
			t.Errorf("%d accesses to %s, want %d", got, test.what, test.want)
		}
	}
}
