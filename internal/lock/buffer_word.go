package lock

import (
	"fmt"
	"strings"
)

// The upper half of a buffer's 64-bit word is its content lock. The lower half is a
// bufstate.State, and the protocol is in that package.
const (
	BufHasWaiters     uint64 = 1 << 32
	BufWakeInProgress uint64 = 1 << 33
	BufShared         uint64 = 1 << 34
	BufShareExclusive uint64 = 1 << 52
	BufExclusive      uint64 = 1 << 53

	bufSharedMask = BufShareExclusive - BufShared
	BufLockMask   = bufSharedMask | BufShareExclusive | BufExclusive
	BufUnused     = ^(BufExclusive<<1 - 1)
)

// BufHolders counts those who hold the lock in any mode.
func BufHolders(word uint64) int {
	return int(word&bufSharedMask/BufShared + word&BufShareExclusive/BufShareExclusive + word&BufExclusive/BufExclusive)
}

// DescribeBufWord decodes the lock in a word.
func DescribeBufWord(word uint64) string {
	var parts []string
	if word&BufLockMask == 0 {
		parts = append(parts, "free")
	} else if word&bufSharedMask != 0 {
		parts = append(parts, fmt.Sprintf("%d shared", word&bufSharedMask/BufShared))
	}
	for _, flag := range []struct {
		mask uint64
		name string
	}{{BufShareExclusive, "SHARE_EXCLUSIVE"}, {BufExclusive, "EXCLUSIVE"}, {BufHasWaiters, "HAS_WAITERS"}, {BufWakeInProgress, "WAKE_IN_PROGRESS"}, {BufUnused, "unused bits"}} {
		if word&flag.mask != 0 {
			parts = append(parts, flag.name)
		}
	}
	return strings.Join(parts, ", ")
}
