package plain

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"
	"log"
	"maps"
	"math/rand"
	"sort"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"
)

// Each subtest is a pair of actions that race, or that only look as if they might.

type shared struct {
	m      map[int]int
	bytes  []byte
	buffer bytes.Buffer
	pair   struct{ a, b byte }
	word   int32
	mu     sync.RWMutex
	wg     sync.WaitGroup
	c      chan int
	rand   *rand.Rand
}

type pairOf [2]func(*shared)

func both(t *testing.T, name string, p pairOf) {
	t.Run(name, func(*testing.T) {
		s := &shared{m: map[int]int{1: 1}, bytes: make([]byte, 16, 32), c: make(chan int, 1), rand: rand.New(rand.NewSource(1))}
		together(func() { p[0](s) }, func() { p[1](s) })
	})
}

func same(f func(*shared)) pairOf { return pairOf{f, f} }

func one() int { return 1 }

func keep[T any](v T) { fmt.Fprint(io.Discard, v) }

func TestRaceOfEachKind(t *testing.T) {
	set := func(s *shared) { s.m[2] = 2 }
	both(t, "lookup", pairOf{set, func(s *shared) { keep(s.m[1]) }})
	both(t, "lookup of a call", pairOf{set, func(s *shared) { _, ok := s.m[one()]; keep(ok) }})
	both(t, "length", pairOf{set, func(s *shared) { keep(len(s.m)) }})
	both(t, "delete", pairOf{set, func(s *shared) { delete(s.m, 1) }})
	both(t, "clear", pairOf{set, func(s *shared) { clear(s.m) }})
	both(t, "store of a call", same(func(s *shared) { s.m[1] += one() }))
	both(t, "range", pairOf{set, func(s *shared) {
		for range maps.Keys(s.m) {
		}
	}})
	both(t, "copy", pairOf{func(s *shared) { copy(s.bytes[3:], "hello, world") }, func(s *shared) { keep(s.bytes[12]) }})
	both(t, "string", pairOf{func(s *shared) { s.bytes[9] = 1 }, func(s *shared) { keep(string(s.bytes)) }})
	both(t, "append", same(func(s *shared) { keep(append(s.bytes, 1)) }))
	both(t, "append many", same(func(s *shared) { keep(append(s.bytes, s.bytes...)) }))
	both(t, "buffer", same(func(s *shared) { fmt.Fprint(&s.buffer, 1) }))
	both(t, "sort", pairOf{func(s *shared) { sort.Slice(s.bytes, func(i, j int) bool { return i > j }) }, func(s *shared) { s.buffer.Write(s.bytes) }})
	both(t, "source", same(func(s *shared) { s.rand.Intn(9) }))
	both(t, "whole and part", pairOf{func(s *shared) { s.pair.b = 1 }, func(s *shared) { keep(s.pair) }})
	both(t, "atomic and plain", pairOf{func(s *shared) { atomic.AddInt32(&s.word, 1) }, func(s *shared) { keep(s.word) }})
	both(t, "under read locks", same(func(s *shared) { s.mu.RLock(); s.word++; s.mu.RUnlock() }))
	both(t, "add and wait", pairOf{func(s *shared) { s.wg.Add(1); s.wg.Done() }, func(s *shared) { s.wg.Wait() }})
	both(t, "after a sleep", pairOf{func(s *shared) { s.word = 1 }, func(s *shared) { time.Sleep(time.Second); keep(s.word) }})
	both(t, "after a timer is set", pairOf{func(*shared) {}, func(s *shared) { time.AfterFunc(time.Second/10, func() { s.word++ }); s.word++ }})
}

type table[V any] map[int]V

type counting struct{ n int }

func (c *counting) Write(p []byte) (int, error) { c.n++; return len(p), nil }

type locking struct{ sync.Mutex }

func (l *locking) Write(p []byte) (int, error) { l.Lock(); l.Unlock(); return len(p), nil }

//go:noinline
func deep(n int, p *int) {
	var local [16]int
	if *p++; n > 0 {
		deep(n-1, &local[n%16])
	}
}

func TestSoundLookalikes(t *testing.T) {
	both(t, "neighbours", pairOf{func(s *shared) { s.pair.a = 1 }, func(s *shared) { s.pair.b = 1 }})
	both(t, "halves", pairOf{func(s *shared) { copy(s.bytes[:5], "0123456789") }, func(s *shared) { clear(s.bytes[5:]) }})
	both(t, "readers", same(func(s *shared) { keep(s.m[1] + len(s.m) + s.buffer.Len()) }))
	both(t, "channel as a lock", same(func(s *shared) { s.c <- 1; s.word++; <-s.c }))
	both(t, "store after a receive", pairOf{func(s *shared) { s.c <- s.m[1] }, func(s *shared) { s.m[1] = <-s.c }})
	both(t, "lookup after a receive", pairOf{func(s *shared) { s.m[1]++; s.c <- 1 }, func(s *shared) { keep(s.m[<-s.c]) }})
	both(t, "stacks", same(func(*shared) { deep(200, new(int)) }))
	both(t, "published", pairOf{func(s *shared) { s.pair.a = 1; atomic.StoreInt32(&s.word, 1) }, func(s *shared) {
		if atomic.LoadInt32(&s.word) == 1 {
			s.pair.a++
		}
	}})
	both(t, "arguments of go", pairOf{func(*shared) {}, func(s *shared) { go keep(s.word); s.word++ }})
	both(t, "pulled", same(func(s *shared) {
		next, stop := iter.Pull(func(func(int) bool) { s.mu.Lock(); s.word++; s.mu.Unlock() })
		defer stop()
		next()
	}))
	both(t, "generic map", same(func(*shared) { keep(table[int]{1: 1}[1]) }))
	t.Run("logger", func(*testing.T) {
		logger := log.New(new(counting), "", 0)
		together(func() { logger.Print(1) }, func() { logger.Print(2) })
	})
	t.Run("logger with steps", func(t *testing.T) {
		logger := log.New(new(locking), "", 0)
		together(func() { logger.Print(1) }, func() { logger.Print(2) })
	})
	t.Run("cancelled", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		n := 0
		together(func() { n++; cancel() }, func() {
			if ctx.Err() != nil {
				n++
			}
		})
	})
	t.Run("variable of a range", func(*testing.T) {
		for _, v := range map[int]int{1: 1, 2: 2} {
			go func() { v++ }()
		}
	})
}

// The layout of a struct must not change, since that is what decides which fields share a cache line.
func TestSoundSizes(t *testing.T) {
	var all struct {
		a sync.Mutex
		b sync.RWMutex
		c sync.WaitGroup
		d sync.Once
		e sync.Cond
		f sync.Pool
		g sync.Map
		h atomic.Bool
		i atomic.Int64
		j atomic.Value
		k time.Timer
		l atomic.Pointer[int]
	}
	// A constant is not rewritten, so the second of each pair is the real type's.
	for i, size := range [][2]uintptr{
		{unsafe.Sizeof(all.a), unsafe.Sizeof(sync.Mutex{})}, {unsafe.Sizeof(all.b), unsafe.Sizeof(sync.RWMutex{})},
		{unsafe.Sizeof(all.c), unsafe.Sizeof(sync.WaitGroup{})}, {unsafe.Sizeof(all.d), unsafe.Sizeof(sync.Once{})},
		{unsafe.Sizeof(all.e), unsafe.Sizeof(sync.Cond{})}, {unsafe.Sizeof(all.f), unsafe.Sizeof(sync.Pool{})},
		{unsafe.Sizeof(all.g), unsafe.Sizeof(sync.Map{})}, {unsafe.Sizeof(all.h), unsafe.Sizeof(atomic.Bool{})},
		{unsafe.Alignof(all.i), unsafe.Alignof(atomic.Int64{})}, {unsafe.Sizeof(all.j), unsafe.Sizeof(atomic.Value{})},
		{unsafe.Sizeof(all.k), unsafe.Sizeof(time.Timer{})}, {unsafe.Sizeof(all.l), unsafe.Sizeof(atomic.Pointer[int]{})},
	} {
		if size[0] != size[1] {
			t.Errorf("field %d takes %d bytes, not %d", i, size[0], size[1])
		}
	}
}
