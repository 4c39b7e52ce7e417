package lock

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"github.com/atomstress/atomstress/internal/cpu"
)

func TestASleeperWithItsOwnProcessorLetsTheWorldStop(t *testing.T) {
	if !cpu.OwnProcessors {
		// A world that is half stopped cannot time its own test out.
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		child := exec.CommandContext(ctx, os.Args[0], "-test.run", t.Name())
		child.Env = append(os.Environ(), "ATOMSTRESS_OWN_PROCESSORS=1", "GOMAXPROCS=4", "GODEBUG=asyncpreemptoff=1")
		if out, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	var s Semaphore
	s.Init(true)
	woke := make(chan struct{})
	go func() {
		s.Take()
		close(woke)
	}()
	for s.Value() != -1 {
		runtime.Gosched()
	}
	time.Sleep(10 * time.Millisecond)
	runtime.GC()
	s.Post()
	<-woke
}
