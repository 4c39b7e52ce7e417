package plain

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	m.Run()
	if file := os.Getenv("ORDERS"); file != "" && len(orders) > 0 {
		os.WriteFile(file, fmt.Append(nil, len(orders)), 0o600)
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

func TestHinderedByAGlobal(t *testing.T) {
	if together(runtime.Gosched, runtime.Gosched); ranBefore {
		t.Fatal("again")
	}
	ranBefore = true
}

// It repeats itself as a livelock does, but would end.
func TestHinderedByLength(t *testing.T) {
	for i := 0; i < 1e8; i++ {
		runtime.Gosched()
	}
}

func TestHinderedByExit(t *testing.T) { os.Exit(7) }

func TestStuckInAPipe(t *testing.T) {
	r, w := io.Pipe()
	together(func() { io.ReadAll(r) }, func() { w.Close() })
}
