package bufstate

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/lwlock"
)

type worker = Worker[atomics.Tuned]

func start(p *Pool) *worker {
	locks, w := new(lwlock.Worker[atomics.Tuned]), new(worker)
	locks.Init(lwlock.Config{})
	w.Init(p, locks)
	return w
}

func resident(n int, storage Storage) *Pool {
	p := new(Pool)
	p.Init(make([]Buffer, n), make([]Slot, TableLen(n)), n, storage)
	return p
}

// disk logs its transfers.
type disk struct {
	log         []string
	err         error
	duringWrite func()
}

func (d *disk) ReadPage(b *Buffer) error {
	d.log = append(d.log, fmt.Sprint("read ", b.Page()))
	return d.err
}

func (d *disk) WritePage(b *Buffer) error {
	d.log = append(d.log, fmt.Sprint("write ", b.Page()))
	if d.duringWrite != nil {
		d.duringWrite()
	}
	return d.err
}

func read(t *testing.T, w *worker, page Page) *Buffer {
	t.Helper()
	b, err := w.Read(page)
	if err != nil || b.Page() != page || b.State()&Valid == 0 {
		t.Fatalf("reading page %d gives %v, %v", page, b, err)
	}
	return b
}

func dirty(t *testing.T, w *worker, page Page) {
	t.Helper()
	b := read(t, w, page)
	w.locks.Acquire(&b.Content, lwlock.Exclusive)
	w.MarkDirty(b)
	w.locks.Release(&b.Content)
	w.Unpin(b)
}

func atRest(t *testing.T, p *Pool) {
	t.Helper()
	if err := p.Check(); err != nil {
		t.Error(err)
	}
}

func TestLayout(t *testing.T) {
	if unsafe.Sizeof(Buffer{}) != 64 {
		t.Errorf("a buffer is %d bytes", unsafe.Sizeof(Buffer{}))
	}
	if Locked != 0x00400000 || checkpointNeeded<<1 != 0x80000000 || usageMask != 0x003C0000 || pinMask != 0x0003FFFF {
		t.Error("the word is not PostgreSQL's")
	}
}

func TestPinsCountWorkers(t *testing.T) {
	p := resident(1, nil)
	a, b, buffer := start(p), start(p), &p.buffers[0]
	want := func(pins, usage int) {
		t.Helper()
		if s := buffer.State(); s.Pins() != pins || s.Usage() != usage {
			t.Fatalf("state %v, want %d pins and usage %d", s, pins, usage)
		}
	}
	a.Pin(buffer)
	a.Pin(buffer)
	want(1, 2)
	b.PinForScan(buffer)
	want(2, 2)
	if p.Check() == nil || !strings.Contains(p.String(), "refcount 2") {
		t.Errorf("a pinned pool passes for idle: %v", p)
	}
	a.Unpin(buffer)
	want(2, 2)
	a.Unpin(buffer)
	b.Unpin(buffer)
	for range 10 {
		a.Pin(buffer)
		a.Unpin(buffer)
	}
	want(0, MaxUsage)
}

func TestResidentPagesAreFoundWithoutReading(t *testing.T) {
	var d disk
	p := resident(1000, &d)
	w := start(p)
	partitions := map[int]bool{}
	for page := range Page(1000) {
		b := read(t, w, page)
		if b.Index() != int(page) {
			t.Fatalf("page %d is in buffer %d", page, b.Index())
		}
		w.Unpin(b)
		partitions[p.partition(page)] = true
	}
	if d.log != nil || len(partitions) != partitionCount {
		t.Errorf("transfers %v, in %d partitions", d.log, len(partitions))
	}
	atRest(t, p)
}

func TestClockSparesPopularPagesAndWritesDirtyOnes(t *testing.T) {
	var d disk
	p := NewPool(2, &d)
	w := start(p)
	for range 4 {
		w.Unpin(read(t, w, 10))
	}
	dirty(t, w, 11)
	w.Unpin(read(t, w, 12))
	w.Unpin(read(t, w, 10))
	if want := []string{"read 10", "read 11", "write 11", "read 12"}; !slices.Equal(d.log, want) {
		t.Errorf("transfers %v, want %v", d.log, want)
	}
	if passes, allocations := w.TakeActivity(); passes != 2 || allocations != 3 {
		t.Errorf("%d passes and %d allocations", passes, allocations)
	}
	if _, allocations := w.TakeActivity(); allocations != 0 {
		t.Errorf("%d allocations after the reset", allocations)
	}
	atRest(t, p)
}

func TestFailuresLoseNothing(t *testing.T) {
	var d disk
	p := resident(1, &d)
	w := start(p)
	b := read(t, w, 0)
	if _, err := w.Read(1); !errors.Is(err, ErrAllPinned) {
		t.Errorf("with every buffer pinned: %v", err)
	}
	w.Unpin(b)

	broken := errors.New("broken disk")
	d.err = broken
	if _, err := w.Read(1); !errors.Is(err, broken) || b.State()&(ioError|Valid) != ioError {
		t.Errorf("a failed read gives %v and %v", err, b)
	}
	d.err = nil
	dirty(t, w, 1)
	d.err = broken
	if _, err := w.Read(2); !errors.Is(err, broken) || b.State()&(ioError|Dirty) != ioError|Dirty || b.Page() != 1 {
		t.Errorf("a failed write gives %v and %v", err, b)
	}
	atRest(t, p)
}

func TestAHintDuringAWriteKeepsThePageDirty(t *testing.T) {
	var d disk
	p := resident(1, &d)
	writer, hinter := start(p), start(p)
	dirty(t, writer, 0)
	b := read(t, writer, 0)
	read(t, hinter, 0)
	writer.locks.Acquire(&b.Content, lwlock.Shared)
	hinter.locks.Acquire(&b.Content, lwlock.Shared)
	for _, c := range []struct {
		during func()
		want   State
	}{{func() { hinter.MarkDirtyHint(b) }, Dirty}, {nil, 0}, {nil, 0}} {
		d.duringWrite = c.during
		if err := writer.WriteOut(b); err != nil || b.State()&Dirty != c.want {
			t.Errorf("got %v and %v", err, b)
		}
	}
	if len(d.log) != 2 {
		t.Errorf("transfers %v", d.log)
	}
}

func TestCleanupLockWaitsForOtherPins(t *testing.T) {
	p := resident(1, nil)
	cleaner, other := start(p), start(p)
	b := read(t, cleaner, 0)
	read(t, other, 0)
	if cleaner.ConditionalLockForCleanup(b) {
		t.Fatal("granted beside another pin")
	}
	granted := make(chan error)
	go func() { granted <- cleaner.LockForCleanup(b) }()
	for cleaner.signal.Value() >= 0 {
		runtime.Gosched()
	}
	if err := other.LockForCleanup(b); !errors.Is(err, ErrCleanupWaiter) {
		t.Errorf("a second waiter gets %v", err)
	}
	other.Unpin(b)
	if err := <-granted; err != nil {
		t.Fatal(err)
	}
	cleaner.locks.Release(&b.Content)
	cleaner.Unpin(b)
	atRest(t, p)
}

func TestMisusePanics(t *testing.T) {
	for name, misuse := range map[string]func(*worker, *Buffer){
		"unpin unpinned":    func(w *worker, b *Buffer) { w.Unpin(b) },
		"unpin while held":  func(w *worker, b *Buffer) { w.Pin(b); w.locks.Acquire(&b.Content, lwlock.Shared); w.Unpin(b) },
		"dirty when shared": func(w *worker, b *Buffer) { w.Pin(b); w.locks.Acquire(&b.Content, lwlock.Shared); w.MarkDirty(b) },
		"hint unlocked":     func(w *worker, b *Buffer) { w.Pin(b); w.MarkDirtyHint(b) },
		"cleanup twice":     func(w *worker, b *Buffer) { w.Pin(b); w.Pin(b); w.LockForCleanup(b) },
		"no buffers":        func(*worker, *Buffer) { NewPool(0, nil) },
		"too many pins": func(w *worker, _ *Buffer) {
			for range maxPinned + 1 {
				w.Pin(new(Buffer))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if message := fmt.Sprint(recover()); !strings.HasPrefix(message, "bufstate: ") {
					t.Errorf("panic %q", message)
				}
			}()
			p := resident(1, nil)
			misuse(start(p), &p.buffers[0])
		})
	}
}

func TestNoAllocationOnHitOrMiss(t *testing.T) {
	w := start(resident(4, nil))
	var page Page
	if n := testing.AllocsPerRun(100, func() {
		page++
		b, _ := w.Read(page / 2)
		w.Unpin(b)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
