//go:build amd64 || arm64

package c2c

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	_ "github.com/atomstress/atomstress/internal/cpu" // The assembly for arm64 reads cpu.LSE.
)

// walks has a function for each of Operations, and then one that does nothing. Each
// follows a chain between two barriers, and returns what its last line held. They are
// in assembly so that there is no branch, and no load but those that are meant.
var walks = [len(Operations) + 1]func(block unsafe.Pointer, r *route) uint32{
	walkLoad, walkStore, walkExchange, walkAdd, walkOr, walkCAS, walkFailedCAS, walkLoadCAS, walkNothing,
}

func walkLoad(block unsafe.Pointer, r *route) uint32
func walkStore(block unsafe.Pointer, r *route) uint32
func walkExchange(block unsafe.Pointer, r *route) uint32
func walkAdd(block unsafe.Pointer, r *route) uint32
func walkOr(block unsafe.Pointer, r *route) uint32
func walkCAS(block unsafe.Pointer, r *route) uint32
func walkFailedCAS(block unsafe.Pointer, r *route) uint32
func walkLoadCAS(block unsafe.Pointer, r *route) uint32
func walkNothing(block unsafe.Pointer, r *route) uint32

// flush starts to remove a line from every cache.
func flush(word *uint32)

// fence waits for all earlier accesses and flushes.
func fence()

// mapRegion returns memory that nothing has touched.
func mapRegion() (*region, error) {
	mapping, err := unix.Mmap(-1, 0, (regionBlocks+1)*blockSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, fmt.Errorf("cannot map memory for the lines: %w", err)
	}
	blocks := mapping[-uintptr(unsafe.Pointer(&mapping[0]))%blockSize:][:regionBlocks*blockSize]
	_ = unix.Madvise(blocks, unix.MADV_HUGEPAGE) // It helps only where stores have a smaller TLB of their own.
	return &region{mapping, blocks}, nil
}

func (r *region) unmap() { _ = unix.Munmap(r.mapping) }
