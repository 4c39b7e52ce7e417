//go:build (amd64 || arm64) && !race

package cpu

// The assembly for arm64 reads isa.LSE.

// Attempt adds unit to *p unless *p has a bit of conflicts, and reports whether
// it did. It loads the word once, and goes on from what each failed swap saw.
// A refusal ends in a swap that changes nothing.
//
//go:noescape
func Attempt(p *uint32, unit, conflicts uint32) (added bool)

// AttemptQuietly is [Attempt] without that last swap.
//
//go:noescape
func AttemptQuietly(p *uint32, unit, conflicts uint32) (added bool)

// CompareExchange32 returns the value that it saw, which is old if it stored new.
//
//go:noescape
func CompareExchange32(p *uint32, old, new uint32) (seen uint32)

// CompareExchange64 is [CompareExchange32] for a wider word.
//
//go:noescape
func CompareExchange64(p *uint64, old, new uint64) (seen uint64)

// Store32 is a release store, where sync/atomic's is a locked exchange on amd64.
//
//go:noescape
func Store32(p *uint32, v uint32)

// Store64 is [Store32] for a wider word.
//
//go:noescape
func Store64(p *uint64, v uint64)
