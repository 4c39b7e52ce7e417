//go:build !plan9
// +build !plan9

package old_test

import (
	"sync"
	"testing"
	"time"
)

// Before Go 1.22 the rounds of a loop share its variable.
func TestRaceOfSharedLoopVariable(t *testing.T) {
	in, out := make(chan int, 2), make(chan int, 2)
	in <- 1
	in <- 2
	close(in)
	var group sync.WaitGroup
	for n := range in {
		group.Add(1)
		go func() { out <- n; group.Done() }()
	}
	if group.Wait(); <-out+<-out != 3 {
		t.Fail()
	}
}

// Before Go 1.23 a timer's channel has a buffer, which Stop leaves alone.
func TestSoundBufferedTimer(t *testing.T) {
	timer := time.NewTimer(time.Millisecond)
	time.Sleep(time.Second)
	if cap(timer.C) != 1 || timer.Stop() || len(timer.C) != 1 {
		t.Fail()
	}
}
