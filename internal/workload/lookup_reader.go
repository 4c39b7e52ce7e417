package workload

import (
	"fmt"
	"math/rand/v2"
	"sync"
)

// LookupIDs is a list of ids to look up, round and round.
type LookupIDs struct {
	ids []uint16
	// sums[n] adds up the ids of the entries that the first n lookups must find.
	sums []uint64
}

// drawCount is too many lookups for a branch predictor to learn by heart.
const drawCount = 1 << 16

var (
	// AscendingIDs is every id in the table, in order.
	AscendingIDs = sync.OnceValue(func() *LookupIDs { return newSequence(idsWhere(true), true) })
	// RandomIDs is ids in the table, drawn at random.
	RandomIDs = sync.OnceValue(func() *LookupIDs { return newSequence(draw(idsWhere(true)), true) })
	// MissingIDs is ids from the table's gaps, drawn at random.
	MissingIDs = sync.OnceValue(func() *LookupIDs { return newSequence(draw(idsWhere(false)), false) })
)

func idsWhere(present bool) (ids []uint16) {
	var inTable [idLimit]bool
	for _, entry := range &builtins().entries {
		inTable[entry.ID] = true
	}
	for id, found := range inTable {
		if found == present {
			ids = append(ids, uint16(id))
		}
	}
	return ids
}

func draw(from []uint16) []uint16 {
	random := rand.New(rand.NewPCG(drawCount, 0))
	ids := make([]uint16, drawCount)
	for i := range ids {
		ids[i] = from[random.IntN(len(from))]
	}
	return ids
}

func newSequence(ids []uint16, present bool) *LookupIDs {
	sums := make([]uint64, len(ids)+1)
	if present {
		for i, id := range ids {
			sums[i+1] = sums[i] + uint64(id)
		}
	}
	return &LookupIDs{ids, sums}
}

// LookupRunner looks up a sequence and tallies what it finds.
type LookupRunner struct {
	table    *functionTable
	find     LookupMethod
	sequence *LookupIDs
	next     int
	lookups  uint64
	sum      uint64
}

// Init readies a zero LookupRunner.
func (r *LookupRunner) Init(find LookupMethod, sequence *LookupIDs) {
	r.table, r.find, r.sequence = builtins(), find, sequence
}

// Run performs n lookups. Each is one indirect call, whatever the method.
func (r *LookupRunner) Run(n int) {
	ids, next, sum := r.sequence.ids, r.next, r.sum
	for range n {
		if entry := r.find(r.table, uint32(ids[next])); entry != nil {
			sum += uint64(entry.ID)
		}
		if next++; next == len(ids) {
			next = 0
		}
	}
	r.next, r.sum = next, sum
	r.lookups += uint64(n)
}

// Check returns the number of lookups, and an error if any found the wrong entry.
func (r *LookupRunner) Check() (uint64, error) {
	sums, lap := r.sequence.sums, uint64(len(r.sequence.ids))
	if want := r.lookups/lap*sums[lap] + sums[r.lookups%lap]; r.sum != want {
		return r.lookups, fmt.Errorf("the ids found by %d lookups add up to %d, not %d", r.lookups, r.sum, want)
	}
	return r.lookups, nil
}
