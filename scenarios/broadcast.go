package scenarios

import (
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/atomstress/atomstress/internal/cpu"
)

var (
	broadcastThink = workParam("think", "a reader's work after each read", 20*time.Nanosecond, time.Millisecond)
	broadcastGap   = workParam("gap", "the writer's work after each write", 200*time.Nanosecond, time.Millisecond)
)

// broadcastStep is what each write adds. It keeps the word's halves equal, so that a torn read shows.
const broadcastStep = 1<<32 + 1

func init() {
	register(Scenario{
		Name:    "broadcast",
		Purpose: "One worker writes a word, and all the others read it",
		Blind:   "a read that is stale, but no older than that reader's last",
		Params:  []Param{broadcastThink.Param, broadcastGap.Param},
		Roles:   []Role{{Name: "writer"}, {Name: "reader", Share: math.MaxInt32}},
		Variants: []Variant{
			broadcastVariant("plain", "the floor: loads, and stores with no fence", cpu.Store64, false),
			broadcastVariant("exchange", "the writer exchanges, as sync/atomic's Store does on amd64", func(word *uint64, next uint64) { atomic.SwapUint64(word, next) }, false),
			broadcastVariant("add", "the writer adds", func(word *uint64, _ uint64) { atomic.AddUint64(word, broadcastStep) }, false),
			broadcastVariant("load-cas", "the writer loads, and then swaps", func(word *uint64, next uint64) { atomic.CompareAndSwapUint64(word, atomic.LoadUint64(word), next) }, false),
			broadcastVariant("readers-add", "readers add zero, and so take the line as a lock's readers do", cpu.Store64, true),
		},
		Yardstick: xaddReference,
	})
}

// broadcastTally is what one worker has done and seen.
type broadcastTally struct {
	ops, writes uint64
	// last is the value last read. Wrong counts those that were torn or older than it.
	last, wrong uint64
	think       Work
}

// broadcastValue is the word after so many writes.
func broadcastValue(writes uint64) uint64 { return writes * broadcastStep }

func (t *broadcastTally) write(word *uint64, n int, store func(word *uint64, next uint64)) {
	for range n {
		t.writes++
		store(word, broadcastValue(t.writes))
		t.think.Do()
	}
	t.ops += uint64(n)
}

// read stores nothing in its loop, where a store would slow the floor.
func (t *broadcastTally) read(word *uint64, n int, byAdding bool) {
	last, wrong, think := t.last, t.wrong, t.think
	for range n {
		var value uint64
		if byAdding {
			value = atomic.AddUint64(word, 0)
		} else {
			value = atomic.LoadUint64(word)
		}
		// The difference is a whole number of steps forward, even where the word wraps.
		if change := value - last; int64(change) < 0 || uint32(change) != uint32(change>>32) {
			wrong++
		}
		if last = value; think > 0 {
			think.Do()
		}
	}
	t.last, t.wrong, t.ops = last, wrong, t.ops+uint64(n)
}

func broadcastVariant(name, purpose string, store func(word *uint64, next uint64), readersAdd bool) Variant {
	return Variant{Name: name, Purpose: purpose, Build: func(e *Env) Workload {
		word, tallies := Shared[uint64](e), make([]*broadcastTally, e.Workers)
		gap, think := broadcastGap.in(e), broadcastThink.in(e)
		return Workload{
			Start: func(w *Worker) Batch {
				t := Private[broadcastTally](w)
				if tallies[w.ID] = t; w.Role == "writer" {
					t.think = gap
					return withWait(w, &t.think, func(n int) { t.write(word, n, store) })
				}
				t.think = think
				return withWait(w, &t.think, func(n int) { t.read(word, n, readersAdd) })
			},
			Check: func(ops uint64) error {
				var done, writes uint64
				for id, t := range tallies {
					if done, writes = done+t.ops, writes+t.writes; t.wrong > 0 {
						return fmt.Errorf("worker %d read %d values that were torn or went backwards", id, t.wrong)
					}
				}
				if *word != broadcastValue(writes) {
					return fmt.Errorf("the word holds %#x after %d writes, not %#x", *word, writes, broadcastValue(writes))
				}
				if done != ops {
					return fmt.Errorf("the workers tallied %d operations, not %d", done, ops)
				}
				return nil
			},
		}
	}}
}
