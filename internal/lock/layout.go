package lock

import (
	"fmt"
	"strings"
)

// Version is a PostgreSQL that has a layout of its own.
type Version uint8

const (
	Postgres10 Version = iota
	Postgres18
	Master
)

// Sleepers is set, beside Locked, by those who sleep for that bit. PostgreSQL has
// no such flag, and no version uses this bit.
const Sleepers uint32 = 1 << 27

// Layout says where a version keeps the fields of the state word. The bits below
// Exclusive count the shared holders.
type Layout struct {
	Exclusive, LockMask          uint32
	Locked, WakeFlag, HasWaiters uint32
	// ReleaseOK is what WakeFlag holds while a release may wake. It is zero where
	// the flag is WAKE_IN_PROGRESS.
	ReleaseOK uint32
}

var layouts = [...]Layout{
	Postgres10: {Exclusive: 1 << 24, LockMask: 1<<25 - 1, Locked: 1 << 28, WakeFlag: 1 << 29, HasWaiters: 1 << 30, ReleaseOK: 1 << 29},
	Postgres18: {Exclusive: 1 << 18, LockMask: 1<<19 - 1, Locked: 1 << 29, WakeFlag: 1 << 30, HasWaiters: 1 << 31, ReleaseOK: 1 << 30},
	Master:     {Exclusive: 1 << 18, LockMask: 1<<19 - 1, Locked: 1 << 29, WakeFlag: 1 << 30, HasWaiters: 1 << 31},
}

// VersionOf turns two options of lwlock.Config into the version that they select.
func VersionOf(postgres18, master bool) Version {
	switch {
	case master:
		return Master
	case postgres18:
		return Postgres18
	}
	return Postgres10
}

// Layout returns v's layout.
func (v Version) Layout() Layout { return layouts[v] }

// Shared returns the count of shared holders in a state.
func (y Layout) Shared(state uint32) int { return int(state & (y.Exclusive - 1)) }

// Unused returns the bits that are never set.
func (y Layout) Unused() uint32 {
	return ^(y.LockMask | Sleepers | y.Locked | y.WakeFlag | y.HasWaiters)
}

// Describe decodes a state word.
func (y Layout) Describe(state uint32) string {
	var parts []string
	note := func(mask uint32, text string) {
		if state&mask != 0 {
			parts = append(parts, text)
		}
	}
	if state&y.LockMask == 0 {
		parts = append(parts, "free")
	}
	note(y.Exclusive, "EXCLUSIVE")
	note(y.Exclusive-1, fmt.Sprintf("%d shared", y.Shared(state)))
	note(y.Locked, "LOCKED")
	note(Sleepers, "SLEEPERS")
	note(y.ReleaseOK, "RELEASE_OK")
	note(y.WakeFlag&^y.ReleaseOK, "WAKE_IN_PROGRESS")
	note(y.HasWaiters, "HAS_WAITERS")
	note(y.Unused(), "unused bits")
	return fmt.Sprintf("0x%08x (%s)", state, strings.Join(parts, ", "))
}

// layoutAt returns the layout in which to read a state of l. Until somebody
// queues, l has recorded none, and its word has only holders and the list's bit.
// Release 10 could then set neither of the later ones, short of 262,144 readers.
func (l *List) layoutAt(state uint32) Layout {
	if later := layouts[Postgres18]; !l.Used && state&(later.Exclusive|later.Locked) != 0 {
		return later
	}
	return layouts[l.Version]
}
