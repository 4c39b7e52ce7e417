package sys

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

func TestLockExcludes(t *testing.T) {
	dir := t.TempDir()
	var holders atomic.Int32
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			for range 50 {
				unlock, err := Lock(dir, time.Minute)
				if err != nil {
					t.Error(err)
					return
				}
				alone := holders.Add(1) == 1
				if _, err := Lock(dir, 0); !alone || !errors.Is(err, ErrLocked) {
					t.Errorf("alone %v, and a second lock gave %v", alone, err)
				}
				holders.Add(-1)
				unlock()
			}
		})
	}
	all.Wait()
}

func TestALockThatFailsIsNotHeld(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.Mkdir(lockFileFor(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if _, err := Lock(path, time.Minute); err == nil || errors.Is(err, ErrLocked) {
		t.Errorf("got %v", err)
	}
	if err := lockError(path, syscall.ENOSYS); !strings.Contains(err.Error(), "local disk") {
		t.Error(err)
	}
}
