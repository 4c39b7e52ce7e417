package lock

import (
	"runtime"
	"sync"
	"testing"
)

func inBothModels(t *testing.T, test func(t *testing.T, kernel bool)) {
	t.Run("go", func(t *testing.T) { test(t, false) })
	t.Run("kernel", func(t *testing.T) { test(t, true) })
}

func TestTakeWaitsForAPost(t *testing.T) {
	inBothModels(t, func(t *testing.T, kernel bool) {
		var s Semaphore
		s.Init(kernel)
		s.Post()
		s.Post()
		s.Take()
		s.Take()
		message := ""
		got := make(chan string)
		go func() {
			s.Take()
			got <- message
		}()
		for s.Value() != -1 {
			runtime.Gosched()
		}
		message = "posted"
		s.Post()
		if m := <-got; m != "posted" || s.Value() != 0 {
			t.Errorf("the sleeper saw %q and left the semaphore at %d", m, s.Value())
		}
	})
}

func TestNoPostIsLostAsTheTotalsWrap(t *testing.T) {
	inBothModels(t, func(t *testing.T, kernel bool) {
		const posters, each = 4, 2000
		var s Semaphore
		s.Init(kernel)
		s.posts.Store(1<<32 - each)
		s.takes.Store(1<<32 - each)
		var group sync.WaitGroup
		for range posters {
			group.Go(func() {
				for range each {
					s.Post()
					runtime.Gosched()
				}
			})
		}
		for range posters * each {
			s.Take()
		}
		group.Wait()
		if s.Value() != 0 {
			t.Errorf("the semaphore ends at %d", s.Value())
		}
	})
}
