package probe_test

import (
	"maps"
	"runtime"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/atomstress/atomstress/internal/lock"
	"github.com/atomstress/atomstress/internal/lock/instrumented"
	"github.com/atomstress/atomstress/internal/lock/probe"
	"github.com/atomstress/atomstress/lwlock"
	"github.com/atomstress/atomstress/results"
)

func counted(names ...probe.Name) (*instrumented.LockWorker, *probe.Probe) {
	w, p := new(instrumented.LockWorker), new(probe.Probe)
	p.Init("reread", names)
	w.Probe = p
	w.Init(lwlock.Config{})
	return w, p
}

func TestOneWorkerNeverTouchesTheWaitList(t *testing.T) {
	locks := make([]lwlock.Lock, 4)
	w, p := counted(probe.One("first", &locks[0]), probe.Each("middle", locks[1:3]))
	for i := range locks {
		w.Acquire(&locks[i], lwlock.Exclusive)
		w.Release(&locks[i])
	}
	got := probe.Sum(4, []*probe.Probe{p})
	sites := map[string]results.Tries{"attempt": {Calls: 4}, "release": {Calls: 4}}
	names := map[string]results.Tries{"first": {Calls: 2}, "middle": {Calls: 4}, "other": {Calls: 2}}
	if !maps.Equal(got.Sites, sites) || !maps.Equal(got.Locks, names) || got.ListHolds+got.Parks+got.Enqueues != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestOneTripThroughTheQueue(t *testing.T) {
	var l lwlock.Lock
	holder, holderProbe := counted()
	waiter, waiterProbe := counted()
	holder.Acquire(&l, lwlock.Exclusive)
	var group sync.WaitGroup
	group.Go(func() { waiter.Acquire(&l, lwlock.Shared) })
	for node := (*lock.Node)(unsafe.Pointer(waiter)); node.Semaphore.Value() >= 0; {
		runtime.Gosched()
	}
	if text := l.String(); !strings.Contains(text, "EXCLUSIVE, RELEASE_OK, HAS_WAITERS); waiters: worker 0 (shared)") {
		t.Errorf("the lock is described as %q", text)
	}
	holder.Release(&l)
	group.Wait()

	got := probe.Sum(2, []*probe.Probe{holderProbe, waiterProbe})
	// Three fetch-ors and a fetch-and for the waiter, and a fetch-or for the waker.
	want := map[string]results.Tries{
		"attempt": {Calls: 4}, "release": {Calls: 1}, "wakeup": {Calls: 1},
		"list-lock": {Calls: 2}, "enqueue-has-waiters": {Calls: 1}, "list-unlock": {Calls: 1}, "acquire-release-ok": {Calls: 1},
	}
	if !maps.Equal(got.Sites, want) || got.ListHolds != 2 || got.Enqueues != 1 || got.ListLengths != 1 || got.Parks != 1 {
		t.Errorf("got %+v", got)
	}
}
