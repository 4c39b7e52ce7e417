package workload

import (
	"encoding/binary"
	"math/bits"
)

// memoryContext is PostgreSQL's allocator reduced to what a row asks of it:
// chunks with a header and a power-of-two size, all dropped together.
type memoryContext struct {
	block []byte
	used  int
}

const chunkHeader, smallestChunk = 16, 8

//go:noinline
func (c *memoryContext) allocate(size int) []byte {
	rounded := 1 << bits.Len(uint(max(size, smallestChunk)-1))
	chunk := c.block[c.used:][:chunkHeader+rounded]
	binary.NativeEndian.PutUint64(chunk, uint64(rounded))
	c.used += len(chunk)
	return chunk[chunkHeader:][:size]
}

func (c *memoryContext) reset() { c.used = 0 }

// copyBuffer is PostgreSQL's StringInfo. Its capacity is len(data), which always
// leaves space for a terminating zero.
type copyBuffer struct {
	data    []byte
	length  int
	context *memoryContext
}

const (
	defaultCapacity = 1024
	maxCapacity     = 1<<30 - 1
)

func (b *copyBuffer) init(c *memoryContext, capacity int) {
	b.data, b.length, b.context = c.allocate(capacity), 0, c
	b.data[0] = 0
}

// enlarge makes space for n more bytes and a zero.
//
//go:noinline
func (b *copyBuffer) enlarge(n int) {
	if n < 0 || n >= maxCapacity-b.length {
		panic("workload: invalid buffer enlargement")
	}
	needed, capacity := b.length+n+1, len(b.data)
	if needed <= capacity {
		return
	}
	for capacity < needed {
		capacity *= 2
	}
	grown := b.context.allocate(min(capacity, maxCapacity))
	copy(grown, b.data)
	b.data = grown
}

// append is the baseline: two calls, and a copy whose length is not known.
//
//go:noinline
func (b *copyBuffer) append(p []byte) {
	b.enlarge(len(p))
	b.put(p)
	b.terminate()
}

// reserve, put and terminate are append in pieces that the compiler will inline.
// As one function they would be over its budget.
func (b *copyBuffer) reserve(n int) {
	if b.length+n >= len(b.data) {
		b.enlarge(n)
	}
}

func (b *copyBuffer) put(p []byte) {
	copy(b.data[b.length:][:len(p)], p)
	b.length += len(p)
}

func (b *copyBuffer) terminate() { b.data[b.length] = 0 }
