package torture

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestPeakIsTheBusiestMoment(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var spans []span
		var atWork [16]int
		want := 0
		for _, ends := range rapid.SliceOf(rapid.SliceOfN(rapid.IntRange(0, len(atWork)), 2, 2)).Draw(t, "spans") {
			start, end := min(ends[0], ends[1]), max(ends[0], ends[1])
			spans = append(spans, span{time.Duration(start), time.Duration(end)})
			for moment := start; moment < end; moment++ {
				atWork[moment]++
				want = max(want, atWork[moment])
			}
		}
		if got := peak(spans); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}

func TestNobodyStartsBeforeTheLastHasCome(t *testing.T) {
	const cpus = 8
	for _, workers := range []int{cpus, 400} {
		l := NewRound(workers, cpus, false)
		var come atomic.Int32
		var group, inside sync.WaitGroup
		inside.Add(workers)
		for rank := range workers {
			group.Go(func() {
				come.Add(1)
				l.Run(rank, func() {
					if n := come.Load(); int(n) != workers {
						t.Errorf("worker %d started when %d had come", rank, n)
					}
					inside.Done()
					inside.Wait()
					time.Sleep(time.Millisecond) // so that even a coarse clock moves
				})
			})
			if rank == workers-2 {
				time.Sleep(20 * time.Millisecond)
			}
		}
		group.Wait()
		var o Overlap
		if o.Add(l); o != (Overlap{workers, cpus, 1, 1, o.Parallel, float64(workers), workers}) || l.Finished() != uint64(workers) {
			t.Errorf("got %+v", o)
		}
	}
}

func TestWorkersWhoTookTurnsAreCalledOut(t *testing.T) {
	l := NewRound(400, 400, false)
	for i := range l.spans {
		l.spans[i] = span{time.Duration(i), time.Duration(i + 3)}
	}
	l.handshake.met.Store(true)
	var o Overlap
	if o.Add(l); o.Most != 3 || o.Shortfall() == "" {
		t.Errorf("got %v", o)
	}
}

// Two goroutines on one processor can overlap, by yielding, and are still not parallel.
func TestOneProcessorIsNeverParallel(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var o Overlap
	for i := range 5 {
		r := NewRound(2, 2, i == 0)
		var inside sync.WaitGroup
		inside.Add(2)
		for rank := range 2 {
			go r.Run(rank, func() {
				inside.Done()
				inside.Wait()
				time.Sleep(time.Millisecond)
			})
		}
		<-r.Done()
		o.Add(r)
	}
	if o.Overlapping == 0 || o.Parallel != 0 || o.Shortfall() == "" {
		t.Errorf("got %+v", o)
	}
}
