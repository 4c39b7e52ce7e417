package plain

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	m.Run()
	if file, err := os.OpenFile(os.Getenv("OUTCOMES"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		for outcome := range outcomes {
			fmt.Fprintln(file, outcome)
		}
		file.Close()
	}
}

var requests = make(chan chan int)

func TestSoundWithFiles(t *testing.T) {
	if _, err := os.ReadDir(t.TempDir()); err != nil {
		t.Fatal(err)
	}
}

func init() {
	if os.Getenv("SERVER") != "" {
		go func() {
			for reply := range requests {
				time.Sleep(time.Millisecond)
				reply <- 1
			}
		}()
	}
}

func TestSoundWithAServerFromInit(t *testing.T) {
	if os.Getenv("SERVER") == "" {
		t.Skip()
	}
	reply := make(chan int)
	requests <- reply
	<-reply
}

var ranBefore bool

func TestSoundOnlyOnce(t *testing.T) {
	if together(runtime.Gosched, runtime.Gosched); ranBefore {
		t.Fatal("again")
	}
	ranBefore = true
}

// It repeats itself as a livelock does, but would end.
func TestHinderedSlowly(t *testing.T) {
	for i := 0; i < 1e8; i++ {
		runtime.Gosched()
	}
}

func TestPanicOfExit(t *testing.T) { os.Exit(7) }

func TestHinderedByACrash(t *testing.T) { syscall.Exit(7) }

func TestStuckInAPipe(t *testing.T) {
	r, w, _ := os.Pipe()
	together(func() { io.ReadAll(r) }, func() { w.Close() })
}

func TestStuckForTooLong(t *testing.T) {
	var n atomic.Int64
	work := func() {
		for range 1 << 30 {
			n.Store(n.Load() + 1)
		}
	}
	together(work, work)
}

func TestStuckWithoutStacks(t *testing.T) {
	release := make(chan int)
	defer close(release)
	go func() { <-release }()
	time.Sleep(100 * time.Millisecond)
	stacks := make([]byte, 1<<16)
	if !strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "[chan receive") {
		t.Error("it is not waiting")
	}
}

// Schedules end while these goroutines are in the deferred calls of a Goexit.
func TestSoundExitsThroughSteps(t *testing.T) {
	var left atomic.Int32
	left.Store(3)
	done := make(chan int)
	for range 3 {
		go func() {
			defer func() {
				if left.Add(-1) == 0 {
					close(done)
				}
			}()
			runtime.Goexit()
		}()
	}
	<-done
}
