//go:build !race

package lwlock

import (
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"unsafe"
)

func init() {
	rwStates["spread"] = func() *RWMutex {
		m := new(RWMutex)
		m.inflate(4)
		return m
	}
	for name, route := range map[string]*rwTable{"plain": &rwPlain, "watching": &rwWatching} {
		rwStates[name] = func() *RWMutex {
			m := new(RWMutex)
			m.inflate(0)
			m.route.Store(route)
			return m
		}
	}
}

func rwIsSpread(m *RWMutex) bool { return m.route.Load() != nil && m.route.Load().slots != nil }

func rwRepeatReads(m *RWMutex, reads int) {
	for range reads {
		m.RLock()
		runtime.KeepAlive(m)
		m.RUnlock()
	}
}

func TestRWMutexSpreadsOnlyIfReadersOverlap(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	for _, state := range []string{"new", "watching"} {
		m := rwStates[state]()
		if rwRepeatReads(m, 10*rwRare); rwIsSpread(m) {
			t.Errorf("%s: it spread for one reader", state)
		}
		m = rwStates[state]()
		if m.RLock(); state == "new" {
			rwRepeatReads(m, 10*rwRare)
		} else if !m.overlapped() {
			t.Error("it saw no holder")
		}
		m.RUnlock()
		if rwRepeatReads(m, 1); !rwIsSpread(m) {
			t.Errorf("%s: it did not spread", state)
		}
		rwCheckAtRest(t, m)
	}
}

func TestRWMutexStaysSpreadOnlyWhileWritesAreRare(t *testing.T) {
	for reads, want := range map[int]bool{0: false, rwRare / 2: false, 2 * rwRare: true} {
		m := rwStates["spread"]()
		for range 4 * rwCreditWrites {
			rwRepeatReads(m, reads)
			rwCheckAtRest(t, m)
		}
		if rwIsSpread(m) != want {
			t.Errorf("with %d reads for each write, spread is %v", reads, !want)
		}
	}
}

// A reader that never leaves must not hold up others for long, nor a second hold of its own.
func TestRWMutexGivesUpAPause(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	synctest.Test(t, func(t *testing.T) {
		m := rwStates["watching"]()
		m.RLock()
		rwRepeatReads(m, 20*rwRare)
		if m.RUnlock(); m.route.Load() != &rwPlain {
			t.Error("it does not rest")
		}
	})
}

func TestRWMutexRestsWhileWritesAreCommon(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := rwStates["watching"]()
		for range 2 {
			for write := range rwWatchedWrites {
				if m.route.Load() != &rwWatching {
					t.Fatalf("it does not watch after %d writes", write)
				}
				rwCheckAtRest(t, m)
			}
			if m.route.Load() != &rwPlain {
				t.Fatal("it does not rest")
			}
			time.Sleep(rwRest + 1)
		}
	})
}

func TestRWMutexCanBeReplacedWhileItRests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := rwStates["watching"]()
		m.tire(rwWatchedWrites)
		*m = RWMutex{}
		m.RLock()
		if time.Sleep(2 * rwRest); m.TryLock() {
			t.Error("a writer got in beside a reader")
		}
	})
}

func TestRWMutexKeepsHoldsWhenItSpreads(t *testing.T) {
	var m RWMutex
	m.RLock()
	m.inflate(4)
	m.RLock()
	for range 2 {
		if m.TryLock() {
			t.Fatal("a writer got in beside a reader")
		}
		var other sync.WaitGroup
		other.Go(m.RUnlock)
		other.Wait()
	}
	rwCheckAtRest(t, &m)
}

func TestRWMutexWorksAfterALateReportOfMisuse(t *testing.T) {
	m := rwStates["spread"]()
	for _, write := range []func(){m.Lock, func() { m.TryLock() }} {
		m.RUnlock()
		if got := rwPanicOf(write); !strings.Contains(got, "earlier RUnlock") {
			t.Errorf("panic %q", got)
		}
		if !m.TryRLock() || m.TryLock() {
			t.Fatal("it does not count a new reader")
		}
		m.RUnlock()
		rwCheckAtRest(t, m)
	}
}

func TestRWMutexKeepsWhatIsWrittenOffTheLinesThatAllRead(t *testing.T) {
	var m RWMutex
	var table rwTable
	if unsafe.Offsetof(m.word) < 64 || unsafe.Sizeof(m) > 112 {
		t.Errorf("the word is at %d of %d bytes", unsafe.Offsetof(m.word), unsafe.Sizeof(m))
	}
	if unsafe.Sizeof(uintptr(0)) == 8 && (unsafe.Offsetof(table.gate) != 128 || unsafe.Sizeof(table) != 256 || unsafe.Sizeof(rwSlot{}) != 128) {
		t.Errorf("the gate is at %d of %d bytes, and a slot has %d", unsafe.Offsetof(table.gate), unsafe.Sizeof(table), unsafe.Sizeof(rwSlot{}))
	}
}
