package plain

import (
	"runtime"
	"slices"
	. "sync"
	"testing"
	tick "time"
	"unsafe"
)

type queue[T any] chan T

type flag bool

func drain[C ~chan T, T any](c C) (all []T) {
	for v := range c {
		all = append(all, v)
	}
	return all
}

func put[T any](c chan<- T, values ...T) {
	defer close(c)
	for _, v := range values {
		c <- v
	}
}

func pair(c chan uint64) (chan<- uint64, uint64) { return c, 5 }

func first(a, b <-chan error) error {
	select {
	case err := <-a:
		return err
	case err, _ := (<-b):
		return err
	}
}

func line() int {
	_, _, n, _ := runtime.Caller(1)
	return n
}

// The same test passes under go test, so the rewriting changes no meaning.
func TestSoundSyntax(t *testing.T) {
	start := line()
	q, n := make(queue[uint64], 2), 3
	go put(q, 1<<n, 2)
	n = 0
	if got := drain(q); !slices.Equal(got, []uint64{8, 2}) {
		t.Error(got)
	}
	q = make(queue[uint64])
	go put(pair(q))
	var got struct {
		v  [1]uint64
		ok bool
		is flag
	}
	if got.v[0], got.ok = <-q; got.v[0] != 5 || !got.ok {
		t.Error(got)
	}
	got.is = n == 0
	got.v[0] = 1 << n

	things, nested := make(chan any, 2), make(chan chan error, 1)
	things <- struct{ n int }{
		1,
	}
	nested <- make(chan error, 1)
	errs := <-nested
	errs <- nil
loop:
	for {
		select {
		case things <- first(nil, errs):
			errs <- nil
			continue loop
		default:
			break loop
		case _, got.ok = <-(chan int)(nil):
		}
	}
	go close(things)
	var thing any
	for thing = range things {
		thing := n
		n += thing + 1
	}
	counts := map[string]int{"a": 1, "b": 2}
	func() {
		for key := range counts {
			clear(counts)
			counts[key+"x"[:0]]++
			n++
		}
	}()
	if n != 4 || thing != nil || !got.is || len(things) != 0 || unsafe.Sizeof(Mutex{}) != 8 {
		t.Error(n, thing, got)
	}
	tick.Sleep(1)
	if lines := line() - start; lines != 56 {
		t.Errorf("the lines have moved: %d", lines)
	}
}

func TestSoundCallsAnother(t *testing.T) { t.Run("again", TestSoundSyntax) }
