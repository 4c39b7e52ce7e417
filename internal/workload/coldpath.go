package workload

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"unsafe"
)

const fieldCount, stepCount = 8, 168

// coldRecord is what every step reads and adds to.
type coldRecord struct {
	limit          uint64
	fields, totals [fieldCount]uint64
}

// coldStep checks each field of a record and adds its digest to the field's total.
type coldStep func(*coldRecord) error

// ColdPath is more hot code than an instruction cache holds, strewn with checks that
// never fire. Its variants differ only in the code that would report a failed check.
type ColdPath = *[stepCount]coldStep

var (
	// ColdInPlace formats and returns each error where it is found.
	ColdInPlace ColdPath = &inPlaceSteps
	// ColdHelper leaves the formatting to a function that is never inlined.
	ColdHelper ColdPath = &helperSteps
	// ColdPanic formats in place but panics, which the compiler takes as unlikely.
	ColdPanic ColdPath = &panickingSteps
	// ColdUnchecked has no checks, and so bounds what any layout could gain.
	ColdUnchecked ColdPath = &uncheckedSteps
)

const complaint = "step %d: field %d is %d, over the limit of %d"

//go:noinline
func (r *coldRecord) tooLarge(id uint64, field int) error {
	return fmt.Errorf(complaint, id, field, r.fields[field], r.limit)
}

// idOf is a constant in each instantiation of a step.
func idOf[ID any]() uint64 {
	var id ID
	return uint64(unsafe.Sizeof(id))
}

// digest is the hot work. Inlined, it is cheap instructions with large constants
// and short dependency chains, so that fetching them is what takes the time.
func digest(value, id, field uint64) uint64 {
	k := id*fieldCount + field
	return (value ^ k*0x9E3779B97F4A7C15) + (value & (k * 0xBF58476D1CE4E5B9)) ^ (value | k*0x94D049BB133111EB)
}

var coldInput = coldRecord{limit: 1 << 40, fields: [fieldCount]uint64{
	0x243F6A8885, 0xA308D31319, 0x8A2E037073, 0x44A4093822, 0x299F31D008, 0x2EFA98EC4E, 0x6C89452821, 0xE638D01377,
}}

// callOrder jumps about, as a real program does. In address order the
// prefetcher would hide the misses.
var callOrder = sync.OnceValue(func() []int { return rand.New(rand.NewPCG(stepCount, 0)).Perm(stepCount) })

// totalsOfOnePass is worked out without the generated code.
var totalsOfOnePass = sync.OnceValue(func() (totals [fieldCount]uint64) {
	for id := range uint64(stepCount) {
		for field, value := range coldInput.fields {
			totals[field] += digest(value, id+1, uint64(field))
		}
	}
	return totals
})

// ColdRunner makes passes over a program.
type ColdRunner struct {
	record coldRecord
	steps  [stepCount]coldStep
	passes uint64
	err    error
}

// Init readies a zero ColdRunner.
func (r *ColdRunner) Init(program ColdPath) {
	r.record = coldInput
	for i, position := range callOrder() {
		r.steps[i] = program[position]
	}
}

// Run calls every step once, n times over.
func (r *ColdRunner) Run(n int) {
	for range n {
		for _, call := range &r.steps {
			if err := call(&r.record); err != nil {
				r.err = err
			}
		}
	}
	r.passes += uint64(n)
}

// Check returns the number of passes, and an error if a step failed or the
// totals are wrong.
func (r *ColdRunner) Check() (uint64, error) {
	if r.err != nil {
		return r.passes, r.err
	}
	for field, once := range totalsOfOnePass() {
		if got, want := r.record.totals[field], once*r.passes; got != want {
			return r.passes, fmt.Errorf("after %d passes the total of field %d is %#x, not %#x", r.passes, field, got, want)
		}
	}
	return r.passes, nil
}
