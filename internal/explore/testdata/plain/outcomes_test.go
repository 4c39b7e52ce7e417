package plain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// outcomes has what each program has returned. TestMain writes it out, under go
// test and under explore alike.
var outcomes = map[string]bool{}

func outcome(t *testing.T, name string, program func(t *testing.T) any) {
	t.Run(name, func(t *testing.T) { outcomes[fmt.Sprint(name, ": ", program(t))] = true })
}

func recovered(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

func TestSoundOutcomes(t *testing.T) {
	outcome(t, "orders", func(*testing.T) any {
		var step atomic.Int32
		var order [6]byte
		actor := func(name byte) func() {
			return func() {
				for range 3 {
					order[step.Add(1)-1] = name
					runtime.Gosched()
				}
			}
		}
		together(actor('a'), actor('b'))
		return string(order[:])
	})
	outcome(t, "senders", func(*testing.T) any {
		c := make(chan int, 1)
		for i := range 3 {
			go func() { c <- i }()
		}
		return []int{<-c, <-c, <-c}
	})
	outcome(t, "select", func(*testing.T) any {
		a, b := make(chan int, 1), make(chan int)
		go func() { a <- 1; close(b) }()
		runtime.Gosched()
		select {
		case <-a:
			return "a"
		case <-b:
			return "b"
		default:
			return "neither"
		}
	})
	outcome(t, "writer holds readers back", func(*testing.T) any {
		var l sync.RWMutex
		l.RLock()
		go func() { l.Lock(); l.Unlock() }()
		runtime.Gosched()
		defer l.RUnlock()
		if !l.TryRLock() {
			return false
		}
		l.RUnlock()
		return true
	})
	outcome(t, "map order", func(*testing.T) any {
		var keys []int
		for key := range map[int]bool{1: true, 2: true, 3: true} {
			keys = append(keys, key)
		}
		return keys
	})
	outcome(t, "order of cancelling", func(*testing.T) any {
		parent, cancel := context.WithCancel(context.Background())
		a, cancelA := context.WithCancel(parent)
		defer cancelA()
		b, cancelB := context.WithCancel(parent)
		defer cancelB()
		go cancel()
		<-a.Done()
		return []error{parent.Err(), b.Err()}
	})
	outcome(t, "deadline", func(*testing.T) any {
		ctx, cancel := context.WithTimeoutCause(context.Background(), 20*time.Microsecond+1, io.EOF)
		defer cancel()
		at, _ := ctx.Deadline()
		<-ctx.Done()
		return []any{time.Now().Before(at), ctx.Err(), context.Cause(ctx)}
	})
	outcome(t, "after func", func(*testing.T) any {
		ctx, cancel := context.WithCancel(context.Background())
		stop := context.AfterFunc(ctx, func() {})
		go cancel()
		runtime.Gosched()
		return []bool{stop(), stop()}
	})
	outcome(t, "timer", timerOutcome)
	outcome(t, "bubble", func(t *testing.T) (result any) {
		synctest.Test(t, func(*testing.T) {
			first := make(chan int, 2)
			for i := range 2 {
				time.AfterFunc(time.Second, func() { first <- i })
			}
			result = []any{<-first, time.Now().UTC()}
			<-first
		})
		return result
	})
	outcome(t, "misuse", func(*testing.T) any {
		var wg sync.WaitGroup
		c := make(chan int)
		close(c)
		return []any{recovered(wg.Done), recovered(func() { c <- 1 }), recovered(func() { close(c) }), recovered(sync.OnceFunc(func() { panic(1) }))}
	})
	outcome(t, "io.Pipe", func(*testing.T) any {
		r, w := io.Pipe()
		var written, read int
		var writeErr, readErr error
		together(func() { written, writeErr = w.Write([]byte("abc")) }, func() { read, readErr = r.Read(make([]byte, 2)) }, func() {
			runtime.Gosched()
			r.CloseWithError(errors.New("enough"))
		})
		return []any{written, writeErr, read, readErr}
	})
	outcome(t, "net.Pipe", func(*testing.T) any {
		a, b := net.Pipe()
		a.SetDeadline(time.Now().Add(20 * time.Microsecond))
		_, late := a.Read(make([]byte, 1))
		a.SetDeadline(time.Time{})
		go func() { b.Write([]byte("hi")); b.Close() }()
		text, err := io.ReadAll(a)
		_, closed := a.Write(nil)
		return []any{late, errors.Is(late, os.ErrDeadlineExceeded), string(text), err, closed}
	})
}

func timerOutcome(*testing.T) any {
	timer := time.NewTimer(time.Microsecond)
	time.Sleep(50 * time.Microsecond)
	return []any{len(timer.C), cap(timer.C), timer.Stop(), timer.Reset(time.Hour), timer.Stop()}
}
