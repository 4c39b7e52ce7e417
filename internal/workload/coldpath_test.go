package workload

import (
	"fmt"
	"testing"
)

func TestVariantsComputeTheSameTotals(t *testing.T) {
	for i, program := range []ColdPath{ColdInPlace, ColdHelper, ColdPanic, ColdUnchecked} {
		var r ColdRunner
		r.Init(program)
		r.Run(3)
		if passes, err := r.Check(); passes != 3 || err != nil {
			t.Errorf("variant %d: %d passes, %v", i, passes, err)
		}
	}
}

func TestColdPathCheckCanFail(t *testing.T) {
	for name, damage := range map[string]func(*ColdRunner){
		"a step run twice in place of another": func(r *ColdRunner) { r.steps[0] = r.steps[1] },
		"a check that fires":                   func(r *ColdRunner) { r.record.limit = 0 },
	} {
		var r ColdRunner
		r.Init(ColdInPlace)
		damage(&r)
		r.Run(1)
		if _, err := r.Check(); err == nil {
			t.Errorf("%s passed", name)
		}
	}
}

// The checks must be real, or the compiler could drop the code under test.
func TestEveryCheckFiresWithTheSameWords(t *testing.T) {
	outcome := func(call coldStep, r coldRecord) (text string) {
		defer func() {
			if thrown := recover(); thrown != nil {
				text = fmt.Sprint("panic: ", thrown)
			}
		}()
		return fmt.Sprint(call(&r))
	}
	for position := range stepCount {
		for field := range fieldCount {
			bad := coldInput
			bad.fields[field] = bad.limit + 1
			words := fmt.Sprintf(complaint, position+1, field, bad.limit+1, bad.limit)
			for program, want := range map[ColdPath]string{ColdInPlace: words, ColdHelper: words, ColdPanic: "panic: " + words, ColdUnchecked: "<nil>"} {
				if got := outcome(program[position], bad); got != want {
					t.Fatalf("got %q, want %q", got, want)
				}
			}
		}
	}
}

func TestCheckHoldsPastFourBillionPasses(t *testing.T) {
	const passes = 1<<32 - 2
	var r ColdRunner
	r.Init(ColdInPlace)
	r.Run(1)
	r.passes = passes
	for field := range r.record.totals {
		r.record.totals[field] *= passes
	}
	for range 4 {
		r.Run(1)
		if _, err := r.Check(); err != nil {
			t.Error(err)
		}
	}
}
