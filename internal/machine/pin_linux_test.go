package machine

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

func TestPinIsSeenByTheKernelAndByRead(t *testing.T) {
	runtime.LockOSThread() // The pinned thread ends with the test.
	ids := read(t, "").IDs()
	for _, id := range ids {
		if err := Pin(id); err != nil {
			t.Fatal(err)
		}
		if cpu, _, err := Current(); cpu != id || err != nil {
			t.Errorf("pinned to %d, running on %d (%v)", id, cpu, err)
		}
	}
	if got := read(t, "").IDs(); !slices.Equal(got, ids[len(ids)-1:]) {
		t.Errorf("Read under a mask of one CPU gives %v", got)
	}
	failsWith(t, Pin(60000), "offline")
	failsWith(t, Pin(ids[0], 60000), "only")
	failsWith(t, Pin(), "at least one")
	failsWith(t, Pin(-1), "at least one")
}

func TestBitmapHoldsHighNumbers(t *testing.T) {
	ids := []int{0, 31, 32, 63, 64, 1023, 1024, 8191}
	if got := bitmapOf(ids).ids(); !slices.Equal(got, ids) {
		t.Errorf("got %v", got)
	}
}

func TestBind(t *testing.T) {
	page, err := unix.Mmap(-1, 0, os.Getpagesize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Munmap(page)
	page[0] = 1
	for _, node := range read(t, "").MemoryNodes() {
		if err := Bind(page, node); errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOSYS) {
			t.Skip(err)
		} else if err != nil {
			t.Fatal(err)
		}
		if got, err := NodeOf(unsafe.Pointer(&page[0])); got != node || err != nil {
			t.Errorf("bound to node %d, found on %d (%v)", node, got, err)
		}
	}
	failsWith(t, Bind(page, 1000), "node 1000")
}
