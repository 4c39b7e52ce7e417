package cpu

import (
	"sync"
	"testing"
)

var attempts = map[string]func(p *uint32, unit, conflicts uint32) bool{"Attempt": Attempt, "AttemptQuietly": AttemptQuietly}

func TestAttemptAddsUnlessItConflicts(t *testing.T) {
	edges := []uint32{0, 1, 1<<24 - 1, 1 << 24, 1 << 30, 1 << 31, 1<<32 - 1}
	for name, attempt := range attempts {
		for _, old := range edges {
			for _, unit := range edges {
				for _, conflicts := range edges {
					words, free, want := [3]uint32{7, old, 7}, old&conflicts == 0, old
					if free {
						want += unit
					}
					if added := attempt(&words[1], unit, conflicts); added != free || words != [3]uint32{7, want, 7} {
						t.Errorf("%s(%#x, %#x, %#x) gave %v and left %#x", name, old, unit, conflicts, added, words)
					}
				}
			}
		}
	}
}

// A failed swap must be judged afresh, or the count would pass the bit that stops it.
func TestContendedAttemptsStopAtTheConflict(t *testing.T) {
	const full = 1 << 18
	for name, attempt := range attempts {
		var word uint32
		var added [4]int
		var group sync.WaitGroup
		for i := range added {
			group.Go(func() {
				n := 0
				for n <= full && attempt(&word, 1, full) {
					n++
				}
				added[i] = n
			})
		}
		group.Wait()
		if sum := added[0] + added[1] + added[2] + added[3]; word != full || sum != full {
			t.Errorf("%s: %d additions left %d, want %d", name, sum, word, full)
		}
	}
}
