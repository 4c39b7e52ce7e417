// Shapes whose transfers can be worked out by hand. A comment names the line that must be blamed.
package shapes

import (
	"io"
	"log"
	"math/rand/v2"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	_ "unsafe"
)

var prepared bool

func TestMain(m *testing.M) {
	prepared = true
	os.Exit(m.Run())
}

var workers = runtime.GOMAXPROCS(0)

func each(b *testing.B, name string, operation func(me int)) {
	b.Run(name, func(b *testing.B) {
		var next atomic.Int32
		b.ResetTimer()
		b.RunParallel(func(pb *testing.PB) {
			for me := int(next.Add(1) - 1); pb.Next(); {
				operation(me)
			}
		})
	})
}

type stripe struct{ n atomic.Int64 }

type padded[T any] struct {
	v T
	_ [128]byte
}

var (
	requests atomic.Int64
	limit    int64
)

//go:linkname procPin runtime.procPin
func procPin() int

//go:linkname procUnpin runtime.procUnpin
func procUnpin()

func BenchmarkLayout(b *testing.B) {
	if !prepared || runtime.NumCPU() != workers {
		b.Fatal("not prepared")
	}
	stripes, apart := make([]stripe, workers), make([]padded[stripe], workers)
	each(b, "stripes", func(me int) { stripes[me].n.Add(1) }) // stripes
	each(b, "padded", func(me int) { apart[me].v.n.Add(1) })
	each(b, "pinned", func(int) {
		apart[procPin()].v.n.Add(1)
		procUnpin()
	})
	lines := make([]struct {
		n int64
		_ [56]byte
	}, workers)
	each(b, "pairs", func(me int) { lines[me].n++ }) // pairs
	edge := new(struct {
		_          [120]byte
		head, tail atomic.Int64
		_          [120]byte
	})
	each(b, "edge", func(me int) {
		if me == 0 {
			edge.head.Add(1) // edge
		} else if me == 1 {
			edge.tail.Add(1)
		}
	})
	each(b, "globals", func(me int) {
		if me == 0 {
			requests.Add(1) // globals
		} else if limit < 0 {
			limit = 0
		}
	})
	var flags [4096]bool
	each(b, "bytes", func(me int) { flags[me] = !flags[me] }) // bytes
}

func BenchmarkShared(b *testing.B) {
	word, lock := new(padded[atomic.Int64]), new(padded[sync.RWMutex])
	each(b, "add", func(int) { word.v.Add(1) }) // add
	each(b, "load", func(int) { word.v.Load() })
	each(b, "readers", func(int) {
		lock.v.RLock() // readers
		lock.v.RUnlock()
	})
	seen := new(padded[bool])
	each(b, "needless", func(int) { seen.v = true }) // needless
	counts := make([]padded[int], workers)
	each(b, "batched", func(me int) {
		if counts[me].v++; counts[me].v%16 == 0 {
			word.v.Add(16) // batched
		}
	})
	guarded := new(struct {
		sync.Mutex
		_ [128]byte
		n int
	})
	each(b, "mutex", func(int) {
		guarded.Lock() // mutex
		guarded.n++
		guarded.Unlock()
	})
	table := &struct {
		sync.RWMutex
		m map[int]int
	}{m: map[int]int{}}
	each(b, "table", func(me int) {
		table.RLock() // table
		_ = table.m[me]
		table.RUnlock()
	})
	random := make([]padded[atomic.Int64], 4)
	each(b, "random", func(int) { random[rand.IntN(4)].v.Add(1) }) // random
	logger := log.New(io.Discard, "", 0)
	each(b, "unseen", func(int) { logger.SetFlags(0) })
	jobs := make(chan int, workers)
	each(b, "channel", func(me int) {
		jobs <- me // channel
		<-jobs
	})
}

func BenchmarkPrivate(b *testing.B) {
	b.Run("own", func(b *testing.B) {
		b.SetParallelism(3)
		b.RunParallel(func(pb *testing.PB) {
			for mine := new(atomic.Int64); pb.Next(); {
				mine.Add(1)
			}
		})
	})
	pool := sync.Pool{New: func() any { return new([2]int) }}
	each(b, "pool", func(int) {
		mine := pool.Get().(*[2]int)
		mine[0]++
		pool.Put(mine)
	})
}

func sums(rounds int) {
	var wg sync.WaitGroup
	for range workers {
		sum := new([2]int)
		wg.Go(func() {
			for range rounds {
				sum[0]++ // sums
			}
		})
	}
	wg.Wait()
}

func BenchmarkByHand(b *testing.B) {
	b.Run("N", func(b *testing.B) { sums(b.N / workers) })
	b.Run("Loop", func(b *testing.B) {
		jobs := make(chan int)
		defer close(jobs)
		go func() {
			for range jobs {
			}
		}()
		for b.Loop() {
			jobs <- 1
		}
	})
}

func TestSums(t *testing.T) { sums(100) }

func TestSumsInSubtests(t *testing.T) {
	sums := new([4]int)
	for i := range sums {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			for range 1000 {
				sums[i]++ // subtests
			}
		})
	}
}

func BenchmarkUncounted(b *testing.B) {
	b.Run("serial", func(b *testing.B) {
		for b.Loop() {
			requests.Add(1)
		}
	})
	b.Run("skips", func(b *testing.B) { b.Skip() })
	b.Run("fails", func(b *testing.B) { b.Fatal("wrong sum") })
	each(b, "panics", func(int) { panic("out of stripes") })
}
