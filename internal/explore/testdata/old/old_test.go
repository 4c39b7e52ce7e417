//go:build !plan9
// +build !plan9

package old_test

import (
	"sync"
	"testing"
)

// Before Go 1.22 the turns of a loop share its variable.
func TestFailureOfSharedLoopVariable(t *testing.T) {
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
